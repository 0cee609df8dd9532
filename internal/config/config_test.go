package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

type values struct {
	backend, admin string
	maxAttempts    int
	noFixes        bool
	fixTTL         time.Duration
	yarn           []string
}

func newFlags() (*pflag.FlagSet, *values) {
	flags, v := pflag.NewFlagSet("", pflag.ContinueOnError), &values{}
	flags.String(FileFlag, "", "")
	flags.StringVar(&v.backend, "backend", "", "")
	flags.StringVar(&v.admin, "admin", "default", "")
	flags.IntVar(&v.maxAttempts, "max-attempts", 5, "")
	flags.BoolVar(&v.noFixes, "no-fixes", false, "")
	flags.DurationVar(&v.fixTTL, "fix-ttl", time.Hour, "")
	flags.StringSliceVar(&v.yarn, "yarn", nil, "")
	return flags, v
}

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func load(t *testing.T, file string, args ...string) (values, error) {
	flags, v := newFlags()
	require.NoError(t, flags.Parse(append(args, "--config="+write(t, file))))
	err := Apply(flags)
	return *v, err
}

func TestPrecedence(t *testing.T) {
	t.Setenv("HIVEGATE_BACKEND", "variable")
	t.Setenv("HIVEGATE_YARN", "a,b")
	t.Setenv("HIVEGATE_NO_FIXES", "Yes")
	t.Setenv("HIVEGATE_MAX_ATTEMPTS", "")
	got, err := load(t, "backend: file\nyarn: [c]\nmax_attempts: 2", "--backend=flag")
	require.NoError(t, err)
	assert.Equal(t, values{backend: "flag", admin: "default", maxAttempts: 2, noFixes: true, fixTTL: time.Hour, yarn: []string{"a", "b"}}, got)
}

func TestFileNamedByVariable(t *testing.T) {
	t.Setenv("HIVEGATE_CONFIG", write(t, "backend: file"))
	flags, v := newFlags()
	require.NoError(t, Apply(flags))
	assert.Equal(t, "file", v.backend)
}

func TestFilesAsSaved(t *testing.T) {
	const sample = "# A gateway\nbackend: hs2:10000\nadmin: \"\"\nmax_attempts: 10\nno_fixes: true\nfix_ttl: 90m\nyarn:\n  - a\n  - b\n"
	want := values{backend: "hs2:10000", maxAttempts: 10, noFixes: true, fixTTL: 90 * time.Minute, yarn: []string{"a", "b"}}
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for _, file := range []string{
		sample, crlf, utf16, "\ufeff" + crlf, "---\n" + sample + "---\n",
		strings.ReplaceAll(sample, " ", "\u00a0"),
		strings.ReplaceAll(sample, ": ", ":\t"),
		strings.NewReplacer("max_attempts: 10", "Max-Attempts: 010", "true", "On", "\n  - a\n  - b", " a,b").Replace(sample),
	} {
		got, err := load(t, file)
		assert.NoError(t, err, "%q", file)
		assert.Equal(t, want, got, "%q", file)
	}
}

func TestEmptyFile(t *testing.T) {
	for _, file := range []string{"", "# Nothing yet\n", "---\n"} {
		got, err := load(t, file)
		assert.NoError(t, err)
		assert.Equal(t, 5, got.maxAttempts)
	}
}

func TestMistakes(t *testing.T) {
	for file, want := range map[string]string{
		"backend: a\nmax_atempts: 2":          `file:2: "max_atempts": unknown key; did you mean max_attempts?`,
		"config: other":                       "unknown key",
		"max_attempts: 2\nmax-attempts: 3":    `file:2: "max-attempts": it is set twice`,
		"admin:":                              "it has no value",
		"max_attempts: 1,000":                 `expected a whole number, not "1,000"`,
		"fix_ttl: 30":                         `expected a time with its unit, such as 30s, 5m or 72h, not "30"`,
		"no_fixes: maybe":                     `expected true or false, not "maybe"`,
		"backend: [a, b]":                     "expected a single value",
		"yarn: [{a: b}]":                      "expected a list of single values",
		"admin: !a b":                         `line 1: a value starts with "!"`,
		"backend=a":                           "expected lines of the form `key: value`",
		"backend: “a”":                        "line 1: a value is in curly quotes",
		"yarn:\n\t- a":                        "line 2: this line is indented with a tab",
		"backend: a\n---\nadmin: b":           "line 3: a second YAML document",
		"backend: caf\xe9":                    "line 1: the byte 0xE9 is not UTF-8",
		strings.Repeat("#", maxFileBytes+1):   "larger than the limit",
		"max_attempts: a\nno_fixes: sometime": "whole number, not \"a\"\n", // All are reported.
	} {
		_, err := load(t, file)
		assert.ErrorContains(t, err, want)
	}

	t.Setenv("HIVEGATE_FIX_TTL", "soon")
	t.Setenv("HIVEGATE_CONFIG", "missing.yaml")
	flags, _ := newFlags()
	err := Apply(flags)
	assert.ErrorContains(t, err, "HIVEGATE_FIX_TTL: expected a time")
	assert.ErrorContains(t, err, "missing.yaml: no such file")
}

func TestCopyTakesOnlyWhatWasSet(t *testing.T) {
	from, _ := newFlags()
	require.NoError(t, from.Parse([]string{"--yarn=a", "--yarn=b", "--admin="}))
	to, got := newFlags()
	require.NoError(t, Copy(to, from))
	t.Setenv("HIVEGATE_CONFIG", write(t, "admin: file\nbackend: file"))
	require.NoError(t, Apply(to))
	assert.Equal(t, values{backend: "file", maxAttempts: 5, fixTTL: time.Hour, yarn: []string{"a", "b"}}, *got)
}

func TestReadSecret(t *testing.T) {
	for _, file := range []string{" a\u00a0b ", " a\u00a0b \n", "\ufeff a\u00a0b \r\n\r\n"} {
		secret, err := ReadSecret(write(t, file))
		assert.NoError(t, err)
		assert.Equal(t, " a\u00a0b ", secret)
	}
	_, err := ReadSecret("missing")
	assert.ErrorContains(t, err, "missing: no such file")
}
