// Package retry runs the attempt loop: it diagnoses a failure, proves a rerun safe, asks the policies what to
// change, and records every step. It sees HiveServer2 only through [Hive].
//
// [Engine.Begin] starts each statement. [Statement.End] finishes one whose first attempt did not fail, and
// [Statement.Recover] takes over one whose first attempt did.
package retry

import (
	"log/slog"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/internal/telemetry"
	"github.com/hivegate/hivegate/internal/yarn"
	"github.com/hivegate/hivegate/policy"
)

// Rules are what a reload replaces. A statement keeps the ones that it began with.
type Rules struct {
	Policies   *policy.Set
	Classifier *classifier.Classifier
	// YARN, if set, is asked for the cause of a failure that Hive does not name.
	YARN *yarn.Client

	// Observe records what would have been done, and changes no request.
	Observe bool
	Limits  Limits
	// FixTTL is how long a rescue is remembered; zero turns that off. MaxFixes bounds their number.
	FixTTL   time.Duration
	MaxFixes int
	// KeepHiveRerun leaves Hive's own rerun on for every first attempt.
	KeepHiveRerun bool
	// AuditLiterals and AuditRowData let statements and diagnoses into the audit unredacted.
	AuditLiterals, AuditRowData bool

	takeover takeoverCache
}

// Limits bound the work that retries add.
type Limits struct {
	// MaxAttempts includes the first.
	MaxAttempts int
	// MaxElapsed is the age at which a statement gets no further attempt. A running one is not stopped.
	MaxElapsed time.Duration
	// At most BudgetPercent of the running statements may be retrying, or BudgetMinimum if that is more.
	BudgetPercent, BudgetMinimum int
	// MaxPerUser bounds the statements that one user has retrying.
	MaxPerUser int
}

// DefaultLimits are safe for a shared cluster.
func DefaultLimits() Limits {
	return Limits{MaxAttempts: 5, MaxElapsed: 6 * time.Hour, BudgetPercent: 20, BudgetMinimum: 3, MaxPerUser: 10}
}

// An Engine holds what all statements share.
type Engine struct {
	rules    atomic.Pointer[Rules]
	journal  *audit.Journal
	tracer   trace.Tracer // Nil when tracing is off.
	metrics  *telemetry.Metrics
	log      *slog.Logger
	observer Observer

	budget  budget
	breaker breaker
	fixes   fixes
	lessons lessons
}

// NewEngine starts an engine with its audit at the location. It works even if the audit does not.
func NewEngine(rules *Rules, location string, tracer trace.Tracer, metrics *telemetry.Metrics, log *slog.Logger) *Engine {
	e := &Engine{tracer: tracer, metrics: metrics, log: log}
	e.journal = audit.StartJournal(location, log, e.fixes.replaceAll)
	e.SetRules(rules)
	metrics.NoRetries.WithLabelValues(string(gatewayBudget)) // An alert on its increase needs a zero to start from.
	metrics.Watch("audit_writable", "1 while the audit can be written, which retries need.", func() float64 {
		if e.AuditErr() != nil {
			return 0
		}
		return 1
	})
	metrics.Watch("fixes", "Remembered fixes.", func() float64 { return float64(e.fixes.count()) })
	return e
}

// SetRules applies to statements that begin from now on.
func (e *Engine) SetRules(rules *Rules) {
	e.rules.Store(rules)
	for _, id := range e.fixes.removeIf(func(fix *audit.Fix) bool { return outdated(fix, rules.Policies) }) {
		e.journal.DeleteFix(id)
	}
}

// AuditErr says why nothing can be retried for want of a record, or nil.
func (e *Engine) AuditErr() error { return e.journal.Err() }

// Close releases the audit, once no statement is left.
func (e *Engine) Close() { e.journal.Close() }
