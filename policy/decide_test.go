package policy

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/overlay"
)

const containerSize = string(overlay.TezTask)

// fail records that the attempt which d asked for has failed too.
func fail(f Facts, d Decision) Facts {
	f.Earlier = append(f.Earlier, f.AsEarlier(d))
	f.Attempt++
	f.Overlay, f.Settings = d.Overlay, f.Settings.Merge(d.Overlay)
	return f
}

func TestStepsAccumulateThenFallThrough(t *testing.T) {
	set := mustLoad(t, sample, waiting("later", "true")+"advice: Give up.")
	f := taskOOM(overlay.Settings{containerSize: "1000", "hive.tez.java.opts": "-Xmx700m"})
	var story []string
	for range 4 {
		d := set.Decide(f)
		story = append(story, d.String()+" | "+d.Overlay.String()+" | "+d.Reason)
		f = fail(f, d)
	}
	const grown = "hive.tez.container.size=2000, hive.tez.java.opts=-Xmx1400m"
	assert.Equal(t, []string{
		"retry with hive.auto.convert.join=false (policy sample, step 1) | hive.auto.convert.join=false | ",
		"retry after about 5s with " + grown + " (policy sample, step 2) | hive.auto.convert.join=false, " + grown + " | ",
		"retry after about 1s (policy later, step 1) | hive.auto.convert.join=false, " + grown + " | ",
		"no retry, and advice (policy later): Give up. |  | policy sample has no step left; policy later has no step left",
	}, story)
}

func TestExpressionsSeeTheFacts(t *testing.T) {
	f := Facts{
		Failure: classifier.Diagnosis{
			Class: classifier.TaskOOM, Owner: classifier.OwnerHive, Chain: []classifier.Exception{{Frames: []string{"com.acme.Udf.run"}}},
		},
		User: "ada", ClientAddress: "10.0.0.1", Application: "airflow", Database: "sales", Queue: "etl", Kind: "write",
		Fingerprint: "f1", HiveVersion: "4.0.1", Tables: []string{"sales.orders"}, Attempt: 2, Elapsed: time.Hour,
		Earlier: []EarlierAttempt{{Class: classifier.AMLost}}, Overlay: overlay.Settings{"hive.map.aggr": "false"},
		Now:      time.Date(2030, 1, 7, 9, 30, 0, 0, time.FixedZone("", 3600)),
		Settings: overlay.Settings{containerSize: "1000", "yarn.scheduler.maximum-allocation-mb": "4096"},
	}
	for _, when := range []string{
		`failure.class == "task_oom"`, `failure.class in ["am_lost", "task_oom"]`, `failure.class endsWith "_oom"`,
		`failure.owner != "user"`, `any(failure.chain, any(.frames, # startsWith "com.acme."))`,
		`user + client_address + application == "ada10.0.0.1airflow"`, `database + queue + kind + fingerprint == "salesetlwritef1"`,
		`hive_version matches "^4"`, `"sales.orders" in tables`, `attempt == 2 && elapsed > duration("59m")`,
		`count(earlier, .class == "am_lost") == 1 && earlier[0].class == "am_lost"`, `time.hour in 9..17 && time.minute == 30 && time.weekday == "Monday"`,
		`overlay["hive.map.aggr"] == "false" && settings["hive.map.aggr"] == ""`, `number("tez.runtime.io.sort.mb") == 100`,
		`memory.container_mb == 1000 && memory.heap_mb == 800 && memory.max_container_mb == 4096 && engine == "tez"`,
	} {
		assert.True(t, mustLoad(t, waiting("a", when)).Decide(f).Retry, when)
		assert.Equal(t, Decision{Reason: "no policy matches"}, mustLoad(t, waiting("a", "!("+when+")")).Decide(f), when)
	}
}

func TestUnknownSettingsSkipOnlyWhatNeedsThem(t *testing.T) {
	set := mustLoad(t, waiting("picky", `memory.heap_mb < 9999`), `name: a
when: engine == "mr" || user == "ada"
retry:
  - overlay: {hive.tez.container.size: 4096}
  - overlay: {hive.map.aggr: false}
  - overlay: {hive.map.aggr: false}
`)
	f := taskOOM(nil)
	d := set.Decide(f)
	assert.Equal(t, "retry with hive.map.aggr=false (policy a, step 2)", d.String())
	f = fail(f, d)
	f.Settings = nil
	assert.False(t, set.Decide(f).Retry)
}

func TestHivesRerunDoesNotAccumulate(t *testing.T) {
	set := mustLoad(t, "name: a\nwhen: true\nretry: [{overlay: {hive.query.reexecution.max.count: 1}}, {overlay: {hive.map.aggr: no}}]")
	f := taskOOM(overlay.Settings{overlay.RerunCount: "0"})
	d := set.Decide(f)
	assert.Equal(t, overlay.Settings{overlay.RerunCount: "1"}, d.Overlay)
	assert.Equal(t, overlay.Settings{"hive.map.aggr": "false"}, set.Decide(fail(f, d)).Overlay)
}

func TestALimitThatYARNNamedIsRemembered(t *testing.T) {
	set := mustLoad(t, "name: a\nwhen: true\nretry: [&grow {resize: {container_mb: 9000}}, *grow]")
	f := taskOOM(overlay.Settings{containerSize: "8192"})
	f.Failure.Memory.ClusterMaxMB = 4096
	d := set.Decide(f)
	assert.Equal(t, overlay.Settings{containerSize: "4096"}, d.Overlay)
	f = fail(f, d)
	f.Failure.Memory.ClusterMaxMB = 0
	assert.False(t, set.Decide(f).Retry)
}

func TestTheLatestLimitThatYARNNamedCounts(t *testing.T) {
	set := mustLoad(t, "name: a\nwhen: true\nretry: [{resize: {container_mb: 9000}}]")
	f := taskOOM(overlay.Settings{containerSize: "2048"})
	f.Earlier = []EarlierAttempt{{ClusterMaxMB: 8192}, {ClusterMaxMB: 4096}, {}}
	assert.Equal(t, overlay.Settings{containerSize: "4096"}, set.Decide(f).Overlay)
}

func TestABrokenPolicyIsPassedOver(t *testing.T) {
	set := mustLoad(t, waiting("index", `tables[3] == "x"`),
		"name: sly\nwhen: true\nretry: [{overlay: {hive.query.reexecution.max.count: {expr: attempt + 1}}}]",
		waiting("sound", "true"))
	d := set.Decide(taskOOM(nil))
	assert.Equal(t, "sound", d.Policy)
	require.Len(t, d.Problems, 2)
	assert.Contains(t, d.Problems[0], "0.yaml:2: policy index was passed over: ")
	assert.Contains(t, d.Problems[1], "must be 0 or 1")
}

func TestModesStopsAndRests(t *testing.T) {
	set := mustLoad(t, waiting("off", "true")+"mode: off", waiting("early", "true")+"mode: Shadow",
		waiting("tired", "true")+"rerun_write_conflict: yes", stopping("stop", `user == "ada"`),
		waiting("late", "true")+"mode: shadow", waiting("last", `kind == "read" && queue == "etl"`))
	f := taskOOM(nil)
	assert.True(t, set.Decide(f).RerunWriteConflict)

	f.Resting = []string{"tired"}
	d, verdicts := set.Explain(f)
	assert.Equal(t, set.Decide(f), d)
	assert.Equal(t, "no retry, and advice (policy stop): Ask Ada.", d.String())
	assert.Equal(t, "policy tired is resting, because its retries keep failing; policy stop stops it", d.Reason)
	assert.Equal(t, "[retry after about 1s (policy early, step 1) retry after about 1s (policy late, step 1), but policy stop comes first]",
		fmt.Sprint(d.Shadow))
	assert.Equal(t, []Verdict{
		{"off", Off, Disabled, nil}, {"early", Shadow, Retries, nil}, {"tired", Live, Rests, nil}, {"stop", Live, Stops, nil},
		{"late", Shadow, Retries, nil}, {"last", Live, NoMatch, []string{`queue == "etl" is false`}},
	}, verdicts)
}

func TestJitterSpreadsWaitsAndRepeats(t *testing.T) {
	set, f, waits := mustLoad(t, waiting("a", "true")), taskOOM(nil), map[time.Duration]bool{}
	for i := range 100 {
		f.Now = time.Unix(0, int64(i))
		wait := set.Decide(f).Wait
		require.InDelta(t, time.Second, wait, float64(250*time.Millisecond))
		require.Equal(t, wait, set.Decide(f).Wait)
		waits[wait] = true
	}
	assert.Greater(t, len(waits), 70)
}

func TestRetriesIsSureOrNo(t *testing.T) {
	memory := waiting("memory", `failure.class == "task_oom" && user != "adhoc"`)
	f := Facts{User: "ada"}
	assert.True(t, mustLoad(t, stopping("s", `user == "bob"`), memory).Retries(classifier.TaskOOM, f))
	assert.False(t, mustLoad(t, memory).Retries(classifier.AMLost, f))
	assert.False(t, mustLoad(t, memory).Retries(classifier.TaskOOM, Facts{User: "adhoc"}))
	assert.False(t, mustLoad(t, memory).Retries(classifier.TaskOOM, Facts{Resting: []string{"memory"}}))
	assert.False(t, mustLoad(t, memory+"mode: shadow").Retries(classifier.TaskOOM, f))
	assert.False(t, mustLoad(t, stopping("s", `elapsed > duration("1h")`), memory).Retries(classifier.TaskOOM, f))
	assert.False(t, mustLoad(t, waiting("a", `failure.vertex != "Map 1"`)).Retries(classifier.TaskOOM, f))
}

func drawCondition(t *rapid.T, depth int) string {
	if depth == 0 || rapid.Bool().Draw(t, "leaf") {
		return rapid.SampledFrom([]string{
			`user == "ada"`, `user not in ["ada"]`, `failure.class == "task_oom"`, `"t" in tables`, `queue == "etl"`,
			`memory.container_mb > 2000`, `settings_known`, `any(tables, # == "t")`,
		}).Draw(t, "test")
	}
	form := rapid.SampledFrom([]string{"(%s) && (%s)", "(%s) or (%s)", "!(%s) and (%s)", "not ((%s) || (%s))"})
	return fmt.Sprintf(form.Draw(t, "form"), drawCondition(t, depth-1), drawCondition(t, depth-1))
}

func TestPartialFactsNeverContradictFullOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		when := drawCondition(t, 3)
		set, partial := mustLoad(t, waiting("a", when)), taskOOM(nil)
		partial.User = rapid.SampledFrom([]string{"ada", "bob"}).Draw(t, "user")
		full := partial
		full.Settings = overlay.Settings{containerSize: rapid.SampledFrom([]string{"1000", "3000"}).Draw(t, "size")}
		full.Tables = rapid.SampledFrom([][]string{nil, {"t"}}).Draw(t, "tables")
		full.Queue = rapid.SampledFrom([]string{"", "etl"}).Draw(t, "queue")
		if set.Decide(full).Retry {
			require.True(t, set.Wants(partial))
			require.Empty(t, set.NeverFiring())
		} else {
			require.False(t, set.Retries(classifier.TaskOOM, partial))
		}
	})
}

func TestWantsSparesHopelessFailures(t *testing.T) {
	set := mustLoad(t, waiting("a", `"t" in tables && failure.class == "task_oom"`)+"mode: shadow")
	assert.True(t, set.Wants(taskOOM(nil)))
	assert.False(t, set.Wants(Facts{Failure: classifier.Diagnosis{Class: classifier.SyntaxError}}))
}

func TestTheAuditGetsNoSecretsYetReplays(t *testing.T) {
	const grow = "\nwhen: settings['team'] == 'etl' && settings['my.password'] != ''\nretry: [{resize: {container_mb: 4096}}]"
	set := mustLoad(t, waiting("leak", "int(failure.row) > 0"), "mode: shadow\nname: dry"+grow, "name: grow"+grow)
	f := taskOOM(overlay.Settings{
		containerSize: "2048", "hive.tez.java.opts": "-Dkey=SECRET -Xmx1g", "team": "etl", "my.password": "SECRET",
		"env:TOKEN": "SECRET", "hive.query.string": "SECRET", "hive.metastore.uris": "SECRET",
	})
	f.Failure.Row, f.Overlay = "SECRET", overlay.Settings{"hive.tez.java.opts": "-Dkey=SECRET -Xmx1g"}
	d := set.Decide(f)

	stored, err := json.Marshal([]any{f.ForAudit(set), d.ForAudit()})
	require.NoError(t, err)
	assert.NotContains(t, string(stored), "SECRET")
	assert.Equal(t, "-Dkey=SECRET -Xmx2048m", d.Overlay["hive.tez.java.opts"])
	assert.Contains(t, d.Problems[0]+d.Shadow[0].Changed.String(), "SECRET", "ForAudit changed its receiver")

	var facts Facts
	var recorded Decision
	require.NoError(t, json.Unmarshal(stored, &[]any{&facts, &recorded}))
	assert.Equal(t, f.ForAudit(set), facts)
	assert.Equal(t, recorded, set.Decide(facts).ForAudit())
}

func TestJSONTellsUnknownSettingsFromNone(t *testing.T) {
	for _, settings := range []overlay.Settings{nil, {}} {
		text, err := json.Marshal(taskOOM(settings).ForAudit(nil))
		require.NoError(t, err)
		var back Facts
		require.NoError(t, json.Unmarshal(text, &back))
		assert.Equal(t, taskOOM(settings), back)
	}
}

func TestKeysIncludeThoseOfAResize(t *testing.T) {
	assert.Equal(t, []string{"hive.auto.convert.join", containerSize, "hive.tez.java.opts"}, mustLoad(t, sample).Policy("sample").Keys())
}
