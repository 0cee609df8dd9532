package yarn

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hivegate/hivegate/classifier"
)

// maxAttempts is how many attempts of the failed task have their logs read.
const maxAttempts = 4

// followDAG explains a DAG that failed.
func (w *walk) followDAG(ctx context.Context) {
	if w.thorough {
		w.readInFull(ctx)
	}
	w.Diagnosis = w.Diagnosis.WithID(w.DAG.ID)
	if w.DAG.Status == "KILLED" {
		w.weigh("DAG_KILL", "the DAG's status")
		return
	}
	if found := w.weigh(w.DAG.diagnostics, "the DAG's diagnostics"); found.DAG == w.DAG.ID {
		w.Diagnosis = w.Diagnosis.WithPlace(found)
	}
	w.Diagnosis.Phase = cmp.Or(w.Diagnosis.Phase, classifier.PhaseRun)
	vertex, attempts := w.failedAttempts()
	if len(attempts) == 0 && w.Diagnosis.Task != "" || slices.ContainsFunc(attempts, func(a *Attempt) bool { return a.Container == "" }) {
		w.readHistory(ctx, w.DAG.ID) // The log's tail was not enough.
		vertex, attempts = w.failedAttempts()
	}
	w.followAttempts(ctx, vertex, attempts)
}

// followAttempts reads attempts until one settles the class, and places the failure in that one, or else in the first.
func (w *walk) followAttempts(ctx context.Context, vertex string, attempts []*Attempt) {
	for i, attempt := range attempts {
		if i > 0 && !w.Diagnosis.Open() {
			break
		}
		before := w.Diagnosis.Class
		w.followAttempt(ctx, attempt)
		if i == 0 || w.Diagnosis.Class != before {
			place := classifier.Diagnosis{Vertex: vertex, Attempt: attempt.ID, Container: attempt.Container, Node: host(attempt.Node)}
			if w.Diagnosis.Attempt != attempt.ID {
				w.Diagnosis.Task, w.Diagnosis.Attempt, w.Diagnosis.Container, w.Diagnosis.Node = "", "", "", ""
			}
			w.Diagnosis = w.Diagnosis.WithPlace(place)
		}
	}
}

// failedAttempts returns those of the task that failed the DAG, starting with the one that the diagnosis names.
func (w *walk) failedAttempts() (vertexName string, attempts []*Attempt) {
	d := w.Diagnosis
	for _, vertex := range w.DAG.Vertices {
		for _, task := range vertex.Tasks {
			attempts = slices.DeleteFunc(slices.Clone(task.Attempts), func(a *Attempt) bool { return a.Status != failed })
			// The task's own end may be missing from a history that was cut.
			isCulprit := task.ID == d.Task || d.Task == "" && (task.Status == failed || task.Status == "" && vertex.Status == failed)
			if !isCulprit || len(attempts) == 0 || d.VertexID != "" && d.VertexID != vertex.ID {
				continue
			}
			if i := slices.IndexFunc(attempts, func(a *Attempt) bool { return a.ID == d.Attempt }); i > 0 {
				attempts[0], attempts[i] = attempts[i], attempts[0]
			}
			return vertex.Name, attempts[:min(len(attempts), maxAttempts)]
		}
	}
	return "", nil
}

// followAttempt reads one attempt's diagnostics, its log, and its container's output.
func (w *walk) followAttempt(ctx context.Context, attempt *Attempt) {
	weigh := func(text, source string) {
		// The heading is Tez's own, and tells the classifier that a task is speaking.
		found := w.rules.Classify("TaskAttempt 0 failed, info=[" + text)
		// A task that is stopped for hanging logs its interruption, which is no cause.
		if found.Class != classifier.Other || w.Diagnosis.Symptom != classifier.SymptomHung {
			w.Diagnosis = w.Diagnosis.Refined(found, source)
		}
	}
	weigh(attempt.diagnostics, "the attempt's diagnostics")
	if reader := w.history.attempts[attempt.blamedBy]; reader != nil && reader.Container != "" {
		// The attempt did nothing wrong. Why its output could not be fetched is in the log of the one that tried.
		log := w.read(ctx, container{reader.Container, reader.Node}, reader.logFile(), -taskLogTail)
		for r := range records(log) {
			if r.level == "WARN" && strings.Contains(r.text, "Fetcher") && strings.Contains(r.text, "\n\tat ") {
				weigh("fetch failure: "+r.text, "the log of the attempt that fetched")
				break
			}
		}
		return
	}
	if attempt.Container == "" || attempt.Started.IsZero() && !w.Diagnosis.Open() && !w.thorough {
		return
	}
	c := container{attempt.Container, attempt.Node}
	stdout := duringAttempt(w.read(ctx, c, "stdout", -taskLogTail), attempt.ID)
	if w.Diagnosis.Open() || w.thorough {
		weigh(jvmLines(duringAttempt(w.read(ctx, c, "stderr", -taskLogTail), attempt.ID)), "the container's stderr")
		weigh(jvmLines(stdout), "the container's stdout")
		weigh(atLevels(w.read(ctx, c, attempt.logFile(), -taskLogTail), "ERROR", "FATAL"), "the attempt's log")
	}
	if heap := readGCLog(stdout); heap != nil {
		w.Heap, w.Diagnosis = heap, w.Diagnosis.WithGC(summarize(heap))
	}
}
