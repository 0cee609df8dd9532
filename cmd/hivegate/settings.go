package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hivegate/hivegate/internal/config"
	"github.com/hivegate/hivegate/internal/retry"
	"github.com/hivegate/hivegate/policy"
	"github.com/hivegate/hivegate/proxy"
)

// settings are all that flags, HIVEGATE_* variables and the configuration file can say. Every command reads the
// same file, and offers as flags the part that concerns it.
type settings struct {
	flags *pflag.FlagSet

	config, listen, admin, backend, data string
	logFormat                            string
	logLevel                             slog.Level
	drain                                time.Duration
	proxy                                proxy.Limits

	network  *networkFlags
	console  *consoleFlags
	classes  *classesFlag
	yarn     *yarnFlags
	policies string
	policy   policy.Options
	mode     string
	limits   retry.Limits
	noFixes  bool
	fixTTL   time.Duration
	maxFixes int

	keepHiveRerun, auditLiterals, auditRowData bool
}

// Groups of flags that commands offer.
var (
	dataFlags   = []string{config.FileFlag, "data", "audit"}
	policyFlags = []string{config.FileFlag, "policies", "classes", "allow-keys", "max-container-mb"}
)

func newSettings() *settings {
	s := &settings{flags: pflag.NewFlagSet("", pflag.ContinueOnError), proxy: proxy.DefaultLimits(), limits: retry.DefaultLimits()}
	f := s.flags
	f.SortFlags = false
	f.StringVar(&s.config, config.FileFlag, "", "YAML `FILE` with any of the gateway's settings")
	f.StringVar(&s.backend, "backend", "", "HiveServer2, as `HOST:PORT`, a list of those, or a JDBC URL")
	f.StringVar(&s.listen, "listen", "127.0.0.1:10010", "`HOST:PORT` for clients")
	f.StringVar(&s.admin, "admin", "127.0.0.1:10011", "`HOST:PORT` for the console, health and metrics; empty for none")
	f.StringVar(&s.data, "data", defaultDataDir(), "`DIR` for the audit and remembered fixes")

	s.network = addNetworkFlags(f)
	s.console = addConsoleFlags(f)

	f.StringVar(&s.policies, "policies", "", "`DIR` of policies to use instead of the shipped ones")
	f.StringSliceVar(&s.policy.AllowKeys, "allow-keys", nil, "guarded or unknown Hive `KEYS` that policies may set")
	f.IntVar(&s.policy.MaxContainerMB, "max-container-mb", policy.DefaultMaxContainerMB, "the largest container that a policy may grow")
	f.StringVar(&s.mode, "mode", "enforce", "enforce, or observe to record decisions and change nothing")

	s.classes = addClassesFlag(f)
	s.yarn = addYARNFlags(f)

	f.IntVar(&s.limits.MaxAttempts, "max-attempts", s.limits.MaxAttempts, "attempts for one statement, the first included")
	f.DurationVar(&s.limits.MaxElapsed, "max-elapsed", s.limits.MaxElapsed, "age at which a statement gets no further attempt")
	f.IntVar(&s.limits.BudgetPercent, "retry-budget-percent", s.limits.BudgetPercent, "share of running statements that may be retrying")
	f.IntVar(&s.limits.BudgetMinimum, "retry-budget-minimum", s.limits.BudgetMinimum, "statements that may be retrying, however few are running")
	f.IntVar(&s.limits.MaxPerUser, "max-retries-per-user", s.limits.MaxPerUser, "statements that one user may have retrying")
	f.BoolVar(&s.keepHiveRerun, "keep-hive-rerun", false, "never turn Hive's own rerun off for a first attempt")
	f.BoolVar(&s.noFixes, "no-fixes", false, "neither remember fixes nor apply them")
	f.DurationVar(&s.fixTTL, "fix-ttl", 72*time.Hour, "how long a fix is remembered")
	f.IntVar(&s.maxFixes, "max-fixes", 10000, "fixes to remember; the oldest make room")
	f.BoolVar(&s.auditLiterals, "audit-literals", false, "store statements in the audit with their literals")
	f.BoolVar(&s.auditRowData, "audit-row-data", false, "store failing rows and exception messages in the audit")

	f.IntVar(&s.proxy.MaxConnections, "max-connections", s.proxy.MaxConnections, "client connections at once")
	f.IntVar(&s.proxy.MaxSessions, "max-sessions", s.proxy.MaxSessions, "sessions at once")
	f.IntVar(&s.proxy.MaxConnectionsPerUser, "max-connections-per-user", s.proxy.MaxConnectionsPerUser, "connections of one login")
	f.IntVar(&s.proxy.MaxSessionsPerUser, "max-sessions-per-user", s.proxy.MaxSessionsPerUser, "sessions of one user")
	f.IntVar(&s.proxy.MaxMessageBytes, "max-message-bytes", s.proxy.MaxMessageBytes, "size of one call from a client")
	f.DurationVar(&s.proxy.HandshakeTimeout, "handshake-timeout", s.proxy.HandshakeTimeout, "time for a new connection to send its login")
	f.DurationVar(&s.proxy.StallTimeout, "stall-timeout", s.proxy.StallTimeout, "silence in the middle of a call")
	f.DurationVar(&s.drain, "drain-timeout", 5*time.Minute, "time for running statements to end after SIGTERM")
	f.DurationVar(&s.proxy.DrainIdle, "drain-idle", s.proxy.DrainIdle, "silence after which a drain closes a connection with nothing running")
	f.DurationVar(&s.proxy.HTTPIdleTimeout, "http-idle-timeout", s.proxy.HTTPIdleTimeout, "silence after which an HTTP client's session is closed")
	f.TextVar(&s.logLevel, "log-level", slog.LevelInfo, "`LEVEL` of the log: debug, info, warn or error")
	f.StringVar(&s.logFormat, "log-format", "text", "text or json")
	return s
}

// offerFlags gives a command the named settings as flags, or all of them.
func offerFlags(command *cobra.Command, names ...string) {
	all, flags := newSettings().flags, command.PersistentFlags()
	if flags.SortFlags, command.Flags().SortFlags = false, false; len(names) == 0 {
		flags.AddFlagSet(all)
	}
	for _, name := range names {
		if flags.Lookup(name) == nil && all.Lookup(name) != nil {
			flags.AddFlag(all.Lookup(name))
		}
	}
}

// loadSettings reads the settings afresh: the command line wins over the environment, and that over the file.
func loadSettings(command *cobra.Command) (*settings, error) {
	s := newSettings()
	if err := config.Copy(s.flags, command.Flags()); err != nil {
		return nil, err
	}
	if err := config.Apply(s.flags); err != nil {
		return nil, err
	}
	return s, s.check()
}

func (s *settings) check() error {
	var problems []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	mayBeZero := map[string]bool{"retry-budget-percent": true, "retry-budget-minimum": true, "drain-timeout": true, "drain-idle": true}
	s.flags.VisitAll(func(flag *pflag.Flag) {
		if kind, value := flag.Value.Type(), flag.Value.String(); kind == "int" || kind == "duration" {
			zero := value == "0" || value == "0s"
			require(value[0] != '-' && (!zero || mayBeZero[flag.Name]), "%s must be above zero, not %s", flag.Name, value)
		}
	})
	require(s.limits.BudgetPercent <= 100, "retry-budget-percent must be at most 100, not %d", s.limits.BudgetPercent)
	require(s.proxy.MaxMessageBytes <= 1<<30, "max-message-bytes must be at most 1 GiB, not %d", s.proxy.MaxMessageBytes)
	require(s.mode == "enforce" || s.mode == "observe", "mode must be enforce or observe, not %q", s.mode)
	require(s.logFormat == "text" || s.logFormat == "json", "log-format must be text or json, not %q", s.logFormat)
	require(s.data != "", "there is no home folder for the audit: give --data")
	return errors.Join(problems...)
}

// defaultDataDir follows systemd, then the XDG base directories.
func defaultDataDir() string {
	if dir := os.Getenv("STATE_DIRECTORY"); dir != "" {
		return filepath.SplitList(dir)[0]
	}
	if dir := os.Getenv("XDG_STATE_HOME"); dir != "" {
		return filepath.Join(dir, "hivegate")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".local", "state", "hivegate")
}
