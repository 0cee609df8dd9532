package overlay

import (
	"cmp"
	"strconv"
	"strings"
)

// Role is a kind of task whose containers are sized together. Its value is the key that holds their size.
type Role string

// The roles.
const (
	TezTask  Role = "hive.tez.container.size"
	MRMap    Role = "mapreduce.map.memory.mb"
	MRReduce Role = "mapreduce.reduce.memory.mb"
)

var optsKeys = map[Role]string{
	TezTask:  "hive.tez.java.opts",
	MRMap:    "mapreduce.map.java.opts",
	MRReduce: "mapreduce.reduce.java.opts",
}

// adminOptsKeys hold the flags that MapReduce puts before a role's own.
var adminOptsKeys = map[Role]string{
	MRMap:    "mapreduce.admin.map.child.java.opts",
	MRReduce: "mapreduce.admin.reduce.child.java.opts",
}

const (
	defaultContainerMB = 1024
	// maxHeapShare is Tez's and MapReduce's default. The rest of a container is for what the JVM needs off its heap.
	maxHeapShare = 0.8
	// A heap fraction of -1 tells Tez to give containers below smallContainerMB a smaller share.
	smallContainerMB = 4096
	smallHeapShare   = 0.7

	engineKey     = "hive.execution.engine"
	clusterMaxKey = "yarn.scheduler.maximum-allocation-mb"
	childOptsKey  = "mapred.child.java.opts"
	tezShareKey   = "tez.container.max.java.heap.fraction"
	mrShareKey    = "mapreduce.job.heap.memory-mb.ratio"
	tezOptsKey    = "tez.task.launch.cmd-opts"
	tezSiteKey    = "tez.task.launch.cluster-default.cmd-opts"
)

// RoleOf returns the role whose containers the key sizes.
func RoleOf(key string) (Role, bool) {
	_, sizes := optsKeys[Role(key)]
	return Role(key), sizes
}

// OptsKey is the key that holds the role's JVM options.
func (r Role) OptsKey() string { return optsKeys[r] }

// Engine is "tez", "mr" or "spark".
func (s Settings) Engine() string {
	return cmp.Or(strings.ToLower(strings.TrimSpace(s[engineKey])), "tez")
}

// ignores reports whether the key belongs to an engine that these settings do not use.
func (s Settings) ignores(key string) bool {
	if s.Engine() == "tez" {
		return strings.HasPrefix(key, "mapreduce.reduce.")
	}
	return strings.HasPrefix(key, "tez.") || strings.HasPrefix(key, "hive.tez.")
}

// ClusterMaxMB is the largest container that HS2 believes YARN will grant, or zero.
func (s Settings) ClusterMaxMB() int { return s.megabytes(clusterMaxKey) }

func (s Settings) megabytes(key string) int {
	n, _ := parseNumber(s[key])
	return wholeMB(n)
}

// Container is the memory that one task runs in.
type Container struct {
	MB, HeapMB int

	role Role
	// inherited are the flags that Tez or MapReduce puts before opts.
	inherited, opts string
	// stored is the value of the role's own options key, which may not be the one in force.
	stored string
	// share is the part of the container that the heap gets unless a flag pins it.
	share  float64
	bySize bool // Tez picks the share by the container's size.
	pinned bool
}

// Container works out, as Hive, Tez and MapReduce do, what a task of that role gets.
func (s Settings) Container(role Role) Container {
	source := role
	if role == TezTask && s.megabytes(string(TezTask)) == 0 {
		source = MRMap // Hive then takes the JVM's flags from there too.
	}
	c := Container{MB: s.megabytes(string(source)), role: role, opts: s[optsKeys[source]], stored: s[optsKeys[role]]}
	if source != TezTask {
		c.opts = cmp.Or(c.opts, s[childOptsKey])
	}
	if role == TezTask {
		c.inherited = s[tezSiteKey] + " " + s[tezOptsKey]
		if source == MRMap { // These flags stop applying once the size is set, so a resize must carry them over.
			c.opts = strings.TrimSpace(s[adminOptsKeys[source]] + " " + c.opts)
		}
		c.share, _ = s.Number(tezShareKey)
		c.bySize = c.share == -1
	} else {
		c.inherited = s[adminOptsKeys[role]]
		c.share, _ = s.Number(mrShareKey)
	}
	if c.share <= 0 || c.share >= 1 {
		c.share = maxHeapShare
	}

	if c.MB == 0 && role != TezTask {
		_, maxMB := heapBounds(c.inherited + " " + c.opts)
		c.MB = wholeMB(float64(maxMB) / c.share) // MapReduce fits the container to a pinned heap.
	}
	c.MB = cmp.Or(c.MB, defaultContainerMB)
	return c.withOpts(c.opts)
}

func (c Container) withOpts(opts string) Container {
	initialMB, maxMB := heapBounds(c.inherited + " " + opts)
	c.opts = opts
	c.pinned = initialMB > 0 || maxMB > 0
	c.HeapMB = cmp.Or(maxMB, max(initialMB, c.freeHeapMB(c.MB)))
	return c
}

// freeHeapMB is the heap in a container of mb if no flag pins it.
func (c Container) freeHeapMB(mb int) int {
	if c.bySize && mb < smallContainerMB {
		return part(mb, smallHeapShare)
	}
	return part(mb, c.share)
}

// Limits bound a container's size.
type Limits struct {
	// CapMB is the administrator's limit.
	CapMB int
	// ClusterMB is YARN's, or zero if that is unknown.
	ClusterMB int
	// Confirmed says that YARN itself named ClusterMB. HS2's copy of the figure is often a stale default, so only a
	// confirmed one is a reason to shrink.
	Confirmed bool
}

// MaxMB is the size beyond which no container is grown.
func (l Limits) MaxMB() int {
	return min(l.CapMB, cmp.Or(l.ClusterMB, l.CapMB))
}

// resize returns the settings that bring the container as near to mb as the limits allow, or none if nothing would
// change. It shrinks only a container that the cluster has refused.
//
// If heapMB is zero, the heap keeps its share of the container. A heap that resize pins gets at most 80% of it.
func (c Container) resize(mb, heapMB int, limits Limits) Settings {
	mb = min(mb, limits.MaxMB())
	if refused := limits.Confirmed && c.MB > limits.ClusterMB; !refused || mb <= 0 {
		mb = max(mb, c.MB)
	}

	unaided := c.freeHeapMB(mb)
	if c.pinned {
		unaided = c.HeapMB
	}
	room := part(mb, maxHeapShare)
	switch {
	case heapMB > 0:
		heapMB = min(heapMB, room)
	case !c.pinned || mb == c.MB:
		heapMB = unaided
	case mb > c.MB:
		heapMB = max(c.HeapMB, min(part(mb, float64(c.HeapMB)/float64(c.MB)), room))
	default:
		heapMB = min(c.HeapMB, room)
	}
	if mb == c.MB && heapMB == c.HeapMB {
		return nil
	}

	// The size is set even if it stays, since it decides which key Hive takes the flags from.
	changes := Settings{string(c.role): strconv.Itoa(mb)}
	opts := c.opts
	if heapMB != unaided {
		opts = withHeap(c.inherited, opts, heapMB)
	}
	if opts != c.stored {
		changes[optsKeys[c.role]] = opts
	}
	return changes
}

func part(mb int, share float64) int {
	const roundingError = 1e-6
	return max(1, wholeMB(float64(mb)*share+roundingError))
}
