package retry

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/internal/audit"
)

func (r *recovery) giveUp(f *failure, stop *refusal) {
	r.record.Attempts[f.number-1].NoRetry = &audit.NoRetry{Reason: string(stop.reason), Detail: stop.detail}
	r.engine.metrics.NoRetries.WithLabelValues(string(stop.reason)).Inc()
	r.traceNoRetry(stop.reason)
	if stop.reason == clientStopped || r.rules.Observe {
		return
	}
	if f.wanted && stop.reason != optedOut && stop.reason != noPolicy || r.retries > 0 {
		r.remark("attempt %d failed: %s; not retried: %s", f.number, describe(f.facts.Failure), stop.detail)
	}
	if f.decision.Advice != "" {
		r.remark("%s (policy %s)", f.decision.Advice, f.decision.Policy)
	}
}

func (r *recovery) announce(next *rerun) {
	line := fmt.Sprintf("hivegate: attempt %d failed: %s; retrying", next.failure.number, describe(next.failure.facts.Failure))
	d := next.decision
	if d.Wait > 0 {
		line += " in " + d.Wait.Round(100*time.Millisecond).String()
	}
	if len(d.Changed) > 0 {
		line += " with " + d.Changed.Redacted().String()
	}
	if d.Retry {
		line += " (policy " + d.Policy + ")"
	} else {
		line += " " + next.why
	}
	r.hive.Note(line)
	r.engine.log.Info("retrying", "audit", r.record.ID, "user", r.Session.User, "attempt", next.failure.number+1,
		"class", next.failure.facts.Failure.Class, "policy", d.Policy, "overlay", r.added.Redacted().String())
}

func (r *recovery) sumUp(outcome audit.Outcome) {
	attempts := r.retries + 1
	r.engine.log.Info("retries ended", "audit", r.record.ID, "user", r.Session.User, "attempts", attempts, "outcome", outcome)
	switch outcome {
	case audit.Succeeded:
		r.hive.Note(fmt.Sprintf("hivegate: attempt %d succeeded (audit %s)", len(r.record.Attempts), r.record.ID))
	default:
		r.remark("%d attempts were made, the first failing with %s (audit %s)", attempts, cmp.Or(r.record.Class(), serverLost), r.record.ID)
	}
}

func (r *recovery) remark(format string, args ...any) {
	line := "hivegate: " + fmt.Sprintf(format, args...)
	r.remarks = append(r.remarks, line)
	r.hive.Note(line)
}

// describe names a failure for the client's log.
func describe(d classifier.Diagnosis) string {
	var text strings.Builder
	text.WriteString(string(d.Class))
	if d.Vertex != "" {
		text.WriteString(" in " + d.Vertex)
	}
	return text.String()
}
