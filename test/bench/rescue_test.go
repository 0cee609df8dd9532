//go:build linux

package bench

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hivegate/hivegate/internal/audit"
	policies "github.com/hivegate/hivegate/policies.d"
	"github.com/hivegate/hivegate/test/bench/gauge"
	"github.com/hivegate/hivegate/test/fakehive"
	"github.com/hivegate/hivegate/test/lab"
)

// BenchmarkRescue times a statement that fails and is retried, with the audit's writes, on a server that takes no time.
func BenchmarkRescue(b *testing.B) {
	enter := func(name, diagnostics string, flags ...string) *contender {
		server := fakehive.Start(b, fakehive.Options{Script: func(e fakehive.Execution) fakehive.Outcome {
			outcome := fakehive.NeedsShuffleJoin(e)
			if outcome.Error != "" {
				outcome.Error = diagnostics
			}
			return outcome
		}})
		gateway := hivegate(b, server.Addr, append(flags, "--no-fixes")...).named(name)
		session := lab.Open(b, gateway.address, user)
		return &contender{hop: gateway, sessions: []func() error{func() error {
			require.Equal(b, []string{"42"}, session.Query(ordinaryQuery))
			return nil
		}}}
	}
	race(b, usualRounds, 10,
		enter("hivegate", fakehive.MapJoinOOM),
		enter("1,000 policies", fakehive.MapJoinOOM, "--policies="+manyPolicies(b, 1000)),
		enter("10 MB diagnostics", strings.Repeat(fakehive.MapJoinOOM+"\n", 10<<20/len(fakehive.MapJoinOOM))))
}

// manyPolicies puts policies that do not match before the shipped ones.
func manyPolicies(b *testing.B, count int) (dir string) {
	dir = b.TempDir()
	require.NoError(b, os.CopyFS(dir, policies.FS))
	for i := range count {
		text := fmt.Sprintf("name: team-%d\nwhen: failure.class == 'mapjoin_oom' && user == 'team%[1]d'\nretry:\n- wait: 1s\n", i)
		require.NoError(b, os.WriteFile(filepath.Join(dir, fmt.Sprintf("0-%d.yaml", i)), []byte(text), 0o600))
	}
	return dir
}

// withFixes starts a gateway that remembers fixes for other statements of the benchmark's user.
func withFixes(b *testing.B, server string, count int) hop {
	data := b.TempDir()
	journal := audit.StartJournal(data, slog.New(slog.DiscardHandler), func([]*audit.Fix) {})
	for i := range count {
		journal.SaveFix(&audit.Fix{ID: strconv.Itoa(i), User: user, Created: time.Now(), Expires: time.Now().Add(time.Hour)})
		if i%1000 == 999 { // Waits for the queue, which is bounded.
			require.NoError(b, journal.Save(&audit.Record{ID: "flush", Started: time.Now(), Outcome: audit.Failed}))
		}
	}
	journal.Close()
	g := lab.Serve(b, server, "--data="+data, "--max-fixes="+strconv.Itoa(count))
	require.Equal(b, count, int(gauge.Scrape(b, g)["hivegate_fixes"]))
	return gatewayHop(g)
}
