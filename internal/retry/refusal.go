package retry

import (
	"context"
	"fmt"

	"github.com/hivegate/hivegate/internal/session"
)

// A reason is why a failure was final. The set is closed, since it labels a metric.
type reason string

const (
	noPolicy       reason = "no_policy"
	policyResting  reason = "policy_resting"
	observing      reason = "observe_mode"
	optedOut       reason = "opted_out"
	intended       reason = "intended"
	statementKind  reason = "statement_kind"
	mayHaveWritten reason = "may_have_written"
	unsafePlan     reason = "unsafe_plan"
	noEvidence     reason = "no_evidence"
	sessionChanged reason = "session_changed"
	sessionBusy    reason = "session_busy"
	sessionLost    reason = "session_lost"
	resultsBegun   reason = "results_begun"
	attemptLimit   reason = "attempt_limit"
	timeLimit      reason = "time_limit"
	gatewayBudget  reason = "gateway_budget"
	userBudget     reason = "user_budget"
	auditDown      reason = "audit_unwritable"
	keysRefused    reason = "keys_refused"
	serverRefused  reason = "server_refused"
	clientStopped  reason = "client_stopped"
)

// A refusal is a reason, with words for the user. They never quote Hive, whose messages can hold row data.
type refusal struct {
	reason reason
	detail string
}

func refuse(why reason, format string, args ...any) *refusal {
	return &refusal{reason: why, detail: fmt.Sprintf(format, args...)}
}

func refuseStopped(ctx context.Context) *refusal {
	return refuse(clientStopped, "%s", context.Cause(ctx))
}

func refuseOptedOut() *refusal { return refuse(optedOut, "the session set %s=false", session.OptOut) }

func refuseChanged() *refusal { return refuse(sessionChanged, "%s", session.ErrChanged) }
