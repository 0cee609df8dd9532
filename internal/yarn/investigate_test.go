package yarn

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hivegate/hivegate/classifier"
)

// These are the ids in gc-overhead.dump.
const (
	queryID       = "root_20270102180914_04609f85-6e69-4876-88c8-a238e5af27e6"
	dagID         = "dag_1798913246268_0008_1"
	masterID      = "container_1798913246268_0008_01_000001"
	taskContainer = "container_1798913246268_0008_01_000002"
	attemptID     = "attempt_1798913246268_0008_1_01_000000_0"
	gcOverhead    = "java.lang.OutOfMemoryError: GC overhead limit exceeded"
)

var (
	running = object{"state": "RUNNING"}
	bare    = classifier.Classify("FAILED: Execution Error, return code 2 from org.apache.hadoop.hive.ql.exec.tez.TezTask")
)

func gcDump(t *testing.T) *Dump { return ParseDump(recorded(t, "gc-overhead.dump")) }

func clusterOf(t *testing.T, dump *Dump, app object) (client *Client, node *server) {
	node = serve(t, logs(dump))
	return connect(t, Options{URLs: []string{serve(t, manager(dump, node, app)).URL}, User: "hive", Deadline: time.Minute}), node
}

func requireFound(t *testing.T, client *Client) classifier.Diagnosis {
	t.Helper()
	d, err := client.Investigate(t.Context(), nil, bare, queryID, nil)
	require.NoError(t, err)
	require.Equal(t, []any{classifier.TaskOOM, "Reducer 2", attemptID, taskContainer}, []any{d.Class, d.Vertex, d.Attempt, d.Container})
	return d
}

func TestInvestigateFromABareMessage(t *testing.T) {
	client, node := clusterOf(t, gcDump(t), running)
	d := requireFound(t, client)
	assert.Equal(t, classifier.GC{Collections: 31, HeapMB: 125, LiveMB: 100, PauseShare: 0.95, Verdict: classifier.GCSmallHeap, SuggestedHeapMB: 256}, d.GC)
	assert.NotContains(t, node.asked(), historyPrefix, "the log was enough")
	for request := range strings.Lines(node.asked()) {
		assert.Contains(t, request, "user.name=hive")
	}
}

func TestAnotherQuerysDAGIsNotFollowed(t *testing.T) {
	client, node := clusterOf(t, gcDump(t), object{"state": "FAILED", "diagnostics": "AM Container for x exited with exitCode: -104"})
	forged := bare.WithID(attemptID).WithNextLog()
	for _, id := range []string{"another_query", queryID[:20], ""} {
		d, err := client.Investigate(t.Context(), nil, forged, id, nil)
		assert.ErrorIs(t, err, ErrNotOurs)
		assert.Equal(t, forged, d)
	}
	assert.NotContains(t, node.asked(), taskContainer)
}

func TestTheCauseIsOnlyInTheContainer(t *testing.T) {
	banner := attemptBanner + attemptID + "\n"
	for name, c := range map[string]struct {
		logs map[string]string
		want classifier.Class
	}{
		"stderr":          {map[string]string{"stderr": banner + "Halting due to Out Of Memory Error...\n"}, classifier.TaskOOM},
		"the JVM exits":   {map[string]string{"stdout": banner + "Terminating due to " + gcOverhead + "\n"}, classifier.TaskOOM},
		"syslog":          {map[string]string{"syslog_" + attemptID: "2027-01-02 18:00:00,000 [ERROR] [t] |x|: failed\njava.io.IOException: No space left on device\n"}, classifier.QuotaOrDiskFull},
		"GC log":          {map[string]string{"stdout": gcDump(t).logs[taskContainer]["stdout"]}, classifier.TaskOOM},
		"an interruption": {map[string]string{"syslog_" + attemptID: "2027-01-02 18:00:00,000 [ERROR] [t] |x|: java.lang.InterruptedException\n"}, classifier.Opaque},
		"a script":        {map[string]string{"stderr": banner + "row 7: " + gcOverhead + "\n"}, classifier.Opaque},
		"an INFO":         {map[string]string{"syslog_" + attemptID: "2027-01-02 18:00:00,000 [INFO] [t] |x|: " + gcOverhead + "\n"}, classifier.Opaque},
		"a successor":     {map[string]string{"stderr": banner + attemptBanner + "attempt_2\nHalting due to Out Of Memory Error...\n"}, classifier.Opaque},
	} {
		dump := gcDump(t)
		const event = "2027-01-02 18:00:00,000 [INFO] [t] |x|: [HISTORY][DAG:" + dagID + "][Event:X]: "
		start, _, _ := strings.Cut(dump.logs[masterID][masterLogPrefix+dagID], "status=FAILED")
		dump.logs[masterID] = map[string]string{masterLogPrefix + dagID: start + "status=FAILED, diagnostics=AttemptID:" + attemptID + " Timed out after 15 secs\n" +
			event + "taskId=task_1798913246268_0008_1_01_000000, status=FAILED\n" + event + "dagId=" + dagID + ", status=FAILED\n"}
		dump.logs[taskContainer] = c.logs
		client, _ := clusterOf(t, dump, running)
		d, err := client.Investigate(t.Context(), nil, bare, queryID, nil)
		require.NoError(t, err)
		assert.Equal(t, []any{c.want, classifier.SymptomHung, taskContainer}, []any{d.Class, d.Symptom, d.Container}, name)
	}
}

func TestTheApplicationEndedUnderTheDAG(t *testing.T) {
	const lost = "Application failed 2 times due to AM Container for appattempt_1 exited with  exitCode: 255"
	for _, c := range []struct {
		app    object
		stdout string
		want   classifier.Class
	}{
		{object{"state": "FAILED", "diagnostics": lost}, "", classifier.AMLost},
		{object{"state": "FAILED", "diagnostics": lost}, "# java.lang.OutOfMemoryError: Java heap space\n", classifier.AMOOM},
		{object{"state": "KILLED", "diagnostics": "making room for month-end"}, "", classifier.KilledByUser},
	} {
		dump := gcDump(t)
		start, _, _ := strings.Cut(dump.logs[masterID][masterLogPrefix+dagID], "[Event:TASK_STARTED]")
		dump.logs[masterID] = map[string]string{masterLogPrefix + dagID: start, "stdout": c.stdout}
		client, _ := clusterOf(t, dump, c.app)
		d, err := client.Investigate(t.Context(), nil, classifier.Classify("No running DAG at present"), queryID, nil)
		require.NoError(t, err)
		assert.Equal(t, c.want, d.Class)
	}
	client, _ := clusterOf(t, gcDump(t), object{"state": "KILLED"})
	requireFound(t, client) // The DAG had failed by itself before that.
}

func TestManagersThatAreDownOrStandingBy(t *testing.T) {
	dump := gcDump(t)
	var calls atomic.Int64
	works := manager(dump, serve(t, logs(dump)), running)
	active := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 2 {
			http.Error(w, "busy", http.StatusServiceUnavailable)
			return
		}
		works.ServeHTTP(w, r)
	}))
	down, hung := serve(t, http.NotFoundHandler()), serve(t, hang)
	down.Close()
	for _, first := range []*server{down, serve(t, redirectTo(active)), serve(t, answer("not an object")), hung} {
		requireFound(t, connect(t, Options{URLs: []string{first.URL, active.URL}}))
	}
	assert.NotContains(t, hung.asked(), "\n", "it is not asked twice")
	requireFound(t, connect(t, Options{URLs: []string{active.URL + "/cluster/apps/RUNNING"}, Deadline: time.Minute}))

	for _, status := range []int{http.StatusOK, http.StatusTemporaryRedirect} {
		standby := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Refresh", "3; url=/")
			w.WriteHeader(status)
		}))
		requireFound(t, connect(t, Options{URLs: []string{standby.URL, active.URL}, Deadline: time.Minute}))
		_, err := connect(t, Options{URLs: []string{standby.URL}}).Investigate(t.Context(), nil, bare, queryID, nil)
		assert.ErrorContains(t, err, "is a standby")
	}
}

func TestNoApplicationHasTheQuerysTag(t *testing.T) {
	for _, apps := range []any{nil, object{}, object{"app": []object{}}} {
		d, err := connect(t, Options{URLs: []string{serve(t, answer(object{"apps": apps})).URL}}).Investigate(t.Context(), nil, bare, queryID, nil)
		require.NoError(t, err)
		assert.Equal(t, classifier.Opaque, d.Class)
	}
}

func TestANodeThatListsNoLogs(t *testing.T) {
	dump := gcDump(t)
	old := http.NewServeMux()
	old.Handle("/ws/v1/node/containerlogs/", logs(dump))
	client := connect(t, Options{URLs: []string{serve(t, manager(dump, serve(t, old), running)).URL}, Deadline: time.Minute})
	d, err := client.Investigate(t.Context(), nil, bare.WithID(dagID), queryID, nil)
	require.NoError(t, err)
	assert.Equal(t, []any{classifier.TaskOOM, taskContainer}, []any{d.Class, d.Container})
}

// None of these servers would ever finish its answer.
func TestYARNCostsAtMostTheDeadline(t *testing.T) {
	dump := gcDump(t)
	endless := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = w.Write([]byte(strings.Repeat(" ", 1<<16)))
		}
	})
	retryLater := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	for _, handler := range []http.Handler{hang, endless, retryLater, manager(dump, serve(t, hang), running)} {
		client := connect(t, Options{URLs: []string{serve(t, handler).URL}, Deadline: 200 * time.Millisecond})
		known := bare.WithID(dagID).WithNextLog()
		d, err := client.Investigate(t.Context(), nil, known, queryID, nil)
		assert.Error(t, err)
		assert.Equal(t, known, d)
	}
}

func TestLogServersAndRedirects(t *testing.T) {
	dump := gcDump(t)
	archive := serve(t, logs(dump))
	rm := func(node http.Handler) []string {
		return []string{serve(t, manager(dump, serve(t, node), running)).URL}
	}

	_, err := connect(t, Options{URLs: rm(redirectTo(archive))}).Investigate(t.Context(), nil, bare, queryID, nil)
	assert.ErrorContains(t, err, "neither a node of the cluster nor a configured server")
	assert.Empty(t, archive.asked())

	requireFound(t, connect(t, Options{URLs: rm(redirectTo(archive)), LogServer: archive.URL}))
	requireFound(t, connect(t, Options{URLs: rm(hang), LogServer: archive.URL}))
	assert.Contains(t, archive.asked(), "/ws/v1/history/containerlogs/")
	requireFound(t, connect(t, Options{URLs: rm(http.NotFoundHandler()), Timeline: archive.URL}))
	assert.Contains(t, archive.asked(), "/ws/v1/applicationhistory/containerlogs/")
}

// timelineOf serves history.txt's entities as a timeline server does: merged by id, with filters as lists.
func timelineOf(t *testing.T, history string) http.Handler {
	byType := map[string]map[string]object{}
	for line := range strings.Lines(strings.TrimSpace(history)) {
		var e struct {
			Entity, EntityType string
			OtherInfo          object
			RelatedEntities    []struct{ Entity, EntityType string }
		}
		require.NoError(t, json.Unmarshal([]byte(strings.TrimRight(line, "\x01\n")), &e))
		if byType[e.EntityType] == nil {
			byType[e.EntityType] = map[string]object{}
		}
		if byType[e.EntityType][e.Entity] == nil {
			byType[e.EntityType][e.Entity] = object{"entity": e.Entity, "otherInfo": object{}, "relatedentities": object{}, "primaryfilters": object{"callerId": []string{queryID}}}
		}
		info := byType[e.EntityType][e.Entity]["otherInfo"].(object)
		maps.Copy(info, e.OtherInfo)
		for _, related := range e.RelatedEntities {
			info[related.EntityType] = related.Entity
		}
	}
	mux := http.NewServeMux()
	mux.Handle("/ws/v1/timeline/TEZ_DAG_ID/"+dagID, answer(byType["TEZ_DAG_ID"][dagID]))
	extra := byType["TEZ_DAG_ID"][dagID]["otherInfo"].(object)
	mux.Handle("/ws/v1/timeline/TEZ_DAG_EXTRA_INFO/"+dagID, answer(object{"entity": dagID, "otherinfo": object{"dagPlan": extra["dagPlan"]}}))
	delete(extra, "dagPlan")
	for kind, entities := range byType {
		var list []object
		for _, e := range entities {
			list = append(list, e)
		}
		mux.Handle("/ws/v1/timeline/"+kind, answer(object{"entities": list}))
	}
	return mux
}

const historyFile = historyPrefix + "appattempt_1798913246268_0008_000001"

func TestTimelineServerStandsInForTheMastersLogs(t *testing.T) {
	dump := gcDump(t)
	timeline := serve(t, timelineOf(t, dump.logs[masterID][historyFile]))
	delete(dump.logs, masterID)
	client := connect(t, Options{URLs: []string{serve(t, manager(dump, serve(t, logs(dump)), running)).URL}, Timeline: timeline.URL, Deadline: time.Minute})
	report, err := client.Trace(t.Context(), nil, requireFound(t, client), queryID)
	require.NoError(t, err)
	assert.Equal(t, []Edge{{"Map 1", "Reducer 2", "SCATTER_GATHER"}}, report.DAG.Edges)
}

type counting struct {
	http.RoundTripper
	calls atomic.Int64
}

func (c *counting) RoundTrip(r *http.Request) (*http.Response, error) {
	c.calls.Add(1)
	return c.RoundTripper.RoundTrip(r)
}

func TestTLSAndWrap(t *testing.T) {
	dump := gcDump(t)
	node := &server{Server: httptest.NewTLSServer(logs(dump))}
	defer node.Close()
	rm := httptest.NewTLSServer(manager(dump, node, running))
	defer rm.Close()
	_, err := connect(t, Options{URLs: []string{rm.URL}}).Investigate(t.Context(), nil, bare, queryID, nil)
	assert.ErrorContains(t, err, "certificate")

	roots, wrapper := x509.NewCertPool(), &counting{}
	roots.AddCert(rm.Certificate())
	requireFound(t, connect(t, Options{URLs: []string{rm.URL}, TLS: &tls.Config{RootCAs: roots}, Wrap: func(next http.RoundTripper) http.RoundTripper {
		wrapper.RoundTripper = next
		return wrapper
	}}))
	assert.Positive(t, wrapper.calls.Load())
}

func TestOperationLog(t *testing.T) {
	investigate := func(client *Client, log string) classifier.Diagnosis {
		d, err := client.Investigate(t.Context(), nil, bare, queryID, strings.Split(log, "\n"))
		require.NoError(t, err)
		return d
	}
	rm := serve(t, hang)
	d := investigate(connect(t, Options{URLs: []string{rm.URL}}), recorded(t, "gc-overhead.operation.txt"))
	assert.Equal(t, []any{classifier.TaskOOM, attemptID}, []any{d.Class, d.Attempt})
	assert.Empty(t, rm.asked(), "the log settled it")

	const echo = "INFO  : Executing command(queryId=q): select 'with App id application_9_0009\nINFO  : Starting task [\nERROR : " + gcOverhead + "'\nINFO  : Total jobs = 1\n"
	d = investigate(nil, echo+"INFO  : Starting Job = job_17_0001, Tracking URL = x\nERROR : Ended Job = job_17_0001 with errors")
	assert.Equal(t, []any{classifier.Opaque, "application_17_0001"}, []any{d.Class, d.Application})
}

func TestNewRefusesWhatIsNoURL(t *testing.T) {
	for _, options := range []Options{{}, {URLs: []string{"rm1:8088"}}, {URLs: []string{"http://rm1"}, Timeline: "/x"}, {URLs: []string{"http://rm1"}, Deadline: -1}} {
		_, err := New(options)
		assert.Error(t, err, options)
	}
}

func TestAMistypedURLKeepsItsPasswordToItself(t *testing.T) {
	for _, raw := range []string{"ada:hunter2@rm:8088", "http://ada:hunter2/x@rm:8088", "htps://ada:p@hunter2@rm:8088"} {
		_, err := New(Options{URLs: []string{raw}})
		require.ErrorContains(t, err, "xxxxx@rm:8088")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestManagerOfAPastedPage(t *testing.T) {
	assert.Equal(t, "http://rm:8088", connect(t, Options{URLs: []string{"http://rm:8088/cluster/apps"}}).Manager())
	assert.Empty(t, (*Client)(nil).Manager())
}
