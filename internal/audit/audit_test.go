package audit

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/overlay"
	"github.com/hivegate/hivegate/policy"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// onEitherDatabase runs every test that must hold for both, each at a new location.
func onEitherDatabase(t *testing.T, newLocation func(testing.TB) string) {
	for name, test := range map[string]func(*testing.T, string){
		"a record comes back as it was":            testRoundTrip,
		"filters and pages select records":         testFilters,
		"a slow reader holds nothing":              testSlowReader,
		"awkward text blocks no write":             testAwkwardText,
		"sums follow the records":                  testSums,
		"what recurs gets a cure":                  testRepeats,
		"tasks are read by vertex and stretch":     testTasks,
		"retention goes by age and size":           testRetention,
		"a copy is whole, and can be repeated":     testCopy,
		"gateways share fixes and lose no write":   testSharing,
		"a silent gateway's records get an ending": testInterruption,
		"a later format is refused":                testFormats,
	} {
		t.Run(name, func(t *testing.T) { test(t, newLocation(t)) })
	}
}

func TestSQLite(t *testing.T) { onEitherDatabase(t, testing.TB.TempDir) }

var (
	began = time.Now().UTC().Truncate(time.Second).Add(-time.Hour)
	quiet = slog.New(slog.DiscardHandler)
)

func create(t *testing.T, location string) *Store {
	t.Helper()
	store, err := Create(t.Context(), location)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

// rescue is a map join that lost a minute. Higher numbers are newer.
func rescue(number int, changes ...func(*Record)) *Record {
	root := classifier.Exception{Type: "java.lang.OutOfMemoryError", Frames: []string{"a.HashTableLoader.load"}}
	failure := classifier.Diagnosis{
		Class: classifier.MapJoinOOM, Table: "sales.customers", DAG: fmt.Sprint("dag_1_1_", number),
		Root: root, Chain: []classifier.Exception{{Type: "java.lang.RuntimeException"}, root},
	}
	started, remedy := began.Add(time.Duration(number)*time.Second), overlay.Settings{"hive.auto.convert.join": "false", overlay.RerunCount: "0"}
	r := &Record{
		ID: fmt.Sprintf("a%03x", number), Started: started, Ended: started.Add(90 * time.Second), Outcome: Rescued,
		User: "ada", Queue: "batch", Statement: "select * from orders join customers", Fingerprint: "f1",
		Attempts: []Attempt{{
			Number: 1, Started: started, Ended: started.Add(time.Minute), Outcome: Failed, Diagnosis: &failure,
			Facts:    &policy.Facts{Failure: failure, User: "ada"},
			Decision: &policy.Decision{Retry: true, Shadow: []policy.ShadowResult{{Policy: "trial", Retry: true}}},
		}, {
			Number: 2, Started: started.Add(time.Minute), Ended: started.Add(90 * time.Second), Outcome: Succeeded, Policy: "mapjoin-oom", Overlay: remedy,
		}},
	}
	for _, change := range changes {
		change(r)
	}
	return r
}

func unclassified(r *Record) {
	r.Outcome, r.User, r.Queue, r.Statement, r.Fingerprint = Failed, "bob", "adhoc", "select 100% from\n  Places", "f2"
	r.Attempts, r.Attempts[0].Diagnosis.Class = r.Attempts[:1], classifier.Other
}

func stillRunning(r *Record) {
	r.Outcome, r.Attempts[1].Outcome, r.Attempts[1].Ended = Running, Running, time.Time{}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ids(t *testing.T, store *Store, filter Filter) string {
	t.Helper()
	var listed, scanned []string
	for _, record := range must(Collect(store.Records(t.Context(), filter))) {
		listed = append(listed, record.ID)
	}
	require.NoError(t, store.Scan(t.Context(), filter, func(r *Record) { scanned = append(scanned, r.ID) }))
	require.Equal(t, listed, scanned)
	return strings.Join(listed, " ")
}

func testRoundTrip(t *testing.T, location string) {
	store := create(t, location)
	saved := []*Record{rescue(1), rescue(2, unclassified), rescue(16, func(r *Record) { r.Attempts[0].Diagnosis.Root.Type = "another" })}
	require.NoError(t, store.Save(t.Context(), saved...))
	assert.Equal(t, rescue(1), saved[0], "saving changes nothing")
	for _, record := range saved {
		assert.Equal(t, record, must(store.Get(t.Context(), record.ID)))
	}
	assert.Equal(t, 1, strings.Count(encodeRecord(saved[0]).String, "HashTableLoader"))

	assert.Equal(t, "a010", must(store.Get(t.Context(), "A01")).ID)
	assert.Equal(t, "a010", must(store.Get(t.Context(), "")).ID)
	for _, id := range []string{"a00", "b", "%", "a001'", "\x00"} {
		_, err := store.Get(t.Context(), id)
		assert.ErrorIs(t, err, ErrNotFound, id)
	}
}

func testFilters(t *testing.T, location string) {
	store := create(t, location)
	twin := rescue(3, func(r *Record) { r.ID = "a004" })
	require.NoError(t, store.Save(t.Context(), rescue(1), rescue(2, unclassified), rescue(3), twin))
	for filter, want := range map[Filter]string{
		{}:                                "a004 a003 a002 a001",
		{User: "bob"}:                     "a002",
		{User: "bob", Queue: "batch"}:     "",
		{User: "' OR ''='"}:               "",
		{Class: "other", Outcome: Failed}: "a002",
		{Policy: "mapjoin-oom", Limit: 2}: "a004 a003",
		{Fingerprint: "f2"}:               "a002",
		{Since: rescue(2).Started}:        "a004 a003 a002",
		{After: twin.Cursor(), Limit: 2}:  "a003 a002",
		{Search: " FROM places "}:         "a002",
		{Search: "select", User: "ada", Since: rescue(2).Started, After: twin.Cursor()}: "a003",
		{Search: "select", User: "eve"}:                  "",
		{Search: "%"}:                                    "a002",
		{Search: "sel_ct"}:                               "",
		{Search: "dag_1_1_1"}:                            "a001",
		{Signature: rescue(2, unclassified).Signature()}: "a002",
	} {
		assert.Equal(t, want, ids(t, store, filter), "%+v", filter)
	}
	for _, filter := range []Filter{{Outcome: "lost"}, {Limit: -1}, {After: "x"}} {
		_, err := Collect(store.Records(t.Context(), filter))
		assert.ErrorContains(t, err, "must")
	}

	var many []*Record
	for i := range 2*scanBatch + 1 {
		many = append(many, &Record{ID: fmt.Sprintf("b%03x", i), Outcome: Failed, Statement: "show tables", Fingerprint: fmt.Sprint(i % (2 * fewFingerprints))})
	}
	require.NoError(t, store.Save(t.Context(), many...))
	assert.Len(t, strings.Fields(ids(t, store, Filter{Search: "show"})), len(many))
}

// An open query would keep SQLite from reusing its log, and PostgreSQL from removing dead rows.
func testSlowReader(t *testing.T, location string) {
	store := create(t, location)
	var saved, read []*Record
	for i := range 2 * scanBatch {
		saved = append(saved, &Record{ID: fmt.Sprintf("b%03x", i), Started: began.Add(time.Duration(i/100) * time.Second), Outcome: Failed})
	}
	require.NoError(t, store.Save(t.Context(), saved...))
	slices.Reverse(saved)
	for _, limit := range []int{0, scanBatch, scanBatch + 1} {
		read = nil
		for record, err := range store.Records(t.Context(), Filter{Limit: limit}) {
			require.NoError(t, err)
			require.Zero(t, store.db.Stats().InUse)
			read = append(read, record)
		}
		assert.Equal(t, saved[:cmp.Or(limit, len(saved))], read)
	}
}

func testAwkwardText(t *testing.T, location string) {
	store := create(t, location)
	for i, text := range []string{"nul\x00", "bad\xff", strings.Repeat("é漢", 5000), `'; DROP TABLE statements; --\`} {
		record := rescue(i, func(r *Record) { r.User, r.Queue, r.Statement, r.Attempts[0].QueryID = text, text, text, text })
		require.NoError(t, store.Save(t.Context(), record))
		require.NoError(t, store.Count(t.Context(), map[Source]int64{{began, text, text}: 1}))
		assert.Equal(t, record.ID, ids(t, store, Filter{User: text, Search: text}))
	}
	require.NoError(t, store.Save(t.Context(), rescue(9, func(r *Record) { r.Fingerprint, r.Statement = "f9", strings.Repeat("漢", 200) })))
	assert.Equal(t, "a009", ids(t, store, Filter{Search: strings.Repeat("漢", 100)}), "a long search is cut between letters")
}

func testSums(t *testing.T, location string) {
	store := create(t, location)
	require.NoError(t, store.Save(t.Context(), rescue(1, stillRunning), rescue(2, unclassified), rescue(3), rescue(4, stillRunning)))
	require.NoError(t, store.Save(t.Context(), rescue(1), rescue(3)))
	dimensions := append(Breakdowns(), ByShadow)
	scanned := must(store.ReportOn(t.Context(), Filter{}, 10, dimensions...))
	assert.Equal(t, Totals{Statements: 3, Recorded: 3, Rescued: 2, Failed: 1, Lost: 3 * time.Minute}, scanned.Totals)
	assert.Equal(t, []*Part{{"mapjoin-oom", Totals{Statements: 2, Recorded: 2, Rescued: 2}}}, scanned.By[ByPolicy])
	for period, step := range map[time.Duration]time.Duration{day: time.Hour, 30 * day: day} {
		kept := must(store.Report(t.Context(), period, 10, dimensions...))
		assert.Equal(t, []any{scanned.Totals, scanned.By, step}, []any{kept.Totals, kept.By, kept.Step})
		assert.Len(t, kept.Series, int(period/step)+1)
	}

	require.NoError(t, store.Count(t.Context(), map[Source]int64{{began, "ada", "batch"}: 70}))
	report := must(store.Report(t.Context(), day, 1, ByUser))
	assert.Equal(t, []*Part{{"ada", Totals{Statements: 70, Recorded: 2, Rescued: 2, Lost: 2 * time.Minute}}}, report.By[ByUser])
}

func testRepeats(t *testing.T, location string) {
	store := create(t, location)
	odd := func(r *Record) { r.Attempts[1].Overlay["a.b"] = "1; drop table t" }
	require.NoError(t, store.Save(t.Context(), rescue(1), rescue(2, unclassified), rescue(3, odd)))
	recurring := must(store.Recurring(t.Context(), 10))
	require.Len(t, recurring, 1)
	assert.Equal(t, []any{int64(2), 2 * time.Minute, "a003"}, []any{recurring[0].Recorded, recurring[0].Lost, recurring[0].Latest.ID})
	assert.Equal(t, []string{
		"SET hive.auto.convert.join=false;",
		"ANALYZE TABLE `sales`.`customers` COMPUTE STATISTICS;", "ANALYZE TABLE `sales`.`customers` COMPUTE STATISTICS FOR COLUMNS;",
	}, recurring[0].Cure)
	for i := range 10 {
		require.NoError(t, store.Save(t.Context(), rescue(10+i, func(r *Record) { r.Outcome, r.Attempts = Fixed, r.Attempts[1:] })))
	}
	assert.Equal(t, recurring[0].Cure, must(store.Recurring(t.Context(), 10))[0].Cure, "a remembered fix hides nothing")
	unknown := must(store.Unclassified(t.Context(), 10))
	require.Len(t, unknown, 1)
	assert.Equal(t, "java.lang.OutOfMemoryError at a.HashTableLoader.load", unknown[0].Name)
}

func dagOf(tasks int) DAG {
	dag := DAG{Attempt: 1}
	for i := range tasks {
		dag.Tasks = append(dag.Tasks, Task{Vertex: []string{"Map 1", "Map 10"}[i%2], Run: Run{ID: fmt.Sprint(i)}})
	}
	return dag
}

func testTasks(t *testing.T, location string) {
	store, dag := create(t, location), dagOf(10)
	require.NoError(t, store.SaveDAG(t.Context(), "a001", dag))
	assert.Empty(t, must(store.DAGs(t.Context(), "a001")), "no DAG is kept without its record")
	require.NoError(t, store.Save(t.Context(), rescue(1)))
	require.NoError(t, store.SaveDAG(t.Context(), "a001", dag))
	tasks, matching, err := store.Tasks(t.Context(), "a001", 1, "Map 1", 1, 2)
	require.NoError(t, err)
	assert.Equal(t, []Task{dag.Tasks[2], dag.Tasks[4]}, tasks)
	assert.Equal(t, 5, matching)
}

func testRetention(t *testing.T, location string) {
	store := create(t, location)
	var records []*Record
	for i := range pruneBatch + 1 {
		records = append(records, rescue(i, unclassified, func(r *Record) { r.Started = r.Started.Add(-10 * day) }))
	}
	running := rescue(0x100, stillRunning, func(r *Record) { r.Started = r.Started.Add(-10 * day) })
	require.NoError(t, store.Save(t.Context(), append(records, running, rescue(0x101), rescue(0x102))...))
	require.NoError(t, store.SaveDAG(t.Context(), "a101", dagOf(1000)))

	assert.Equal(t, pruneBatch+1, must(store.Prune(t.Context(), Retention{MaxAge: 7 * day, MaxBytes: math.MaxInt64})))
	assert.Equal(t, "a102 a101 a100", ids(t, store, Filter{}))
	assert.Empty(t, must(store.Unclassified(t.Context(), 10)))
	assert.Empty(t, ids(t, store, Filter{Search: "places"}))

	assert.Equal(t, 1, must(store.Prune(t.Context(), Retention{MaxAge: 7 * day, MaxBytes: 10_000})))
	assert.Equal(t, "a102 a100", ids(t, store, Filter{}))
	assert.Empty(t, must(store.DAGs(t.Context(), "a101")))
	assert.EqualValues(t, 2, must(store.Report(t.Context(), 30*day, 1)).Totals.Recorded, "sums go only by age")
	var counted, actual int64
	require.NoError(t, store.db.QueryRow(`SELECT bytes, (SELECT SUM(length(record)) FROM statements) FROM counters`).Scan(&counted, &actual))
	assert.Equal(t, actual, counted)
}

func fix(id string) *Fix { return &Fix{ID: id, Expires: began.Add(day)} }

func testCopy(t *testing.T, location string) {
	source, target := create(t, t.TempDir()), create(t, location)
	records := []*Record{rescue(0x200, stillRunning)}
	for i := range copyBatch + 1 {
		records = append(records, rescue(i))
	}
	require.NoError(t, source.Save(t.Context(), records...))
	require.NoError(t, source.SaveDAG(t.Context(), "a001", dagOf(3)))
	require.NoError(t, source.Count(t.Context(), map[Source]int64{{began, "ada", "batch"}: 500}))
	require.NoError(t, source.commit(t.Context(), saveFix(fix("x")), savePolicy(&policy.Policy{Revision: "r1", Source: "name: p"})))
	require.NoError(t, target.commit(t.Context(), savePolicy(&policy.Policy{Revision: "r1", Source: "name: p # with a secret"})))
	for range 2 {
		assert.Equal(t, copyBatch+1, must(source.CopyTo(t.Context(), target)))
		assert.Equal(t, ids(t, source, Filter{Outcome: Rescued}), ids(t, target, Filter{}))
		assert.Equal(t, must(source.Report(t.Context(), day, 9, Breakdowns()...)).By, must(target.Report(t.Context(), day, 9, Breakdowns()...)).By)
	}
	tasks, _, err := target.Tasks(t.Context(), "a001", 1, "", 0, 10)
	require.NoError(t, err)
	assert.Equal(t, dagOf(3).Tasks, tasks)
	assert.Equal(t, []*Fix{fix("x")}, must(target.NewestFixes(t.Context(), 10)))
	assert.Equal(t, "name: p", must(target.PolicySource(t.Context(), "r1")))
}

// A listener is a gateway's journal, and the number of fixes that it last heard of.
type listener struct {
	*Journal
	fixes atomic.Int64
}

func startJournal(t *testing.T, location string) *listener {
	l := &listener{}
	l.Journal = StartJournal(location, quiet, func(fixes []*Fix) { l.fixes.Store(int64(len(fixes))) })
	t.Cleanup(l.Close)
	return l
}

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	require.Eventually(t, done, time.Minute, 20*time.Millisecond)
}

func testSharing(t *testing.T, location string) {
	var journals [3]*listener
	var work sync.WaitGroup
	for g := range journals { // They also race to make the tables.
		work.Go(func() {
			journals[g] = startJournal(t, location)
			for i := range 10 {
				_ = journals[g].Save(rescue(10*g + i)) // On a busy machine it lands later.
			}
		})
	}
	work.Wait()
	store := create(t, location)
	eventually(t, func() bool { return must(store.Report(t.Context(), day, 1)).Totals.Rescued == 30 })

	journals[0].SaveFix(fix("x"))
	eventually(t, func() bool { return journals[1].fixes.Load() == 1 && journals[2].fixes.Load() == 1 })
	require.NoError(t, store.Forget(t.Context(), "x"))
	eventually(t, func() bool {
		return !slices.ContainsFunc(journals[:], func(l *listener) bool { return l.fixes.Load() > 0 })
	})
}

func testInterruption(t *testing.T, location string) {
	require.NoError(t, startJournal(t, location).Save(rescue(1, stillRunning)))
	silent := create(t, location)
	silent.gateway = "silent"
	require.NoError(t, silent.Save(t.Context(), rescue(2, stillRunning)))

	reader := must(Open(t.Context(), location))
	defer reader.Close()
	assert.Equal(t, "a001", ids(t, reader, Filter{Outcome: Running}))
	ended := must(reader.Get(t.Context(), "a002"))
	assert.Equal(t, []Outcome{Interrupted, Failed, Interrupted}, []Outcome{ended.Outcome, ended.Attempts[0].Outcome, ended.Attempts[1].Outcome})

	require.NoError(t, silent.Save(t.Context(), rescue(2)))
	assert.Equal(t, Totals{Statements: 1, Recorded: 1, Rescued: 1, Lost: time.Minute}, must(reader.Report(t.Context(), day, 1)).Totals, "it was only cut off")
}

func testFormats(t *testing.T, location string) {
	_, err := Open(t.Context(), location)
	require.ErrorIs(t, err, ErrNoAudit)
	store := create(t, location)
	require.NoError(t, store.Save(t.Context(), rescue(1)))
	assert.Equal(t, "a001", ids(t, create(t, location), Filter{}), "migrating again changes nothing")

	must(store.db.Exec(`INSERT INTO ` + versionTable + ` (version_id, is_applied) VALUES (999, TRUE)`))
	_, err = Create(t.Context(), location)
	assert.ErrorContains(t, err, "a later hivegate wrote it, in format 999")
}
