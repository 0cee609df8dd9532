package console

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/hivegate/hivegate/internal/audit"
)

// The most that is kept of one DAG.
const (
	maxVertices     = 500
	maxEdges        = 2000
	maxTasks        = 10000
	maxTaskAttempts = 8
	maxPauses       = 1000
	maxCounters     = 300
)

// A function can make counters, and name them after rows, so only the groups of Tez, Hadoop and Hive are kept.
var (
	builtInGroup = regexp.MustCompile(`^(org\.apache\.(tez|hadoop)\.[\w.$]{1,100}|HIVE|File System Counters|Shuffle Errors)$`)
	counterName  = regexp.MustCompile(`^[A-Z][\w.]{0,127}$`)
)

func builtInCounters(all map[string]map[string]int64) audit.Counters {
	kept, room := audit.Counters{}, maxCounters
	for _, group := range groupsInOrder(all) {
		name := group
		if group == "org.apache.tez.common.counters.FileSystemCounter" { // The history file's name for what the log spells out.
			name = "File System Counters"
		}
		for _, counter := range slices.Sorted(maps.Keys(all[group])) {
			if room > 0 && builtInGroup.MatchString(group) && counterName.MatchString(counter) {
				if kept[name] == nil {
					kept[name] = map[string]int64{}
				}
				kept[name][counter] = all[group][counter]
				room--
			}
		}
	}
	return kept
}

// groupsInOrder puts Tez's own groups first, and HIVE, which can be long, last.
func groupsInOrder[T any](groups map[string]T) []string {
	names := slices.Sorted(maps.Keys(groups))
	slices.Reverse(names)
	if i := slices.Index(names, "HIVE"); i >= 0 {
		names = append(slices.Delete(names, i, i+1), "HIVE")
	}
	return names
}

// bounded keeps what explains a failure: failed vertices and tasks, slow tasks, and the heap's last collections.
func (b *builder) bounded() audit.DAG {
	dag := b.DAG
	cut := func(what string, have, limit int) int {
		if have > limit {
			dag.Notes = append(dag.Notes, fmt.Sprintf("Only %d of %d %s were kept.", limit, have, what))
		}
		return min(have, limit)
	}
	slices.SortStableFunc(dag.Vertices, func(a, b audit.Vertex) int { return cmp.Compare(urgency(b.Status), urgency(a.Status)) })
	dag.Vertices = dag.Vertices[:cut("vertices", len(dag.Vertices), maxVertices)]
	slices.SortFunc(dag.Vertices, func(a, b audit.Vertex) int {
		return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	dag.Edges = dag.Edges[:cut("edges", len(dag.Edges), maxEdges)]
	slices.SortStableFunc(dag.Tasks, func(a, b audit.Task) int {
		return cmp.Or(cmp.Compare(urgency(b.Status), urgency(a.Status)), cmp.Compare(len(b.Attempts), len(a.Attempts)), cmp.Compare(took(b.Run), took(a.Run)))
	})
	dag.Tasks = dag.Tasks[:cut("tasks, the failed and the slowest,", len(dag.Tasks), maxTasks)]
	for i, task := range dag.Tasks {
		dag.Tasks[i].Attempts = task.Attempts[max(0, len(task.Attempts)-maxTaskAttempts):]
	}
	dag.Heap = dag.Heap[len(dag.Heap)-cut("collections, the last,", len(dag.Heap), maxPauses):]
	return dag
}

func urgency(status string) int {
	if status == failed {
		return 1
	}
	return 0
}

// took is zero unless both ends are known.
func took(r audit.Run) time.Duration {
	if r.Started.IsZero() || r.Ended.Before(r.Started) {
		return 0
	}
	return r.Ended.Sub(r.Started)
}
