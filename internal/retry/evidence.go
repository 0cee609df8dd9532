package retry

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/internal/hs2"
	"github.com/hivegate/hivegate/internal/statement"
	"github.com/hivegate/hivegate/internal/yarn"
	"github.com/hivegate/hivegate/overlay"
	"github.com/hivegate/hivegate/policy"
)

const (
	// outputPatience is how long a retry waits for the client to read the output of a SET.
	outputPatience  = 10 * time.Second
	settingsTimeout = 10 * time.Second
	// A read can do without its plan; a write cannot.
	readPlanTimeout  = 30 * time.Second
	writePlanTimeout = 5 * time.Minute
)

var errPlanUnread = errors.New("the session was busy")

// A failure is what is known about one failed attempt.
type failure struct {
	Result
	number int
	seen   time.Time
	facts  policy.Facts
	// wanted says that a rerun was on the table, so the user should hear why there was none.
	wanted   bool
	decision policy.Decision

	// stop is set if the failure or the statement already rules a rerun out.
	stop     *refusal
	plan     *statement.Plan
	planJSON string
	planErr  error
}

// examine diagnoses a failure, and asks the session for more only if that could lead to a retry.
func (r *recovery) examine(ctx context.Context, result Result) *failure {
	f := &failure{Result: result, number: len(r.record.Attempts), seen: time.Now(), facts: r.baseFacts(), planErr: errPlanUnread}
	f.facts.Failure = r.diagnose(ctx, result)
	f.facts.Attempt, f.facts.Earlier, f.facts.Overlay = f.number, slices.Clone(r.earlier), r.added
	f.facts.Elapsed = time.Since(r.started)
	f.wanted = r.fix != nil || r.rules.Policies.Wants(f.facts)
	if f.Accepted && f.facts.Failure.Phase != classifier.PhaseCompile {
		r.sight(ctx)
	}
	f.stop = r.screen(f)
	if f.stop == nil && (f.wanted || f.facts.Failure.HeapExhausted() || r.owesRerun && f.Accepted) {
		f.stop = r.gather(ctx, f)
	}
	f.facts.Resting = r.engine.breaker.resting(r.Session.User, r.rules.Policies, time.Now())
	f.decision = r.rules.Policies.Decide(f.facts)
	f.wanted = f.wanted || f.decision.Retry
	for _, problem := range f.decision.ForAudit().Problems {
		r.engine.log.Warn("a policy was passed over", "audit", r.record.ID, "problem", problem)
	}
	r.recordFailure(f)
	r.sightPlan(f.planJSON)
	return f
}

func (r *recovery) diagnose(ctx context.Context, result Result) classifier.Diagnosis {
	diagnosis := r.rules.Classifier.Classify(result.Message)
	hasGCLog := diagnosis.HeapExhausted() && r.rules.YARN != nil && yarn.LogsGC(r.settings.Merge(r.chosen).Merge(r.added)["hive.tez.java.opts"])
	if !result.Accepted || !diagnosis.Open() && !hasGCLog {
		return diagnosis
	}
	diagnosis, err := r.rules.YARN.Investigate(ctx, r.rules.Classifier, diagnosis, result.QueryID, r.hive.Log(ctx))
	if err != nil {
		r.engine.log.Warn("YARN's logs could not be read", "audit", r.record.ID, "error", err)
	}
	return diagnosis
}

// gather runs the side queries. Their failing is no refusal in itself: what needs them says so later.
func (r *recovery) gather(ctx context.Context, f *failure) *refusal {
	r.Session.AwaitOutputRead(ctx, outputPatience)
	if stop := r.ask(ctx, f, r.hold, r.readSettings); stop != nil {
		return stop
	}
	retryInSight := (f.wanted || r.hiveWouldRerun(f)) && !r.rules.Observe
	if retryInSight || (f.wanted || f.facts.Failure.HeapExhausted()) && r.hive.Alone() {
		return r.ask(ctx, f, r.holdAlone, r.readPlan)
	}
	return nil
}

// ask runs a side query while the session is held, and within the query timeout.
func (r *recovery) ask(ctx context.Context, f *failure, hold func(context.Context) (func(), *refusal), query func(context.Context, *failure)) *refusal {
	release, stop := hold(ctx)
	if stop != nil {
		return stop
	}
	defer release()
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, r.started.Add(r.Timeout))
		defer cancel()
	}
	query(ctx, f)
	return nil
}

func (r *recovery) readSettings(ctx context.Context, f *failure) {
	ctx, cancel := context.WithTimeout(ctx, settingsTimeout)
	defer cancel()
	if r.settings == nil {
		if r.settings, _ = r.hive.Settings(ctx); r.settings != nil {
			r.engine.lessons.sawSettings(r.Session.Cluster, r.settings, r.chosen)
		}
	}
	f.facts.HiveVersion = r.hive.Version(ctx)
	if r.settings != nil {
		f.facts.Settings = r.settings.Merge(r.Overlay).Merge(r.added)
		f.facts.Queue = cmp.Or(f.facts.Queue, f.facts.Settings[overlay.TezQueue])
	}
}

func (r *recovery) readPlan(ctx context.Context, f *failure) {
	// Text that does not parse alone might parse, and then execute, after EXPLAIN.
	if !r.Explainable || f.facts.Failure.Class == classifier.SyntaxError {
		f.planErr = errors.New("it cannot be explained without running it")
		return
	}
	write, timeout := r.Kind == statement.Write, readPlanTimeout
	if write {
		timeout = writePlanTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	text, err := r.hive.Plan(ctx, write, withoutRerunCount(r.added))
	if _, failed := errors.AsType[*hs2.StatusError](err); failed {
		err = errors.New("EXPLAIN failed") // Hive's words can quote the statement's literals.
	}
	if err == nil {
		f.plan, err = statement.ParsePlan(text)
	}
	if f.planErr = err; err != nil {
		f.plan = nil
		return
	}
	f.planJSON = text
	r.record.TablesRead, r.record.TablesWritten = f.plan.Tables()
	f.facts.Tables = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.record.TablesRead, r.record.TablesWritten))))
	if vertex, ok := f.plan.Vertex(f.facts.Failure.Vertex); ok && f.facts.Failure.HeapExhausted() {
		f.facts.Failure = f.facts.Failure.WithPlan(classifier.Vertex(vertex))
	}
}
