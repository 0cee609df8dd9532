package yarn

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// maxDAGs is how many of a session's newest DAGs are searched.
const maxDAGs = 32

// findDAG returns the DAG that the diagnosis names, or else the query's last, or else the last that did not succeed.
func (w *walk) findDAG(ctx context.Context) *DAG {
	ids := []string{w.Diagnosis.DAG}
	if w.Diagnosis.DAG == "" {
		ids = w.listDAGs(ctx)
	}
	for _, id := range ids {
		// The caller id comes first, so that of another query's DAG no more is read than the start.
		w.readMasterLog(ctx, id, masterLogHead)
		if dag := w.history.dags[id]; dag == nil || dag.CallerID == "" {
			w.readHistory(ctx, id)
		}
		dag := w.history.dags[id]
		if dag == nil || w.queryID != "" && !dag.isFor(w.queryID) {
			continue
		}
		w.readMasterLog(ctx, id, -masterLogTail)
		if dag.Status != "SUCCEEDED" || w.queryID != "" || w.Diagnosis.DAG != "" {
			return dag
		}
	}
	return nil
}

// listDAGs returns the application's DAGs, newest first.
func (w *walk) listDAGs(ctx context.Context) []string {
	var ids []string
	for file := range w.masterFiles {
		if id := strings.TrimPrefix(file, masterLogPrefix); parents(id).DAG == id {
			ids = append(ids, id)
		}
	}
	if ids == nil {
		w.readHistory(ctx, "")
		ids = slices.Collect(maps.Keys(w.history.dags))
	}
	slices.SortFunc(ids, func(a, b string) int { return compareIDs(b, a) })
	return ids[:min(len(ids), maxDAGs)]
}

func (w *walk) readMasterLog(ctx context.Context, dag string, size int) {
	for _, master := range slices.Concat(w.masterFiles[masterLogPrefix+dag], w.unlisted) {
		w.history.addMasterLog(dag, w.read(ctx, master, masterLogPrefix+dag, size))
	}
}

// readHistory reads history.txt, once, and asks the timeline server if that leaves the DAG unknown.
func (w *walk) readHistory(ctx context.Context, dag string) {
	for _, file := range slices.Sorted(maps.Keys(w.masterFiles)) {
		if attempt, ok := strings.CutPrefix(file, historyPrefix); ok && applicationOf(attempt) != "" {
			w.history.addHistoryFile(w.read(ctx, w.masterFiles[file][0], file, historyHead))
			delete(w.masterFiles, file)
		}
	}
	if known := w.history.dags[dag]; known == nil || known.Vertices == nil || known.CallerID == "" {
		w.note(w.source.timeline(ctx, w.history.application, dag, w.thorough, w.history))
	}
}

// readInFull reads all that is known of the DAG. history.txt may be behind the log, which therefore has the last word.
func (w *walk) readInFull(ctx context.Context) {
	w.readHistory(ctx, w.DAG.ID)
	w.readMasterLog(ctx, w.DAG.ID, -masterLogTail)
}
