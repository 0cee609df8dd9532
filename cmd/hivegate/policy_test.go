package main

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/overlay"
	policies "github.com/hivegate/hivegate/policies.d"
	"github.com/hivegate/hivegate/policy"
)

const reducerOOM = `FAILED: Execution Error, return code 2 from org.apache.hadoop.hive.ql.exec.tez.TezTask. Vertex failed, ` +
	`vertexName=Reducer 2, vertexId=vertex_1_0001_1_01, diagnostics=[Task failed, taskId=task_1_0001_1_01_000000, ` +
	`diagnostics=[TaskAttempt 0 failed, info=[Error: Error while running task ( failure ) : java.lang.OutOfMemoryError: Java heap space]]]`

func runPolicy(t testing.TB, stdin string, args ...string) (string, error) {
	t.Helper()
	var out strings.Builder
	root := newRootCommand()
	root.SetArgs(append([]string{"policy"}, args...))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&out)
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

// editedPolicies returns a copy of the shipped set with more files.
func editedPolicies(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "policies")
	_, err := runPolicy(t, "", "init", dir)
	require.NoError(t, err)
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

// auditOfHeapErrors records so many decisions of the shipped set, by ada and bob in turn.
func auditOfHeapErrors(t testing.TB, count int) string {
	t.Helper()
	set, err := policy.Load(policies.FS, policy.Options{})
	require.NoError(t, err)
	failure := classifier.Classify(reducerOOM)
	for range 20 {
		failure.Root.Frames = append(failure.Root.Frames, "org.apache.hadoop.hive.ql.exec.GroupByOperator.process")
	}
	failure.Chain = []classifier.Exception{failure.Root}
	settings := overlay.Settings{"hive.tez.container.size": "1024", "hive.tez.java.opts": "-Dpassword=x -Xmx800m"}
	for _, p := range set.Policies() {
		for _, key := range p.Keys() {
			if value, known := settings.Effective(key); known {
				settings[key] = value
			}
		}
	}
	dir := t.TempDir()
	store, err := audit.Create(t.Context(), dir)
	require.NoError(t, err)
	defer store.Close()
	var batch []*audit.Record
	for i := range count {
		facts := policy.Facts{Failure: failure, User: []string{"ada", "bob"}[i%2], Kind: "read", Attempt: 1, Settings: settings}
		decision := set.Decide(facts).ForAudit()
		facts = facts.ForAudit(set)
		batch = append(batch, &audit.Record{
			ID: fmt.Sprintf("a%07x", i), Started: time.Now(), Outcome: audit.Rescued, User: facts.User,
			Attempts: []audit.Attempt{
				{Number: 1, Outcome: audit.Failed, Diagnosis: &facts.Failure, Facts: &facts, Decision: &decision},
				{Number: 2, Outcome: audit.Succeeded, Overlay: decision.Overlay},
			},
		})
		if len(batch) == 1000 || i == count-1 {
			require.NoError(t, store.Save(t.Context(), batch...))
			batch = nil
		}
	}
	return dir
}

var stopBob = map[string]string{"00-bob.yaml": "name: not-bob\nmode: shadow\nwhen: user == 'bob'\nstop: Ask Ada."}

func TestPolicyInitWritesASetThatPasses(t *testing.T) {
	dir := editedPolicies(t, nil)
	for _, verb := range []string{"check", "test"} {
		written, err := runPolicy(t, "", verb, dir)
		require.NoError(t, err, written)
		shipped, err := runPolicy(t, "", verb)
		require.NoError(t, err)
		assert.Equal(t, shipped, written)
	}
	_, err := runPolicy(t, "", "init", dir)
	assert.ErrorContains(t, err, "is not empty")
}

func TestPolicyCheckFails(t *testing.T) {
	dir := editedPolicies(t, map[string]string{"90.yaml": "name: q\nwhen: false\nretry: [{overlay: {tez.queue.name: big}}]"})
	out, err := runPolicy(t, "", "check", dir)
	assert.EqualError(t, err, "problems found: 1")
	assert.Contains(t, out, filepath.Join(dir, "90.yaml")+":3: tez.queue.name moves the statement to another queue")

	out, err = runPolicy(t, "", "check", dir, "--allow-keys", "tez.queue.name")
	assert.Error(t, err)
	assert.Contains(t, out, "90.yaml:2: policy q can never fire")

	out, err = runPolicy(t, "", "check", filepath.Join(dir, "absent"))
	assert.Error(t, err)
	assert.Contains(t, out, "absent: cannot list the policy folder")

	_, err = runPolicy(t, "", "chekc")
	assert.ErrorContains(t, err, "unknown command")
}

func TestPolicyTestShowsDiffsAndKeepsTextAsText(t *testing.T) {
	dir := editedPolicies(t, map[string]string{"mine.test.yaml": `cases:
  - name: "</testcase> \e[31m"
    facts: {failure: {class: mapjoin_oom}}
    expect: {step: 2, overlay: {hive.map.aggr: false}}
`})
	report := filepath.Join(t.TempDir(), "junit.xml")
	out, err := runPolicy(t, "", "test", dir, "--junit", report)
	assert.ErrorContains(t, err, "1 of ")
	assert.Equal(t, "FAIL "+filepath.Join(dir, "mine.test.yaml")+`:2: </testcase> \x1b[31m
    - step: 2
    + step: 1
    + overlay: hive.auto.convert.join=false
    - overlay: hive.map.aggr=false
`, out)

	text, err := os.ReadFile(report)
	require.NoError(t, err)
	var suite junitSuite
	require.NoError(t, xml.Unmarshal(text, &suite))
	assert.Equal(t, 1, suite.Failures)
	assert.Equal(t, "</testcase> \ufffd[31m", suite.Cases[suite.Tests-1].Name)
}

func TestPolicyTestRefusesCasesThatProveNothing(t *testing.T) {
	dir := editedPolicies(t, map[string]string{"mine.test.yaml": `cases:
  - {name: a, error: x, expect: {}}
  - {name: b, facts: {failure: {class: task_om}}, expect: {retry: false}}
  - {name: c, error: x, facts: {usr: ada}, expect: {retry: false}}
`})
	out, err := runPolicy(t, "", "test", dir)
	assert.EqualError(t, err, "problems found: 3")
	for _, want := range []string{":2: the case expects nothing", `:3: unknown class "task_om"`, `:4: unknown field "usr"; did you mean "user"?`} {
		assert.Contains(t, out, want)
	}
}

func TestPolicyExplainAText(t *testing.T) {
	out, err := runPolicy(t, reducerOOM, "explain", editedPolicies(t, stopBob), "--user", "bob",
		"--set", "hive.tez.container.size=2000", "--set", "hive.tez.java.opts=-Dpassword=x -Xmx1000m")
	require.NoError(t, err)
	assert.Regexp(t, `mapjoin-oom +no match: failure.class == "mapjoin_oom" is false`, out)
	assert.Regexp(t, `task-oom +retries: step 1 is skipped`, out)
	assert.Contains(t, out, "Decision: retry with hive.tez.container.size=4000, hive.tez.java.opts=-Xmx2000m (policy task-oom")
	assert.Contains(t, out, "Shadow:   no retry, and advice (policy not-bob): Ask Ada.")
}

func TestPolicyExplainAndBacktestReadTheAudit(t *testing.T) {
	data := auditOfHeapErrors(t, 4)
	out, err := runPolicy(t, "", "explain", "a0000001", "--data", data, "--json")
	require.NoError(t, err)
	var explained policyExplanation
	require.NoError(t, json.Unmarshal([]byte(out), &explained))
	assert.Equal(t, "bob", explained.Facts.User)
	assert.Equal(t, *explained.Recorded, explained.Decision)

	out, err = runPolicy(t, "", "backtest", "--data", data)
	require.NoError(t, err)
	assert.Equal(t, "0 of 4 decisions would change.\n", out)

	out, err = runPolicy(t, "", "backtest", editedPolicies(t, stopBob), "--data", data)
	require.NoError(t, err)
	assert.Regexp(t, `^2 x task_oom, such as a000000[13]
  - retry with hive.tez.container.size=2048, .*
  \+ no retry, and advice \(policy not-bob\): Ask Ada.
2 of 4 decisions would change.
$`, out)
}

func BenchmarkPolicyBacktest(b *testing.B) {
	data, dir := auditOfHeapErrors(b, 100_000), editedPolicies(b, stopBob)
	for b.Loop() {
		out, err := runPolicy(b, "", "backtest", dir, "--data", data)
		require.NoError(b, err)
		require.Contains(b, out, "50000 of 100000")
	}
}

func TestPolicyCheckNamesAFileThatNotepadSavedAsText(t *testing.T) {
	dir := editedPolicies(t, map[string]string{"50-mine.yaml.txt": "name: mine", "51-mine.YML.TXT": "name: mine", "notes.txt": ""})
	out, err := runPolicy(t, "", "check", dir)
	require.NoError(t, err)
	assert.Contains(t, out, filepath.Join(dir, "50-mine.yaml.txt")+": note: ignored")
	assert.Contains(t, out, "51-mine.YML.TXT: note: ignored")
	assert.NotContains(t, out, "notes.txt")
}

func TestPolicyWalkthroughInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/policies.md")
	require.NoError(t, err)
	blocks := regexp.MustCompile("(?s)```(?:text|yaml)\n(.*?)```").FindAllStringSubmatch(string(manual), 4)
	failure, classes := blocks[0][1], filepath.Join(t.TempDir(), "classes.yaml")
	require.NoError(t, os.WriteFile(classes, []byte(blocks[1][1]), 0o600))
	dir := editedPolicies(t, map[string]string{"50-geocoder.yaml": blocks[2][1], "50-geocoder.test.yaml": blocks[3][1]})

	out, err := runPolicy(t, failure, "explain")
	require.NoError(t, err)
	assert.Regexp(t, "(?s)^Attempt 1 failed: other\n.*Decision: no retry\nReason:   no policy matches\n$", out)
	for _, verb := range []string{"check", "test"} {
		out, err = runPolicy(t, "", verb, dir, "--classes", classes)
		assert.NoError(t, err, out)
	}
}
