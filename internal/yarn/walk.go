package yarn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hivegate/hivegate/classifier"
)

// walk is one investigation.
type walk struct {
	Report
	source   source
	rules    *classifier.Classifier
	queryID  string
	thorough bool // Read history and logs even where they cannot change the class.
	history  *history
	// masterFiles says which master's container holds a file. A recovered DAG has a log in each.
	masterFiles map[string][]container
	// unlisted are masters whose server lists no logs, as before Hadoop 2.9, but may still give one by name.
	unlisted []container
}

func newWalk(source source, rules *classifier.Classifier, d classifier.Diagnosis, queryID string) *walk {
	return &walk{
		Report: Report{Diagnosis: d}, source: source, rules: rules, queryID: queryID,
		history: newHistory(d.Application), masterFiles: map[string][]container{},
	}
}

// note records a log that could not be read. The walk goes on without it.
func (w *walk) note(err error) {
	if err != nil && !slices.Contains(w.Unread, err.Error()) {
		w.Unread = append(w.Unread, err.Error())
	}
}

func (r *Report) firstUnread() error {
	if len(r.Unread) == 0 {
		return nil
	}
	return errors.New(r.Unread[0])
}

// weigh classifies one more text about the failure.
func (w *walk) weigh(text, source string) classifier.Diagnosis {
	found := w.rules.Classify(text)
	w.Diagnosis = w.Diagnosis.Refined(found, source)
	return found
}

func (w *walk) run(ctx context.Context) (*Report, error) {
	app, appErr := w.source.application(ctx, w.Diagnosis.Application)
	if appErr == nil && app.masters == nil && (app.State == "RUNNING" || app.State == "FINISHED") {
		w.note(fmt.Errorf("the ResourceManager names no master of %s, as it does for a user who may not view the application", app.ID))
	}
	for _, master := range app.masters {
		files, err := w.source.files(ctx, master)
		if w.note(err); errors.Is(err, errNotFound) {
			w.unlisted = append(w.unlisted, master)
		}
		for _, file := range files {
			w.masterFiles[file] = append(w.masterFiles[file], master)
		}
	}
	w.DAG = w.findDAG(ctx)
	isTagged := slices.ContainsFunc(app.tags, func(tag string) bool { return strings.EqualFold(tag, w.queryID) })
	switch {
	case w.DAG == nil && appErr != nil:
		return &w.Report, appErr
	case w.DAG == nil && w.queryID != "" && !isTagged:
		return &w.Report, errors.Join(ErrNotOurs, w.firstUnread())
	}
	w.note(appErr)
	w.Application = app

	// A session outlives its DAGs, so its end explains only a DAG that had not ended by itself.
	died := app.State == failed || app.State == "KILLED" || app.FinalStatus == failed || app.FinalStatus == "KILLED"
	switch {
	case w.DAG != nil && (w.DAG.Status == failed || w.DAG.Status == "ERROR" || w.DAG.Status == "KILLED"):
		w.followDAG(ctx)
	case died && (w.DAG == nil || w.DAG.Status != "SUCCEEDED"), app.State == "" && w.DAG == nil:
		w.followMaster(ctx)
	case w.DAG == nil && len(w.Unread) > 0:
		return &w.Report, w.firstUnread()
	case w.DAG == nil && w.Diagnosis.DAG != "":
		return &w.Report, fmt.Errorf("%s: %w", w.Diagnosis.DAG, errNotFound)
	case w.DAG == nil || w.DAG.Status == "SUCCEEDED" || app.State == "RUNNING":
		return &w.Report, ErrNoFailure
	default:
		w.followMaster(ctx) // The DAG's log just stops.
	}
	w.Diagnosis = w.Diagnosis.WithNextLog()
	return &w.Report, nil
}

func (w *walk) read(ctx context.Context, c container, file string, size int) string {
	text, err := w.source.read(ctx, c, file, size)
	if !isAbsent(err) { // A JVM that never started has few logs.
		w.note(err)
	}
	return text
}

// isAbsent reports whether every server that was asked said that it has no such file.
func isAbsent(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return !slices.ContainsFunc(joined.Unwrap(), func(each error) bool { return !isAbsent(each) })
	}
	return errors.Is(err, errNotFound)
}
