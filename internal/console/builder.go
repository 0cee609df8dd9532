package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/internal/statement"
	"github.com/hivegate/hivegate/internal/yarn"
)

// Tez's states.
const (
	succeeded = "SUCCEEDED"
	failed    = "FAILED"
	killed    = "KILLED"
)

// A builder merges what each source shows of one DAG.
type builder struct {
	audit.DAG
	tables map[string]string // By alias.
	byName map[string]int
}

// vertex adds one if need be. The pointer is good until the next call.
func (b *builder) vertex(name string) *audit.Vertex {
	if _, known := b.byName[name]; !known {
		if b.byName == nil {
			b.byName = map[string]int{}
		}
		b.byName[name] = len(b.Vertices)
		b.Vertices = append(b.Vertices, audit.Vertex{Name: name})
	}
	return &b.Vertices[b.byName[name]]
}

func (b *builder) addProgress(table [][]string) {
	if len(table) < 2 {
		return
	}
	b.From = append(b.From, "progress")
	for _, row := range table[1:] {
		cell := func(column string) string {
			if i := slices.Index(table[0], column); i >= 0 && i < len(row) {
				return strings.Trim(row[i], " .") // Hive draws a bar of dots after a name.
			}
			return ""
		}
		number := func(column string) int { n, _ := strconv.Atoi(cell(column)); return max(n, 0) }
		if name := cell("VERTICES"); name != "" {
			v := b.vertex(name)
			v.Status, v.Tasks, v.Succeeded = cell("STATUS"), number("TOTAL"), number("COMPLETED")
			v.FailedAttempts, v.KilledAttempts = number("FAILED"), number("KILLED")
		}
	}
}

func runOf(r yarn.Run) audit.Run {
	return audit.Run{ID: r.ID, Status: r.Status, Started: r.Started, Ended: r.Ended}
}

func (b *builder) addSurvey(s *yarn.Survey) {
	b.From = append(b.From, "yarn")
	b.Run, b.Application, b.Counters = runOf(s.DAG.Run), s.Diagnosis.Application, builtInCounters(s.DAG.Counters)
	for _, edge := range s.DAG.Edges {
		b.Edges = append(b.Edges, audit.Edge(edge))
	}
	for _, collection := range s.Heap {
		b.Heap = append(b.Heap, audit.Pause(collection))
	}
	for _, from := range s.DAG.Vertices {
		v := b.vertex(cmp.Or(from.Name, from.ID))
		v.Run, v.Counters, v.Sources = runOf(from.Run), builtInCounters(from.Counters), s.Inputs[from.Name]
		if slices.Contains(s.Outputs, from.Name) {
			v.Sinks = []string{unnamedSink}
		}
		b.addTasks(v, from.Tasks)
	}
}

func (b *builder) addTasks(v *audit.Vertex, tasks []*yarn.Task) {
	statuses := map[string]int{}
	done := 0
	for _, from := range tasks {
		task := audit.Task{Run: runOf(from.Run), Vertex: v.Name}
		if task.Status == succeeded {
			done++
		}
		for _, a := range from.Attempts {
			statuses[a.Status]++
			task.Attempts = append(task.Attempts, audit.TaskAttempt{Run: runOf(a.Run), Container: a.Container, Node: a.Node, Cause: a.Cause})
			if a.Started.IsZero() {
				continue
			}
			if v.FirstTask.IsZero() || a.Started.Before(v.FirstTask) {
				v.FirstTask = a.Started
			}
			if a.Ended.After(v.LastTask) {
				v.LastTask = a.Ended
			}
		}
		b.Tasks = append(b.Tasks, task)
	}
	// Hive's report counts tasks that a log cut short does not show.
	v.Tasks, v.Succeeded = max(v.Tasks, len(tasks)), max(v.Succeeded, done)
	v.FailedAttempts, v.KilledAttempts = max(v.FailedAttempts, statuses[failed]), max(v.KilledAttempts, statuses[killed])
}

var movements = map[string]string{
	"BROADCAST_EDGE": "BROADCAST", "SIMPLE_EDGE": "SCATTER_GATHER", "CUSTOM_SIMPLE_EDGE": "SCATTER_GATHER", "ONE_TO_ONE_EDGE": "ONE_TO_ONE",
}

// addPlan uses the DAG that has the vertices that were seen. The plan was made after the run, so it may have none such.
func (b *builder) addPlan(outlines []statement.Outline, failedVertex string) {
	seen := slices.DeleteFunc(append(slices.Collect(maps.Keys(b.byName)), failedVertex), func(name string) bool { return name == "" })
	at := slices.IndexFunc(outlines, func(o statement.Outline) bool {
		return !slices.ContainsFunc(seen, func(name string) bool {
			return !slices.ContainsFunc(o.Vertices, func(v statement.OutlineVertex) bool { return v.Name == name })
		})
	})
	if at < 0 {
		return
	}
	b.From = append(b.From, "plan")
	for _, from := range outlines[at].Vertices {
		v := b.vertex(from.Name)
		v.Sources, v.Sinks, v.Operators = from.Sources, from.Sinks, from.Operators
		maps.Copy(b.tables, from.Aliases)
	}
	for _, edge := range outlines[at].Edges {
		if !slices.ContainsFunc(b.Edges, func(e audit.Edge) bool { return e.From == edge.From && e.To == edge.To }) {
			b.Edges = append(b.Edges, audit.Edge{From: edge.From, To: edge.To, Movement: cmp.Or(movements[edge.Kind], "CUSTOM")})
		}
	}
}

const unnamedSink = "output"

// nameEnds gives sources and sinks that only YARN showed the names of their tables, where those are certain.
func (b *builder) nameEnds(record *audit.Record) {
	if slices.Contains(b.From, "plan") {
		return
	}
	for _, v := range b.Vertices {
		for i, alias := range v.Sources {
			v.Sources[i] = cmp.Or(b.tables[alias], alias)
		}
		if len(v.Sinks) > 0 && record.Kind == string(statement.Read) {
			v.Sinks[0] = "result"
		}
	}
}

// borrowEdges is for an attempt that has no plan, which is asked for only after a failure.
func (b *builder) borrowEdges(earlier []audit.DAG) {
	isNew := func(v audit.Vertex) bool { _, seen := b.byName[v.Name]; return !seen }
	for _, dag := range slices.Backward(earlier) {
		if len(dag.Edges) == 0 || len(dag.Vertices) != len(b.Vertices) || slices.ContainsFunc(dag.Vertices, isNew) {
			continue
		}
		for _, from := range dag.Vertices {
			v := b.vertex(from.Name)
			v.Sources, v.Sinks = from.Sources, from.Sinks
		}
		b.Edges = dag.Edges
		b.Notes = append(b.Notes, fmt.Sprintf("Edges, sources and sinks are those of attempt %d, which had the same vertices.", dag.Attempt))
		return
	}
	b.Notes = append(b.Notes, "Hive reports only this attempt's vertices. Its edges come from YARN, which takes --yarn.")
}
