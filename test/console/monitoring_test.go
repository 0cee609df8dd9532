//go:build lab

package console

import (
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/hivegate/hivegate/test/fakehive"
	"github.com/hivegate/hivegate/test/lab"
)

func promtool(t *testing.T) string {
	if path, err := exec.LookPath("promtool"); err == nil {
		return path
	}
	return lab.Debian(t, "prometheus", "prometheus") + "/usr/bin/promtool"
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(lab.Path(path))
	require.NoError(t, err)
	return string(text)
}

// dashboardAsRules lets promtool parse the dashboard's queries.
func dashboardAsRules(t *testing.T, text string) string {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal([]byte(strings.NewReplacer("$__rate_interval", "5m", "$__range", "1d").Replace(text)), &dashboard))
	var rules []map[string]string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules = append(rules, map[string]string{"record": "panel", "expr": target.Expr})
		}
	}
	require.NotEmpty(t, rules)
	encoded, err := json.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": rules}}})
	require.NoError(t, err)
	return writeFile(t, "rules.yaml", string(encoded))
}

func TestMetricsAlertsAndDashboard(t *testing.T) {
	t.Parallel()
	tool, alerts, dashboard := promtool(t), "deploy/prometheus-alerts.yaml", readFile(t, "deploy/grafana-dashboard.json")
	lab.Run(t, tool, "check", "rules", lab.Path(alerts))
	lab.Run(t, tool, "test", "rules", "testdata/alerts.test.yaml")
	lab.Run(t, tool, "check", "rules", "--lint=none", dashboardAsRules(t, dashboard))

	hive := fakehive.Start(t, fakehive.Options{Script: func(e fakehive.Execution) fakehive.Outcome {
		if e.Text != join {
			return fakehive.Outcome{Error: fakehive.BadRow}
		}
		return fakehive.NeedsShuffleJoin(e)
	}})
	config := writeFile(t, "hivegate.yaml", "max_connections: 1")
	g := lab.Serve(t, hive.Addr, "--config="+config)
	session := lab.Open(t, g.Addr, "a-users-name", join)
	require.NotEmpty(t, session.Run("select 1").Error)
	require.Error(t, lab.Command(t, lab.Binary(t), "run", "--url="+lab.URL(g.Addr), "--data="+t.TempDir(), "-e", "select 1").Run())
	require.NoError(t, os.WriteFile(config, nil, 0o600))
	await(t, "the reload", func() bool { return strings.Contains(get(t, g, "/metrics"), "hivegate_reloads_total") })

	metrics := get(t, g, "/metrics")
	check := lab.Command(t, tool, "check", "metrics")
	check.Stdin = strings.NewReader(metrics)
	out, err := check.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.NotContains(t, metrics, "a-users-name")
	assert.Regexp(t, `hivegate_time_lost_seconds_total \S*[1-9]`, metrics)
	assert.Contains(t, metrics, `hivegate_refusals_total{reason="login"} 0`)
	assert.Contains(t, metrics, `hivegate_no_retries_total{reason="gateway_budget"} 0`)
	manual := readFile(t, "docs/monitoring.md")
	for _, name := range regexp.MustCompile(`hivegate_\w+`).FindAllString(dashboard+readFile(t, alerts)+manual, -1) {
		require.Contains(t, metrics, name)
	}
	for _, declared := range regexp.MustCompile(`# TYPE (hivegate_\w+)`).FindAllStringSubmatch(metrics, -1) {
		require.Contains(t, manual, declared[1])
	}
}

func TestATraceJoinsTheClients(t *testing.T) {
	const traceID, parentID = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	exports := make(chan []byte, 10)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		exports <- body
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "600000")
	g := lab.Serve(t, scriptedHive(t), "--trace-url=http://tracer.test/trace/{trace_id}", "--drain-timeout=0")
	lab.Open(t, g.Addr, "ada", "/* traceparent='00-"+traceID+"-"+parentID+"-01' */ "+join)
	record := records(t, g, "search="+traceID)[0]
	assert.Contains(t, get(t, g, "/statements/"+record.ID), `href="http://tracer.test/trace/`+traceID)
	g.Stop(syscall.SIGTERM)

	require.Len(t, exports, 1)
	export := <-exports
	assert.NotContains(t, string(export), "private literal")
	var data traces.TracesData
	require.NoError(t, proto.Unmarshal(export, &data))
	spans := data.ResourceSpans[0].ScopeSpans[0].Spans
	require.Len(t, spans, 3)
	statement := spans[2]
	assert.Equal(t, []string{traceID, parentID}, []string{hex.EncodeToString(statement.TraceId), hex.EncodeToString(statement.ParentSpanId)})
	for i, want := range []string{"mapjoin_oom", "hive.auto.convert.join=false", record.ID} {
		assert.Contains(t, spans[i].String(), want)
	}
	assert.Equal(t, [][]byte{statement.SpanId, statement.SpanId}, [][]byte{spans[0].ParentSpanId, spans[1].ParentSpanId})
}
