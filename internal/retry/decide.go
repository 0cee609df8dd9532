package retry

import (
	"cmp"
	"context"
	"time"

	"github.com/hivegate/hivegate/overlay"
)

// The explanations of a plain run.
const (
	afterFix   = "without the remembered fix"
	afterLoss  = "on a new connection"
	owedToHive = "as Hive itself would have"
)

// decide picks the next attempt, if there is to be one and it is safe.
func (r *recovery) decide(ctx context.Context, f *failure) (*rerun, *refusal) {
	next := r.choose(f)
	f.wanted = f.wanted || next != nil
	switch {
	case f.stop != nil && (f.wanted || f.stop.reason == intended):
		return nil, f.stop
	case next == nil && r.restedOut(f):
		return nil, refuse(policyResting, "the policy for it is resting, because its recent retries all failed")
	case next == nil:
		return nil, refuse(noPolicy, "%s", cmp.Or(f.decision.ForAudit().Reason, "no policy retries this failure"))
	case ctx.Err() != nil:
		return nil, refuseStopped(ctx)
	}
	if stop := cmp.Or(r.prove(f, next), r.withinLimits(next)); stop != nil {
		return nil, stop
	}
	r.noteProof(f)
	if r.rules.Observe {
		return nil, refuse(observing, "the gateway only observes; policy %s would have retried", next.decision.Policy)
	}
	return next, nil
}

func (r *recovery) choose(f *failure) *rerun {
	if r.fix != nil {
		r.dropFix()
		return &rerun{failure: f, why: afterFix, owed: true}
	}
	owed := r.owesRerun && r.hiveWouldRerun(f)
	switch {
	case owed && (!f.decision.Retry || len(r.inherited(f)) > 0):
		return &rerun{failure: f, why: owedToHive, owed: true}
	case f.decision.Retry:
		return &rerun{failure: f, decision: f.decision, owed: owed}
	default:
		return nil
	}
}

func (r *recovery) restedOut(f *failure) bool {
	facts := f.facts
	facts.Resting = nil
	return len(f.facts.Resting) > 0 && r.rules.Policies.Decide(facts).Retry
}

// nextOverlay returns the keys that the attempt is made for, and others that it can do without.
func (r *recovery) nextOverlay(next *rerun) (wanted, optional overlay.Settings) {
	if next.why == afterLoss {
		return r.remedies, r.added.Merge(nil)
	}
	wanted, optional = next.decision.Overlay, r.inherited(next.failure)
	if queue := r.chosen[overlay.TezQueue]; queue != "" && r.settings[overlay.TezQueue] != queue {
		optional[overlay.TezQueue] = queue // Hive forgets it once an application master has started.
	}
	// With its own rerun off, Hive's loop does not multiply the gateway's.
	hivesTurn := next.why == owedToHive || next.why == afterFix && !r.owesRerun
	if !hivesTurn && r.engine.lessons.admitsRerunKey(r.Session.Cluster) {
		optional[overlay.RerunCount] = "0"
	}
	return wanted, optional
}

func (r *recovery) withinLimits(next *rerun) *refusal {
	limits := r.rules.Limits
	if len(r.record.Attempts) >= limits.MaxAttempts {
		return refuse(attemptLimit, "it has had the %d attempts that a statement may have", limits.MaxAttempts)
	}
	if !next.owed && time.Since(r.started)+next.decision.Wait > limits.MaxElapsed {
		return refuse(timeLimit, "no attempt starts later than %s after the first", limits.MaxElapsed)
	}
	_, stop := r.timeLeft(next.decision.Wait)
	return stop
}
