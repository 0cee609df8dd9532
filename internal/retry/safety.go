package retry

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/internal/statement"
	"github.com/hivegate/hivegate/overlay"
)

// The rules in this file prove that a rerun cannot apply anything twice or mean something else.
// No policy and no setting overrides them, and missing evidence means no.

// harmlessTasks are the types in taskStatus that make nothing visible. Any other may have.
var harmlessTasks = []string{"MAPRED", "MAPREDLOCAL", "CONDITIONAL", "DEPENDENCY_COLLECTION", "FETCH"}

type task struct {
	Type        string `json:"taskType"`
	ReturnValue int    `json:"returnValue"`
}

// screen applies the rules that need no side query.
func (r *recovery) screen(f *failure) *refusal {
	switch class := f.facts.Failure.Class; {
	case r.optedOut():
		return refuseOptedOut()
	case class == classifier.KilledByUser || class == classifier.QueryTimeout:
		return refuse(intended, "someone meant to stop the statement")
	case r.Kind != statement.Read && r.Kind != statement.Write:
		return refuse(statementKind, "only queries and writes are rerun, and this statement is of the kind %q", r.Kind)
	case r.Session.ChangedSince(r.Mark):
		return refuseChanged()
	case r.rules.Observe && f.Unwatched:
		return nil // Nothing will run, and the administrator wants to see the decision.
	case f.Unwatched:
		return refuse(noEvidence, "it ran where the gateway cannot see how far it got")
	case r.lostWriteConflict(f):
		return nil // Judged with the plan.
	default:
		return r.publishedNothing(f)
	}
}

func (r *recovery) publishedNothing(f *failure) *refusal {
	write := r.Kind == statement.Write
	tasks, known := f.tasks()
	if !known && (write || f.Tasks != "") {
		return refuse(noEvidence, "HiveServer2 did not show which of its tasks had started")
	}
	for _, t := range tasks {
		if !slices.Contains(harmlessTasks, t.Type) {
			return refuse(mayHaveWritten, "its %.30s task had started, so output may already be in place", t.Type)
		}
	}
	phase := f.facts.Failure.Phase
	if write && phase == classifier.PhasePublish {
		return refuse(mayHaveWritten, "it failed while or after publishing, so output may already be in place")
	}
	if write && len(tasks) == 0 && phase == classifier.PhaseRun {
		return refuse(noEvidence, "it failed while running, yet HiveServer2 showed no task")
	}
	return nil
}

// tasks reads taskStatus. An asynchronous submission that returned no handle has not run any.
func (f *failure) tasks() (tasks []task, known bool) {
	if !f.Accepted {
		return nil, true
	}
	err := json.Unmarshal([]byte(f.Tasks), &tasks)
	return tasks, err == nil && tasks != nil
}

// prove applies the rules that need the plan, or the overlay of the next attempt.
func (r *recovery) prove(f *failure, next *rerun) *refusal {
	if key := r.substitutedKey(next); key != "" {
		return refuse(unsafePlan, "its text reads the setting %s, which the retry would change", key)
	}
	if r.Kind == statement.Read {
		// Hive would have rerun it, script and all.
		if f.plan != nil && f.plan.RunsScript() && !next.owed {
			return refuse(unsafePlan, "it runs a script, which may write anywhere")
		}
		return nil
	}
	if f.plan == nil {
		return refuse(noEvidence, "only its plan can show that a rerun is safe, and that could not be read: %v", f.planErr)
	}
	if err := f.plan.Rerunnable(majorVersion(f.facts.HiveVersion)); err != nil {
		return refuse(unsafePlan, "%s", err)
	}
	if r.lostWriteConflict(f) && (!next.decision.RerunWriteConflict || !rolledBack(f)) {
		return refuse(mayHaveWritten, "a write conflict is rerun only with a policy's consent, and if Hive rolled back its single target")
	}
	return nil
}

func (r *recovery) lostWriteConflict(f *failure) bool {
	return r.Kind == statement.Write && f.facts.Failure.Class == classifier.WriteConflict
}

// rolledBack tells whether a write conflict left nothing behind. An ACID write commits after all its tasks, so
// none may have failed; an Iceberg write commits in its move, so that must be what failed.
func rolledBack(f *failure) bool {
	targets := f.plan.Targets()
	tasks, known := f.tasks()
	if len(targets) != 1 || targets[0].Created || !known {
		return false
	}
	if targets[0].Transactional {
		return !slices.ContainsFunc(tasks, func(t task) bool { return t.ReturnValue != 0 })
	}
	publishing := slices.DeleteFunc(tasks, func(t task) bool { return slices.Contains(harmlessTasks, t.Type) })
	return targets[0].StorageHandler != "" && len(publishing) == 1 && publishing[0].Type == "MOVE" && publishing[0].ReturnValue != 0
}

// substitutedKey finds a key of the next overlay that `${…}` could put into the text.
func (r *recovery) substitutedKey(next *rerun) string {
	wanted, optional := r.nextOverlay(next)
	return r.mentions(wanted.Merge(optional))
}

func (s *Statement) mentions(settings overlay.Settings) string {
	for key := range settings {
		if s.Substitutes && strings.Contains(s.Text, key+"}") {
			return key
		}
	}
	return ""
}

func majorVersion(version string) int {
	digits, _, _ := strings.Cut(version, ".")
	major, _ := strconv.Atoi(digits)
	return major
}
