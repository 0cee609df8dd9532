package policy

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/overlay"
	policies "github.com/hivegate/hivegate/policies.d"
)

const sample = `name: sample
when: failure.class == "task_oom" && user != "adhoc"
retry:
  - overlay:
      reexec.overlay.hive.auto.convert.join: Off
  - wait: 5s
    overlay:
      hive.tez.container.size: {expr: "memory.container_mb * 2"}
`

func TestAllMistakesAreReportedAtOnce(t *testing.T) {
	_, err := Load(folder(`name: one
mode: shadwo
when: |
  failure.class in ["task_om"]
  && usr == "a" && kind == "wrte"
retry:
  - wiat: 5s
  - wait: 5
    overlay:
      hive.map.agr: false
      hive.auto.convert.join: maybe
      tez.runtime.io.sort.mb: {expr: memory.heap / 2}
`, waiting("one", `failure.owner == "yarm"`)), Options{})
	assert.EqualError(t, err, `0.yaml:2: unknown mode "shadwo"; did you mean "shadow"?
0.yaml:4: when: unknown class "task_om"; did you mean "task_oom"?
0.yaml:5: when: unknown name "usr"; did you mean "user"?
0.yaml:5: when: unknown kind "wrte"; did you mean "write"?
0.yaml:7: unknown field "wiat"; did you mean "wait"?
0.yaml:8: wait must be a time with its unit, such as 30s or 2m, not "5"
0.yaml:10: unknown key "hive.map.agr"; did you mean "hive.map.aggr"? A vendor's key must be allowed by name in the configuration
0.yaml:11: hive.auto.convert.join takes true or false, not "maybe"
0.yaml:12: tez.runtime.io.sort.mb: unknown field "heap"; did you mean "heap_mb"?
1.yaml:1: the name "one" is already used by 0.yaml
1.yaml:2: when: unknown owner "yarm"; did you mean "yarn"?`)
}

func TestMistakes(t *testing.T) {
	step := func(text string) string { return "name: a\nwhen: true\nretry:\n  - " + text }
	for _, c := range [][2]string{
		{"", "0.yaml: the file is empty"},
		{"- a", `0.yaml:1: a policy must be made of "name: value" lines`},
		{"name: a\nretry:\n\t- wait: 1s", "0.yaml:3: this line is indented with a tab"},
		{"name: a\nwhen: \"true\nstop: x", "not valid YAML"},
		{"name: a\nwhen: true\nretry:\n  - overlay:\n      hive.tez.java.opts: “-Xss2m”", "0.yaml:5: a value is in curly quotes"},
		{sample + "---\n" + sample, "0.yaml:10: a second YAML document"},
		{sample + "name: again", `0.yaml:9: "name" is already given on line 1`},
		{sample + "stop: x", "a policy that stops cannot have retry"},
		{sample + strings.Repeat("#", maxPolicyBytes), "larger than the limit of 64 KiB"},
		{"when: true\nstop: x", "name is missing"},
		{"name: a\nstop: x", "when is missing"},
		{"name: a\nwhen: true\nretry: []", "needs either retry"},
		{"name: a\nwhen: true\nretry:\n  wait: 1s", "retry must be a list"},
		{"name: a b\nwhen: true\nstop: x", "name must be up to 64 letters"},
		{"name: a\nwhen: !settings_known true\nstop: x", "YAML takes for a tag"},
		{"name: a\nwhen: ! settings_known\nstop: x", `0.yaml:2: a value starts with "!"`},
		{step("wait: 2h"), "wait must be between"},
		{step("overlay: {hive.map.aggr: }"), "hive.map.aggr has no value"},
		{step("overlay: {hive.map.aggr: true, reexec.overlay.hive.map.aggr: false}"), "set twice"},
		{step("overlay: {hive.query.reexecution.strategies: {expr: user}}"), "never allowed"},
		{step("overlay: {hive.map.aggr: {expr: attempt}}"), "cannot take this expression's result"},
		{step("overlay: {hive.map.aggr: {expr: tables}}"), "cannot take this expression's result"},
		{step("overlay: {hive.map.aggr: {}}"), "must be a value or {expr: ...}"},
		{step("resize: {container_mb: -1}"), "container_mb must be above 0"},
		{step("resize: {}"), "resize needs"},
		{step("{resize: {heap_mb: 1}, overlay: {hive.tez.container.size: 2}}"), "cannot both resize"},
		{waiting("a", "user"), "expected bool"},
		{waiting("a", "attempt > 'two'"), "mismatched types"},
		{waiting("a", "failure.memory.used > 0"), `did you mean "used_mb"`},
		{waiting("a", "any(earlier, .class == 'am_lsot')"), `did you mean "am_lost"`},
		{waiting("a", "failure.class not in ['am_lsot']"), `did you mean "am_lost"`},
		{waiting("a", "settings['hive.map.agr'] == ''"), `did you mean "hive.map.aggr"`},
		{waiting("a", "now() == nil"), "now is not available"},
		{waiting("a", "repeat(user, 9) == ''"), "repeat is not available"},
		{waiting("a", "let x = user; x == ''"), "not available"},
		{waiting("a", "failure.Open()"), "methods cannot be called"},
		{waiting("a", "all(1..1000000, # > 0)"), "too costly"},
		{waiting("a", "all(tables, all(tables, all(tables, true)))"), "too costly"},
		{waiting("a", strings.Repeat("attempt > 0 && ", 400)+"true"), "exceeds maximum allowed nodes"},
	} {
		_, err := Load(folder(c[0]), Options{})
		assert.ErrorContains(t, err, c[1], "%.200s", c[0])
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := mustLoad(t, sample)
	require.Equal(t, overlay.Settings{"hive.auto.convert.join": "false"}, want.Decide(taskOOM(nil)).Overlay)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"crlf.yaml": strings.ReplaceAll(sample, "\n", "\r\n"), "bom.yml": "\ufeff" + sample, "UTF16.YAML": utf16,
	} {
		junk := &fstest.MapFile{Data: []byte("{")}
		got, err := Load(fstest.MapFS{
			name: {Data: []byte(text)}, name + "~": junk, "." + name: junk, "#" + name + "#": junk, name + ".bak": junk,
			"README.md": junk, "old/a.yaml": junk, "a.test.yaml": junk, "a_test.yml": junk,
		}, Options{})
		require.NoError(t, err, name)
		assert.Equal(t, want.Revision(), got.Revision(), name)
	}
}

func TestAFolderWithoutPoliciesIsRefused(t *testing.T) {
	_, err := Load(folder(), Options{})
	assert.ErrorContains(t, err, "no .yaml or .yml policy files")
}

func TestOptionsAdmitKeysAndClasses(t *testing.T) {
	files := folder("name: a\nwhen: failure.class == 'quota'\nretry: [{overlay: {vendor.turbo: yes, tez.queue.name: big}}]")
	_, err := Load(files, Options{})
	assert.Len(t, err, 3)
	set, err := Load(files, Options{Classes: []classifier.Class{"quota"}, AllowKeys: []string{"vendor.turbo", "tez.queue.name"}})
	require.NoError(t, err)
	d := set.Decide(Facts{Failure: classifier.Diagnosis{Class: "quota"}})
	assert.Equal(t, overlay.Settings{"vendor.turbo": "yes", "tez.queue.name": "big"}, d.Overlay)
}

func TestRevisionsFollowContent(t *testing.T) {
	before, after := mustLoad(t, sample, waiting("b", "true")), mustLoad(t, sample, waiting("b", "false"))
	assert.NotEqual(t, before.Revision(), after.Revision())
	assert.NotEqual(t, before.Policy("b").Revision, after.Policy("b").Revision)
	assert.Equal(t, before.Policy("sample").Revision, after.Policy("sample").Revision)
	assert.Equal(t, sample, after.Policy("sample").Source)
}

func TestTheSourceHasNoSecrets(t *testing.T) {
	const text = `name: a
when: true
retry:
  - overlay:
      fs.s3a.secret.key: &key SECRET
      hive.map.aggr: false # Less memory.
      mapreduce.map.java.opts: -Xmx1g
  - overlay:
      fs.s3a.secret.key: *key
      hive.tez.java.opts:
        expr: >-
          "-Dpassword=SECRET"
`
	set, err := Load(folder(text), Options{AllowKeys: []string{"fs.s3a.secret.key"}})
	require.NoError(t, err)
	assert.Equal(t, strings.NewReplacer("&key SECRET", "&key '[withheld]'", ">-\n          \"-Dpassword=SECRET\"", "'[withheld]'").Replace(text),
		set.Policy("a").Source)
	assert.Equal(t, revisionOf(text), set.Policy("a").Revision)

	f := taskOOM(nil)
	f.Earlier = []EarlierAttempt{{Policy: "a", Step: 1}}
	assert.Equal(t, overlay.Settings{"fs.s3a.secret.key": "SECRET", "hive.tez.java.opts": "-Dpassword=SECRET"}, set.Decide(f).Overlay)
}

func TestNeverFiring(t *testing.T) {
	set := mustLoad(t,
		waiting("contradiction", `failure.class == "task_oom" && user == "a" && failure.class == "am_lost"`),
		stopping("no-writes", `kind == "write"`),
		waiting("hidden", `kind == "write" && attempt == 1`),
		waiting("conflict", `failure.class == "write_conflict" && kind == "read"`),
		waiting("kill", `failure.class == "killed_by_user" && kind == "read"`),
		waiting("fine", `user == "a"`),
	)
	assert.EqualError(t, set.NeverFiring(), `0.yaml:2: policy contradiction can never fire: its condition is never true
2.yaml:2: policy hidden can never fire: policy no-writes comes first and stops
3.yaml:2: policy conflict can never fire: a write conflict is rerun only with rerun_write_conflict: true
4.yaml:2: policy kill can never fire: a kill or a timeout is never retried`)
}

func FuzzLoad(f *testing.F) {
	names, err := fs.Glob(policies.FS, "*.yaml")
	require.NoError(f, err)
	for _, name := range names {
		text, err := fs.ReadFile(policies.FS, name)
		require.NoError(f, err)
		f.Add(string(text))
	}
	f.Add(sample)
	f.Add("name: a\nwhen: &w any(earlier, .step > 1) or not (1 in 1..3)\nretry: [&s {when: *w}, *s]")
	host := mustLoad(f, sample)
	f.Fuzz(func(t *testing.T, text string) {
		cases, _ := host.LoadCases(fstest.MapFS{"a.test.yaml": {Data: []byte(text)}})
		for _, c := range cases {
			host.Run(c, classifier.Classify)
		}
		set, err := Load(folder(text), Options{})
		if err != nil {
			require.NotEmpty(t, err.(Problems)) //nolint:errorlint // Nothing may wrap it.
			return
		}
		require.LessOrEqual(t, len(set.NeverFiring()), 1)
		for _, class := range classifier.Classes()[:7] {
			for _, settings := range []overlay.Settings{nil, {"hive.tez.java.opts": "-Xmx1g"}} {
				facts := Facts{Failure: classifier.Diagnosis{Class: class}, Settings: settings}
				d, _ := set.Explain(facts)
				require.True(t, set.Wants(facts) || !d.Retry)
				for key, value := range d.Overlay {
					_, err := overlay.Guard{}.Check(key, value)
					require.NoError(t, err)
				}
			}
		}
	})
}
