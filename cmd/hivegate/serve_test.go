package main

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hivegate/hivegate/test/fakehive"
	"github.com/hivegate/hivegate/test/lab"
)

func awaitLog(t *testing.T, g *lab.Gateway, text string, times int) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Count(g.Log(t), text) >= times }, time.Minute, 10*time.Millisecond, text)
}

func TestServeReloads(t *testing.T) {
	t.Parallel()
	policies, config := t.TempDir(), filepath.Join(t.TempDir(), "hivegate.yaml")
	save := func(path, text string) {
		draft := filepath.Join(t.TempDir(), "draft")
		require.NoError(t, os.WriteFile(draft, []byte(text), 0o600))
		require.NoError(t, os.Rename(draft, path))
	}
	policy := filepath.Join(policies, "join.yaml")
	save(policy, "name: join\nwhen: failure.class == 'mapjoin_oom'\nretry:\n- overlay: {hive.auto.convert.join: false}\n")
	save(config, "mode: observe\n")
	hive := fakehive.Start(t, fakehive.Options{Script: fakehive.NeedsShuffleJoin})
	g := lab.Serve(t, hive.Addr, "--config="+config, "--policies="+policies, "--no-fixes")
	session := lab.Open(t, g.Addr, "ada")
	assert.Equal(t, fakehive.MapJoinOOM, session.Run("select 1").Error)

	save(config, "mode: enforce\n")
	awaitLog(t, g, "msg=reloaded", 1)
	assert.Equal(t, []string{"42"}, session.Query("select 1"))

	save(policy, "name: join\nwhen: failure.clas == 'mapjoin_oom'\n")
	awaitLog(t, g, "join.yaml:2", 1)
	g.Signal(syscall.SIGHUP)
	awaitLog(t, g, "reload failed", 2)
	assert.Equal(t, []string{"42"}, session.Query("select 1"), "a broken set never replaces a good one")

	save(policy+".txt", "name: join\n")
	awaitLog(t, g, "join.yaml.txt", 1)
}

func TestServeDrainsOnSIGTERM(t *testing.T) {
	t.Parallel()
	held := make(chan struct{})
	hive := fakehive.Start(t, fakehive.Options{Script: func(e fakehive.Execution) fakehive.Outcome {
		outcome := fakehive.NeedsShuffleJoin(e)
		outcome.Runs = held
		return outcome
	}})
	g := lab.Serve(t, hive.Addr, "--drain-idle=1s")
	ready := func() string {
		response, err := http.Get("http://" + g.Admin + "/readyz")
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return response.Status + " " + strings.TrimSpace(string(body))
	}
	op := lab.Open(t, g.Addr, "ada").Submit("select 1")
	assert.Equal(t, `200 OK {"status":"ok"}`, ready())

	g.Signal(syscall.SIGTERM)
	awaitLog(t, g, "msg=draining", 1)
	assert.Equal(t, `503 Service Unavailable {"status":"draining"}`, ready())
	close(held)
	require.Equal(t, "FINISHED_STATE", op.Await().GetOperationState().String(), "its retry starts during the drain")
	assert.Equal(t, []string{"42"}, op.Rows())
	awaitLog(t, g, "msg=stopped connections_cut=0", 1)
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	doctor := func(options fakehive.Options) (string, error) {
		var out strings.Builder
		command := newRootCommand()
		command.SetOut(&out)
		command.SetArgs([]string{"doctor", "--url", fakehive.Start(t, options).Addr})
		err := command.ExecuteContext(t.Context())
		return out.String(), err
	}
	report, err := doctor(fakehive.Options{})
	require.NoError(t, err)
	assert.Contains(t, report, "Hive 4.0.1 on tez")
	assert.NotContains(t, report, "warning")

	report, err = doctor(fakehive.Options{
		Refuses: func(key string) bool { return key == "hive.map.aggr" },
		Settings: map[string]string{
			"hive.tez.java.opts": "-Xmx800m -Dtoken=private", "hive.query.reexecution.max.count": "2",
			"hive.server2.trusted.domain": "example.com", "hive.server2.limit.connections.per.ipaddress": "50",
		},
	})
	require.EqualError(t, err, "problems found: 3")
	for _, finding := range []string{
		`problem +The server refuses hive.map.aggr, which these policies set: .*hash-aggregation-oom`,
		`confwhitelist.append</name><value>hive\\.map\\.aggr</value>`,
		`warning +hive.tez.java.opts pins the heap with -Xmx800m\n`,
		`problem +hive.query.reexecution.max.count is above 1`,
		`problem +hive.server2.trusted.domain is example.com`,
		`warning +hive.server2.limit.connections.per.ipaddress is 50`,
	} {
		assert.Regexp(t, finding, report)
	}
}
