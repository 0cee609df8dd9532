package retry

import (
	"context"
	"errors"
	"time"

	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/overlay"
	"github.com/hivegate/hivegate/policy"
)

// A recovery is the state of the attempt loop.
type recovery struct {
	*Statement
	hive Hive

	// settings are the session's, which cannot change while the loop goes on. They are nil until known.
	settings overlay.Settings
	// remedies are what policies, or a fix, have put into the latest attempt.
	remedies overlay.Settings
	earlier  []policy.EarlierAttempt
	steps    []audit.FixStep
	remarks  []string
	// retries counts the further attempts that HiveServer2 took.
	retries int
}

// A rerun is a next attempt that has been found safe and wanted.
type rerun struct {
	failure *failure
	// decision is zero for a plain run.
	decision policy.Decision
	// why explains a plain run.
	why string
	// owed exempts it from budgets, because the gateway itself took a chance away from the statement.
	owed bool
}

// Recover takes over after the first attempt has failed, and returns when the statement has ended and that
// is on record. Ending ctx stops it; the cause is recorded.
func (s *Statement) Recover(ctx context.Context, hive Hive, first Result) Verdict {
	r := &recovery{Statement: s, hive: hive, remedies: withoutRerunCount(s.added)}
	s.resume()
	s.openRecord()
	s.endAttempt(first)
	outcome := r.run(ctx, first)
	if outcome == audit.Succeeded {
		r.sight(ctx)
	}
	r.learn(outcome)
	if r.retries > 0 {
		r.sumUp(outcome)
	}
	if outcome == audit.Succeeded {
		s.finish(audit.Rescued)
	} else {
		s.finish(outcome)
	}
	return Verdict{Outcome: outcome, Remarks: r.remarks}
}

func (r *recovery) run(ctx context.Context, result Result) audit.Outcome {
	for result.Outcome == audit.Failed || result.Lost {
		failure, next, stop := r.consider(ctx, result)
		ended := result.Outcome
		if stop == nil {
			result, stop = r.retry(ctx, next)
		}
		if stop != nil && stop.reason == keysRefused && next.owed && next.decision.Retry {
			result, stop = r.retry(ctx, &rerun{failure: failure, why: owedToHive, owed: true})
		}
		if stop == nil {
			continue
		}
		if r.giveUp(failure, stop); stop.reason == clientStopped && ended == audit.Failed {
			return audit.Canceled
		}
		return ended
	}
	return result.Outcome
}

func (r *recovery) consider(ctx context.Context, result Result) (*failure, *rerun, *refusal) {
	if result.Lost {
		return r.failOver(ctx)
	}
	failure := r.examine(ctx, result)
	next, stop := r.decide(ctx, failure)
	return failure, next, stop
}

// retry makes one more attempt. It returns a refusal only if nothing ran.
func (r *recovery) retry(ctx context.Context, next *rerun) (Result, *refusal) {
	leave, stop := r.engine.budget.admit(r.Session.User, r.rules.Limits, next.owed)
	if stop != nil {
		return Result{}, stop
	}
	defer leave()
	r.engine.metrics.Retrying.Inc()
	defer r.engine.metrics.Retrying.Dec()

	wanted, optional := r.nextOverlay(next)
	r.added = optional.Merge(wanted)
	if err := r.recordRetry(next); err != nil {
		r.unrecordRetry()
		return Result{}, refuse(auditDown, "the gateway's audit cannot be written")
	}
	r.announce(next)
	r.hive.Retire(ctx)
	result, stop := r.submit(ctx, next, wanted)
	if stop != nil {
		r.unrecordRetry()
		return Result{}, stop
	}
	if result.Outcome == audit.Running {
		r.recordIDs(result)
		result = r.hive.Await(ctx)
	}
	r.endAttempt(result)
	r.engine.metrics.Retries.WithLabelValues(next.decision.Policy, string(result.Outcome)).Inc()
	switch {
	case result.KeysRefused:
		return Result{}, refuse(keysRefused, "HiveServer2 does not let clients set one of %s", wanted.Redacted())
	case result.Outcome == audit.Refused:
		return Result{}, refuse(serverRefused, "HiveServer2 could not take another attempt")
	}
	r.advance(next)
	return result, nil
}

// submit waits as long as the policy asked, then sends the attempt while the session is held as it was.
func (r *recovery) submit(ctx context.Context, next *rerun, wanted overlay.Settings) (Result, *refusal) {
	select {
	case <-time.After(next.decision.Wait):
	case <-ctx.Done():
	}
	release, stop := r.holdAlone(ctx)
	if stop != nil {
		return Result{}, stop
	}
	defer release()
	timeout, stop := r.timeLeft(0)
	if stop != nil {
		return Result{}, stop
	}
	r.engine.metrics.RetryDelay.Observe((time.Since(next.failure.seen) - next.decision.Wait).Seconds())
	r.startAttempt()
	result := r.hive.Submit(ctx, r.added, timeout)
	if result.KeysRefused && len(r.added) > len(wanted) && ctx.Err() == nil {
		onlyRerunCount := len(withoutRerunCount(r.added)) == len(wanted)
		r.added = wanted
		r.latest().Overlay = wanted.Redacted()
		if result = r.hive.Submit(ctx, wanted, timeout); !result.KeysRefused && onlyRerunCount {
			r.engine.lessons.rerunKeyRefused(r.Session.Cluster)
		}
	}
	return result, nil
}

// advance notes that HiveServer2 has taken the rerun.
func (r *recovery) advance(next *rerun) {
	if r.retries++; next.why == afterLoss {
		return
	}
	facts := next.failure.facts
	r.remedies = withoutRerunCount(next.decision.Overlay)
	r.earlier = append(r.earlier, facts.AsEarlier(next.decision))
	if next.decision.Retry {
		r.steps = append(r.steps, audit.FixStep{Policy: next.decision.Policy, Revision: next.decision.Revision, Facts: facts})
	}
	// A plain run after a fix starts afresh, so Hive's rerun is still owed if it is still turned off.
	r.owesRerun = r.owesRerun && next.why == afterFix && r.added[overlay.RerunCount] == "0"
}

// learn lets the outcome bear on later statements.
func (r *recovery) learn(outcome audit.Outcome) {
	if outcome == audit.Succeeded {
		r.rememberFix()
	}
	if outcome == audit.Succeeded || outcome == audit.Failed {
		r.engine.breaker.report(r.Session.User, r.earlier, outcome == audit.Succeeded, time.Now())
	}
}

// ErrCanceled, ErrClosed and ErrDisconnected are the causes with which a caller ends Recover's context.
var (
	ErrCanceled     = errors.New("the client canceled the statement")
	ErrClosed       = errors.New("the client closed the statement or its session")
	ErrDisconnected = errors.New("the client's connection ended")
)
