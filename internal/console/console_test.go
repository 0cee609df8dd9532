package console

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/internal/audit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestRecorderStoresAllThatWaitsAtAShutdown(t *testing.T) {
	dir := t.TempDir()
	store, err := audit.Create(t.Context(), dir)
	require.NoError(t, err)
	defer store.Close()
	plan, err := os.ReadFile("../statement/testdata/hive4/mapjoin.json")
	require.NoError(t, err)
	record := &audit.Record{ID: "a", Started: time.Now(), Outcome: audit.Failed, Attempts: []audit.Attempt{
		{Number: 1, Outcome: audit.Failed, Diagnosis: &classifier.Diagnosis{Class: classifier.MapJoinOOM, Vertex: "Map 1"}},
	}}
	require.NoError(t, store.Save(t.Context(), record))

	recorder := StartRecorder(dir, slog.New(slog.DiscardHandler))
	for range 3 {
		recorder.Count("ada", "batch")
	}
	recorder.Survey(Ending{Record: record, Sightings: map[int]Sighting{1: {
		Plan: string(plan), Progress: [][]string{{"VERTICES", "STATUS", "TOTAL"}, {"Map 1 ....", "RUNNING", "4"}, {}},
	}}})
	recorder.Close()

	report, err := store.Report(t.Context(), time.Hour, 1)
	require.NoError(t, err)
	assert.EqualValues(t, 3, report.Totals.Statements)
	dags, err := store.DAGs(t.Context(), "a")
	require.NoError(t, err)
	require.Len(t, dags, 1)
	first := dags[0].Vertices[0]
	assert.Equal(t, []any{"Map 1", failed, 4}, []any{first.Name, first.Status, first.Tasks})
	assert.Contains(t, first.Operators, "Map Join")
	assert.Contains(t, dags[0].Edges, audit.Edge{From: "Map 3", To: "Map 1", Movement: "BROADCAST"})
}

func TestWhatWaitsInTheRecorderIsBoundedInSize(t *testing.T) {
	idle := &Recorder{log: slog.New(slog.DiscardHandler), endings: make(chan Ending, maxWaiting), counts: map[audit.Source]int64{}}
	half := strings.Repeat("x", maxWaitingBytes/2)
	idle.Count(half, half)
	require.Len(t, idle.counts, 1)
	for from := range idle.counts {
		assert.Equal(t, []int{audit.MaxKeyBytes, audit.MaxKeyBytes}, []int{len(from.User), len(from.Queue)})
	}

	idle.Survey(Ending{Record: &audit.Record{Statement: half}, Sightings: map[int]Sighting{1: {}}})
	for range 2 {
		idle.Survey(Ending{Record: &audit.Record{}, Sightings: map[int]Sighting{1: {Progress: [][]string{{half}}}}})
	}
	assert.Len(t, idle.endings, 2)
}

func TestBoundsKeepWhatFailed(t *testing.T) {
	b := builder{DAG: audit.DAG{Vertices: make([]audit.Vertex, maxVertices), Tasks: make([]audit.Task, maxTasks), Heap: make([]audit.Pause, maxPauses)}}
	b.Vertices = append(b.Vertices, audit.Vertex{Name: "Map 1", Run: audit.Run{Status: failed}})
	b.Tasks = append(b.Tasks, audit.Task{Run: audit.Run{Status: failed}, Attempts: make([]audit.TaskAttempt, 2*maxTaskAttempts)})
	b.Heap = append(b.Heap, audit.Pause{Full: true})
	dag := b.bounded()
	assert.Equal(t, []int{maxVertices, maxTasks, maxPauses, maxTaskAttempts}, []int{len(dag.Vertices), len(dag.Tasks), len(dag.Heap), len(dag.Tasks[0].Attempts)})
	assert.Equal(t, []any{failed, failed, true}, []any{dag.Vertices[maxVertices-1].Status, dag.Tasks[0].Status, dag.Heap[maxPauses-1].Full})
	assert.Len(t, dag.Notes, 3)
}

func TestCountersNamedAfterRowsAreDropped(t *testing.T) {
	assert.Equal(t, audit.Counters{"HIVE": {"RECORDS_IN_Map_1": 1}},
		builtInCounters(map[string]map[string]int64{"HIVE": {"RECORDS_IN_Map_1": 1, "ada@example.com": 2}, "Bad rows": {"CARD_4111": 3}}))
}

func TestHivesCountersCrowdOutNoOthers(t *testing.T) {
	all := map[string]map[string]int64{"HIVE": {}, "File System Counters": {"HDFS_BYTES_READ": 7}}
	for i := range maxCounters {
		all["HIVE"][fmt.Sprint("RECORDS_OUT_", i)] = 1
	}
	kept := builtInCounters(all)
	assert.Equal(t, all["File System Counters"], kept["File System Counters"])
	assert.Len(t, kept["HIVE"], maxCounters-1)
}

func TestGraphsFlowOneWayAndNeverOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dag, vertical := &audit.DAG{}, rapid.Bool().Draw(t, "vertical")
		for i := range rapid.IntRange(1, 12).Draw(t, "vertices") {
			dag.Vertices = append(dag.Vertices, audit.Vertex{Name: fmt.Sprint(i), Sources: make([]string, rapid.IntRange(0, 2).Draw(t, "sources"))})
			for range min(i, 2) {
				dag.Edges = append(dag.Edges, audit.Edge{From: fmt.Sprint(rapid.IntRange(0, i-1).Draw(t, "input")), To: fmt.Sprint(i)})
			}
		}
		g := layOut(dag, graphOptions{sources: true, vertical: vertical})
		for _, edge := range g.Edges {
			require.True(t, vertical && edge.from.Y < edge.to.Y || !vertical && edge.from.X < edge.to.X)
		}
		for i, a := range g.Nodes {
			require.True(t, a.X >= 0 && a.Y >= 0 && a.X+nodeWidth <= g.Width && a.Y+nodeHeight <= g.Height)
			for _, b := range g.Nodes[:i] {
				require.True(t, max(a.X-b.X, b.X-a.X) >= nodeWidth || max(a.Y-b.Y, b.Y-a.Y) >= nodeHeight)
			}
		}
	})
}

func TestPasswordFiles(t *testing.T) {
	hash, err := bcrypt.GenerateFromPassword([]byte("secret"), bcrypt.MinCost)
	require.NoError(t, err)
	line := "ada:" + strings.Replace(string(hash), "$2a$", "$2y$", 1) // As htpasswd writes it.
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(line)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "passwords")
	for text, want := range map[string]string{
		line: "", "\ufeff# Operators\r\n\r\n " + line + " \r\n": "", utf16: "",
		"": "names no user", "\nada:secret": ":2: expected NAME:HASH", "ada:$apr1$secret$x": "bcrypt", line + "\n" + line: "has a password already",
	} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		passwords, err := ReadPasswords(path)
		if want != "" {
			require.ErrorContains(t, err, want)
			assert.NotContains(t, err.Error(), "secret")
			continue
		}
		require.NoError(t, err)
		admitted, err := passwords.admit(t.Context(), "ada", "secret")
		assert.True(t, admitted, err)
	}
}
