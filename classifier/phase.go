package classifier

import (
	"slices"
	"strings"
)

// computingTasks write only to staging. Any other task of Hive's is taken to publish.
var computingTasks = []string{"TezTask", "MapRedTask", "ExecDriver", "MapredLocalTask", "SparkTask", "MergeFileTask", "ExplainTask"}

// phaseSigns are tried in order, so any sign of publishing wins.
var phaseSigns = []struct {
	phase  Phase
	says   []string
	frames []string
}{
	{PhasePublish, []string{
		"hive internal error", "commit_failure", "commit failed", "vertex_rerun_after_commit", "vertex_rerun_in_committing",
		"error committing", "failed to commit", "commitfailedexception", "commitstateunknownexception", "write conflict",
		"in committing state", "commit was in progress", "vertex has been committed", "prior mrappmaster attempt",
		"unable to move source", "exception when loading",
	}, []string{".MoveTask.", ".DDLTask.", "StatsTask.", ".commitTxn", ".jobCloseOp", ".commitJob", ".Hive.loadTable", ".Hive.loadPartition"}},
	{PhaseLock, []string{"error in acquiring locks", "snapshot was outdated"}, []string{".acquireLocks"}},
	{PhaseSubmit, []string{"beyond the cluster container capability", "dag submit failed", "job submission failed", "failed to submit"}, []string{".TezClient.", ".TezSessionState."}},
	{PhaseRun, []string{"vertex failed", "vertex did not succeed", "dag did not succeed", "dag received", "diagnostic messages for this task", "while running task", "error running child", "hive runtime error"}, []string{".TezProcessor.", ".YarnChild"}},
	{PhaseFetch, []string{"failed with exception java.io.ioexception"}, []string{".FetchTask.", ".FetchOperator."}},
	{PhaseCompile, []string{"parseexception line", "semanticexception", "error in semantic analysis", "failed: parse"}, []string{".hive.ql.parse.", ".Driver.compile"}},
}

func (r *report) phase(v verdict) Phase {
	if strings.Contains(r.dagCause, "COMMIT") || slices.ContainsFunc(r.exits, exit.publishes) {
		return PhasePublish
	}
	for _, sign := range phaseSigns {
		if len(r.exits) > 0 && (sign.phase == PhaseFetch || sign.phase == PhaseCompile) {
			break // A task ran.
		}
		for _, t := range r.traces {
			if t.found.any(sign.says) || hasFrame(t.site, sign.frames) {
				return sign.phase
			}
		}
	}
	switch {
	case slices.ContainsFunc(r.exits, exit.ran):
		return PhaseRun
	case v.rule.phase == "" && len(r.exits) == 0 && slices.ContainsFunc(r.traces, (*trace).isCompilerError):
		return PhaseCompile
	}
	return v.rule.phase
}

func (e exit) publishes() bool {
	return !slices.Contains(computingTasks, e.task) || e.code == 3 && e.task != "MapredLocalTask" && e.task != "SparkTask"
}

func (e exit) ran() bool { return e.code == 2 || e.task == "MapredLocalTask" }

// isCompilerError recognises "FAILED: SomeException", which only Hive's compiler writes.
func (t *trace) isCompilerError() bool {
	rest, ok := strings.CutPrefix(t.links[0].text, "FAILED: ")
	return ok && isExceptionType(rest[:span(rest, isName)])
}
