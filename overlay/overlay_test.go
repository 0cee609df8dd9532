package overlay

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const (
	size    = string(TezTask)
	opts    = "hive.tez.java.opts"
	mapSize = string(MRMap)
	mapOpts = "mapreduce.map.java.opts"
)

func TestMergeLeavesItsInputsAlone(t *testing.T) {
	base := Settings{"b": "1", "a": "1"}
	assert.Equal(t, "a=1, b=2, c=2", base.Merge(Settings{"b": "2", "c": "2"}).String())
	assert.Equal(t, "a=1, b=1", base.String())
}

func TestGuard(t *testing.T) {
	guard := Guard{Allow: []string{"hive.mapred.mode", "vendor.key", rerunStrategies, RerunCount}}
	for _, c := range []struct{ key, value, want, refusal string }{
		{key: "hive.map.aggr", value: "Off", want: "false"},
		{key: "reexec.overlay.hive.map.aggr", value: " TRUE ", want: "true"},
		{key: "hive.cbo.fallback.strategy", value: "never", want: "NEVER"},
		{key: "hive.lock.sleep.between.retries", value: "5s", want: "5s"},
		{key: "hive.mapred.mode", value: "nonstrict", want: "nonstrict"},
		{key: "vendor.key", value: "off", want: "off"},
		{key: RerunCount, value: "+1", want: "1"},
		{key: RerunCount, value: "2", refusal: "must be 0 or 1"},
		{key: "reexec.overlay.reexec.overlay." + RerunCount, value: "2", refusal: "must be 0 or 1"},
		{key: RerunCount, value: "${other}", refusal: "whole number"},
		{key: "reexec.overlay." + rerunStrategies, value: "overlay", refusal: "never allowed"},
		{key: "hive.exec.orc.skip.corrupt.data", value: "true", refusal: "can change a statement's result"},
		{key: "mapreduce.map.failures.maxpercent", value: "5", refusal: "can change a statement's result"},
		{key: "hive.exec.max.dynamic.partitions.pernode", value: "5", refusal: "lifts a guard"},
		{key: TezQueue, value: "big", refusal: "another queue"},
		{key: "hive.auto.convert.joins", value: "false", refusal: `did you mean "hive.auto.convert.join"`},
		{key: "hive.map.aggr", value: "0", refusal: "true or false"},
		{key: size, value: "4g", refusal: "whole number"},
		{key: size, value: "4294967296", refusal: "32 bits"},
		{key: "tez.runtime.shuffle.fetch.buffer.percent", value: "0,5", refusal: "a number"},
		{key: "hive.lock.sleep.between.retries", value: "soon", refusal: "a time"},
		{key: opts, value: "-Xmx1g\n-Da", refusal: "line break"},
	} {
		got, err := guard.Check(c.key, c.value)
		if c.refusal != "" {
			assert.ErrorContains(t, err, c.refusal, c.key)
		} else if assert.NoError(t, err, c.key) {
			assert.Equal(t, c.want, got, c.key)
		}
	}
}

func TestEveryDefaultPassesItsOwnType(t *testing.T) {
	require.Greater(t, len(knownKeys()), 1500)
	for key, info := range knownKeys() {
		if info.fallback != "" {
			_, err := normalize(key, info.fallback)
			assert.NoError(t, err)
		}
	}
}

func TestChanges(t *testing.T) {
	limits := Limits{CapMB: 8192}
	for name, c := range map[string]struct {
		session, wanted, want Settings
		limits                Limits
	}{
		"a free heap follows by itself": {Settings{size: "1024"}, Settings{size: "2048"}, Settings{size: "2048"}, limits},
		"the last -Xmx grows, and other flags stay": {
			Settings{size: "2048", opts: `-Xmx1m -XX:OnError="kill  -Xmx5m" -Xms512m -Xmx1G`}, Settings{size: "4096"},
			Settings{size: "4096", opts: `-XX:OnError="kill  -Xmx5m" -Xms512m -Xmx2048m`}, limits,
		},
		"-Xms alone stops Tez sizing the heap": {
			Settings{size: "1000", opts: "-Xms256m"}, Settings{size: "2000"}, Settings{size: "2000", opts: "-Xms256m -Xmx1600m"}, limits,
		},
		"a heap pinned in Tez's own options": {
			Settings{size: "1000", tezOptsKey: "-Xmx500m"}, Settings{size: "2000"}, Settings{size: "2000", opts: "-Xmx1000m"}, limits,
		},
		"setting the size switches the options key": {
			Settings{size: "-1", mapSize: "1000", mapOpts: "-Dx=y -Xmx700m"}, Settings{size: "2000"},
			Settings{size: "2000", opts: "-Dx=y -Xmx1400m"}, limits,
		},
		"the switch keeps the administrator's options": {
			Settings{size: "-1", mapSize: "1000", mapOpts: "-Dx=y", "mapreduce.admin.map.child.java.opts": "-Duser.timezone=UTC -Xmx500m"}, Settings{size: "2000"},
			Settings{size: "2000", opts: "-Duser.timezone=UTC -Dx=y -Xmx1000m"}, limits,
		},
		"new options need the switch even if the size stays": {
			Settings{size: "-1", mapSize: "1000"}, Settings{size: "1000", opts: "-verbose:gc"}, Settings{size: "1000", opts: "-verbose:gc"}, limits,
		},
		"the switch wakes no dormant options": {
			Settings{size: "-1", opts: "-Xmx64m"}, Settings{size: "2048"}, Settings{size: "2048", opts: ""}, limits,
		},
		"an oversized heap does not grow in proportion": {
			Settings{size: "768", opts: "-Xmx900m"}, Settings{size: "1536"}, Settings{size: "1536", opts: "-Xmx1228m"}, limits,
		},
		"the policy's own heap stands": {
			Settings{size: "1000", opts: "-Xmx800m"}, Settings{size: "4000", opts: "-Xmx1g"}, Settings{size: "4000", opts: "-Xmx1g"}, limits,
		},
		"a flag added by the policy does not hold the heap back": {
			Settings{size: "1000", opts: "-Xmx800m"}, Settings{size: "2000", opts: "-Xmx800m -verbose:gc"},
			Settings{size: "2000", opts: "-verbose:gc -Xmx1600m"}, limits,
		},
		"MapReduce fits its container to the heap": {
			Settings{engineKey: "mr", mapSize: "-1", childOptsKey: "-Xmx1600m"}, Settings{mapSize: "4000"},
			Settings{mapSize: "4000", mapOpts: "-Xmx3200m"}, limits,
		},
		"the cap":                    {Settings{size: "6000"}, Settings{size: "12000"}, Settings{size: "8192"}, limits},
		"at the cap":                 {Settings{size: "8192"}, Settings{size: "16384"}, Settings{}, limits},
		"no shrinking":               {Settings{size: "4096"}, Settings{size: "1024"}, Settings{}, limits},
		"nor on HS2's word":          {Settings{size: "6000"}, Settings{size: "12000"}, Settings{}, Limits{CapMB: 8192, ClusterMB: 4096}},
		"another engine's keys":      {Settings{engineKey: "mr"}, Settings{size: "4096", "tez.runtime.io.sort.mb": "5"}, Settings{}, limits},
		"values that hold already":   {Settings{"hive.map.aggr": "FALSE"}, Settings{"hive.map.aggr": "false"}, Settings{}, limits},
		"defaults that SET -v hides": {Settings{}, Settings{"tez.runtime.unordered.output.buffer.size-mb": "100.0"}, Settings{}, limits},
		"a refused container shrinks, with both heap flags": {
			Settings{size: "20000", opts: "-Xms16g -Xmx16g"}, Settings{size: "5000"}, Settings{size: "4000", opts: "-Xms3200m -Xmx3200m"},
			Limits{CapMB: 8192, ClusterMB: 4000, Confirmed: true},
		},
	} {
		assert.Equal(t, c.want, c.session.Changes(c.wanted, nil, c.limits), name)
	}
}

func TestTezInheritsMapReducesSettings(t *testing.T) {
	const sortMB, fetchShare = "tez.runtime.io.sort.mb", "tez.runtime.shuffle.fetch.buffer.percent"
	for _, c := range []struct {
		session Settings
		key     string
		want    float64
	}{
		{Settings{"mapreduce.task.io.sort.mb": "512"}, sortMB, 512},
		{Settings{"mapreduce.task.io.sort.mb": "512", sortMB: "64"}, sortMB, 64},
		{Settings{}, fetchShare, 0.7},
		{Settings{}, "tez.runtime.combine.min.spills", 3},
	} {
		got, _ := c.session.Number(c.key)
		assert.InDelta(t, c.want, got, 0, c.session)
	}
	for tez, mr := range inheritedFrom {
		assert.True(t, Known(tez) && Known(mr), tez)
		assert.True(t, !Tuning(tez) || Tuning(mr), "a backtest needs %s", mr)
	}
}

func TestHeapOfAContainer(t *testing.T) {
	for _, c := range []struct {
		session Settings
		role    Role
		want    int
	}{
		{Settings{size: "2000"}, TezTask, 1600},
		{Settings{size: "2000", tezShareKey: "-1"}, TezTask, 1400},
		{Settings{size: "5000", tezShareKey: "-1"}, TezTask, 4000},
		{Settings{mapSize: "2000", "mapreduce.admin.map.child.java.opts": "-Xmx900m"}, MRMap, 900},
	} {
		assert.Equal(t, c.want, c.session.Container(c.role).HeapMB, c.session)
	}
}

func TestResizingKeepsItsPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mb := rapid.IntRange(1, 40000)
		flags := func() string {
			text, heap := "-Dkeep=me", mb.Draw(t, "heap")
			if rapid.Bool().Draw(t, "initial") {
				text += fmt.Sprintf(" -Xms%dm", rapid.IntRange(1, heap).Draw(t, "initial heap"))
			}
			if rapid.Bool().Draw(t, "pinned") {
				text += fmt.Sprintf(" -Xmx%dm", heap)
			}
			return text
		}
		role := rapid.SampledFrom([]Role{TezTask, MRMap, MRReduce}).Draw(t, "role")
		session := Settings{engineKey: map[bool]string{true: "tez", false: "mr"}[role == TezTask]}
		for _, each := range []Role{TezTask, MRMap, MRReduce} {
			session[string(each)] = strconv.Itoa(rapid.OneOf(rapid.Just(-1), mb).Draw(t, "size"))
			session[each.OptsKey()] = flags()
		}
		limits := Limits{CapMB: mb.Draw(t, "cap"), ClusterMB: mb.Draw(t, "cluster"), Confirmed: rapid.Bool().Draw(t, "confirmed")}
		heapMB := rapid.OneOf(rapid.Just(0), mb).Draw(t, "wanted heap")
		wanted, heaps := Settings{string(role): strconv.Itoa(mb.Draw(t, "wanted"))}, map[Role]int{role: heapMB}

		changed := session.Merge(session.Changes(wanted, heaps, limits))
		was, is := session.Container(role), changed.Container(role)
		if limits.Confirmed && was.MB > limits.ClusterMB {
			require.LessOrEqual(t, is.MB, limits.MaxMB())
			require.LessOrEqual(t, is.HeapMB, is.MB)
		} else {
			require.GreaterOrEqual(t, is.MB, was.MB)
			require.LessOrEqual(t, is.MB, max(was.MB, limits.MaxMB()))
			require.True(t, heapMB > 0 || is.HeapMB >= was.HeapMB, "the heap shrank unasked")
			require.LessOrEqual(t, is.HeapMB, max(was.HeapMB, is.MB))
		}
		initialMB, _ := heapBounds(is.opts)
		require.LessOrEqual(t, initialMB, is.HeapMB, "the JVM would not start")
		require.Contains(t, is.opts, "-Dkeep=me")
		require.Empty(t, changed.Changes(wanted, heaps, limits), "the same step changes something twice")
	})
}

func TestRedacted(t *testing.T) {
	assert.Nil(t, Settings(nil).Redacted())
	assert.Equal(t,
		Settings{opts: "-Xms1g -Xmx2g", tezOptsKey: "", "fs.s3a.access.key": Withheld, "tez.task.launch.env": Withheld, "env:HOME": Withheld, size: "1"},
		Settings{opts: "-Xms1g -Dpassword=x -Xmx2g", tezOptsKey: "-Dt=x", "fs.s3a.access.key": "x", "tez.task.launch.env": "x", "env:HOME": "x", size: "1"}.Redacted())
}
