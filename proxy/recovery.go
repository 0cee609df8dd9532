package proxy

import (
	"context"
	"errors"
	"strings"

	"github.com/beltran/gohive/hiveserver"

	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/internal/hs2"
	"github.com/hivegate/hivegate/internal/retry"
	"github.com/hivegate/hivegate/internal/statement"
)

// recover hands a statement whose first attempt has failed to the attempt loop, unless another connection has.
func (c *connection) recover(op *operation, status hs2.Struct, failure retry.Result) {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.phase == submitting || op.phase == relaying {
		c.startLoop(op, status, failure)
	}
}

// recoverLost does the same for one that vanished with its server, even a finished read if none of its rows was read.
func (c *connection) recoverLost(op *operation, cause error) {
	op.mu.Lock()
	defer op.mu.Unlock()
	unread := op.phase == ended && op.rowsLeft && !op.fetched && op.statement.Kind == statement.Read
	if op.phase == submitting || op.phase == relaying || unread {
		lost := retry.Result{Outcome: audit.Unknown, Lost: true, OperationID: op.live.ID()}
		op.live = nil
		c.startLoop(op, failedStatus(outcomeUnknown(cause)), lost)
	}
}

func (c *connection) startLoop(op *operation, status hs2.Struct, failure retry.Result) {
	hive := c.newAttempts(op, op.statement.Text, op.statement.Overlay)
	hive.last, hive.started = status, status.Copy(hs2.FieldOperationStarted)
	op.phase, op.serving, op.status = recovering, false, runningStatus(status).With(hive.started...)
	op.changed, op.done = make(chan struct{}), make(chan struct{})
	if failure.QueryID != "" {
		op.queryIDs = []string{failure.QueryID}
	}
	ctx, stop := context.WithCancelCause(c.server.ctx)
	if op.stopLoop = stop; op.stopCause != nil {
		stop(op.stopCause)
	}
	c.server.work.Go(func() {
		verdict := retry.Verdict{Outcome: failure.Outcome}
		defer func() {
			if panicked := recover(); panicked != nil {
				c.server.survive(panicked)
				op.statement.Abandon()
			}
			hive.conclude(verdict, context.Cause(ctx))
			stop(nil)
		}()
		if failure.Accepted {
			failure.QueryID = hive.confirmQueryID(ctx, failure.QueryID)
		}
		verdict = op.statement.Recover(ctx, hive, failure)
	})
}

// conclude shows the client the outcome, which is on record by now.
func (a *attempts) conclude(verdict retry.Verdict, stopCause error) {
	op := a.op
	status, hivesOwn := a.finalStatus(verdict, stopCause)
	released := false
	op.update(func() {
		op.settle(verdict.Outcome)
		op.status, op.serving, released = status.With(a.started...), hivesOwn && op.live != nil, op.released
		close(op.done)
	})
	if released {
		for _, handle := range op.takeOpenHandles() {
			a.close(handle)
		}
	}
	a.closeLink()
}

// finalStatus also reports whether the status is in the state that HiveServer2 has the last attempt in.
func (a *attempts) finalStatus(verdict retry.Verdict, stopCause error) (status hs2.Struct, hivesOwn bool) {
	status, hivesOwn = a.last, true
	failed := status.State() == hiveserver.TOperationState_ERROR_STATE
	switch {
	case a.outstanding:
		status, hivesOwn = failedStatus(outcomeUnknown(errNotFollowed)), false
	case verdict.Outcome != audit.Canceled:
	// Some clients take CANCELED for success, so it is shown only to one that asked for it.
	case errors.Is(stopCause, retry.ErrCanceled) || errors.Is(stopCause, retry.ErrClosed):
		if failed {
			status, hivesOwn = hs2.Encode(newStatus(hiveserver.TOperationState_CANCELED_STATE)), false
		}
	case stopCause != nil && !failed:
		status, hivesOwn = failedStatus(errorOf(status)), false
	}
	if len(verdict.Remarks) > 0 && status.State() == hiveserver.TOperationState_ERROR_STATE {
		message := strings.Join(append([]string{status.String(hs2.FieldOperationMessage)}, verdict.Remarks...), "\n")
		status = status.With(hs2.StringField(hs2.FieldOperationMessage, message))
	}
	return status, hivesOwn
}
