package proxy

import (
	"errors"
	"slices"
	"time"

	"github.com/beltran/gohive/hiveserver"

	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/internal/hs2"
	"github.com/hivegate/hivegate/internal/retry"
	"github.com/hivegate/hivegate/internal/statement"
	"github.com/hivegate/hivegate/overlay"
)

// maxTimeoutSeconds keeps a client's "never" from overflowing a Duration.
const maxTimeoutSeconds = 1 << 31

func (c *connection) execute(call hs2.Message, s *clientSession) (hs2.Message, error) {
	request := call.Body()
	clientOverlay, ok := request.Map(hs2.FieldConfOverlay)
	if !ok {
		return nil, &hs2.StatusError{Message: "hivegate: bad ExecuteStatement: its confOverlay is not a map of strings"}
	}
	parsed := s.Parse(request.Text(hs2.FieldStatement))
	op := &operation{session: s, call: call, light: parsed.Kind == statement.Command || parsed.Kind == statement.DDL && !parsed.ChangesSession}
	op.place = s.place.Load()
	c.server.registry.addOperation(op) // First, so that no retry in the session takes itself to be alone.
	mark, output, err := s.Begin(c.server.ctx, parsed)
	if err != nil {
		c.server.registry.removeOperation(op)
		return nil, err
	}
	c.stopKilled(s, parsed)

	op.update(func() { op.output, op.place = output, s.place.Load() })
	hive := c.newAttempts(op, parsed.Text, clientOverlay)
	op.statement = c.server.Engine.Begin(c.server.ctx, retry.Request{
		Statement: parsed, Session: s.Session, Mark: mark, Client: c.address, Overlay: clientOverlay,
		Timeout: time.Duration(min(max(request.Int64(hs2.FieldQueryTimeout), 0), maxTimeoutSeconds)) * time.Second,
	}, hive)
	hive.closeLink()

	reply, err := c.runFirst(op, hive, request.Bool(hs2.FieldRunAsync))
	handle := hs2.Handle(nil)
	if reply != nil {
		handle = reply.Body().Operation()
	}
	if output != nil && !handle.HasResultSet() {
		s.OutputRead(output)
	}
	if handle == nil {
		if !errors.Is(err, errHungUp) {
			s.OutputDeleted()
		}
		c.abandonUnanswered(op)
	} else if op.update(func() { op.handedOut = true }); !c.server.registry.addRoute(s, handle, route{op: op}) {
		op.stop(retry.ErrClosed)
		op.endUnseen()
	}
	return reply, err
}

// abandonUnanswered disposes of an operation whose handle the client will never have.
func (c *connection) abandonUnanswered(op *operation) {
	op.end(audit.Unknown, "")
	stopAll([]*operation{op}, retry.ErrDisconnected)
	c.release(op)
}

// runFirst sends the first attempt, and returns the reply to the client's ExecuteStatement.
func (c *connection) runFirst(op *operation, hive *attempts, clientAsync bool) (reply hs2.Message, err error) {
	st, at := op.statement, op.place
	// What only shows or sets something can be sent again without a word.
	repeatable := st.Effect() == statement.Replayable || !st.ChangesSession && (st.Kind == statement.DDL || st.Kind == statement.Command)
	if upstream := c.upstream.Current(at.server()); upstream != nil && !repeatable && st.Kind != statement.Read {
		upstream.Verify()
	}
	// A synchronous failure leaves no handle, and so no evidence of how far it got.
	async := clientAsync || st.Watched()
	st.SubmitFirst(hive, func(added overlay.Settings) bool {
		reply, at, err = c.sendInSession(op.session, hive.callWith(added, async && !clientAsync, 0), repeatable)
		refusal := statusErrorOf(reply)
		return refusal != nil && refusal.OverlayRefused()
	})
	if refusal := statusErrorOf(reply); refusal != nil && refusal.PoolFull() && !clientAsync {
		async = false
		st.RunUnwatched(hive)
		reply, at, err = c.sendInSession(op.session, op.call, repeatable)
	}
	op.update(func() { op.place = at })

	switch refusal := statusErrorOf(reply); {
	case errors.Is(err, hs2.ErrNotSent):
		op.end(audit.Failed, "")
		return nil, err
	case err != nil:
		c.recoverLost(op, err)
		return c.awaitRecovery(op, clientAsync, nil)
	case refusal != nil:
		result := failureOf(refusal)
		result.Unwatched = !async
		c.recover(op, failedStatus(refusal), result)
		return c.awaitRecovery(op, clientAsync, reply)
	case reply.Body().Operation() == nil:
		return reply, nil
	}
	op.update(func() {
		op.phase = relaying
		op.accept(reply.Body().Operation(), at)
	})
	if !async || st.Kind == statement.Command {
		op.end(audit.Succeeded, "")
	} else if !clientAsync {
		return c.awaitFirst(op, reply)
	}
	return reply, nil
}

// awaitFirst polls on behalf of a synchronous client. Like HiveServer2, it sees the attempt through even if
// the client has left.
func (c *connection) awaitFirst(op *operation, reply hs2.Message) (hs2.Message, error) {
	poll := reply.Body().Operation().Call(hs2.GetOperationStatus)
	for pace := newPacer(); ; pace.wait() {
		status, err := c.pollFirst(op, poll)
		if op.view().recovered() {
			return c.awaitRecovery(op, false, reply)
		}
		if err == nil {
			err = status.Err()
		}
		if err != nil {
			return nil, outcomeUnknown(err)
		}
		if hs2.Ended(status.Body().State()) {
			return withResultSetFlag(reply, status.Body()), nil
		}
	}
}

// awaitRecovery holds ExecuteStatement until there is a handle for an asynchronous client, or an outcome.
func (c *connection) awaitRecovery(op *operation, clientAsync bool, first hs2.Message) (hs2.Message, error) {
	view := op.view()
	for ; view.phase != ended && (!clientAsync || view.handle == nil); view = op.view() {
		if err := c.wait(view.changed, nil); err != nil {
			return nil, err
		}
	}
	accepted := op.call.Reply(hs2.Success().With(hs2.StructField(hs2.FieldNewOperation, hs2.Struct(view.handle))))
	if clientAsync && view.handle != nil {
		return accepted, nil
	}
	if view.status.State() == hiveserver.TOperationState_FINISHED_STATE {
		return withResultSetFlag(accepted, view.status), nil
	}
	failure := errorOf(view.status)
	if original := statusErrorOf(first); original != nil && len(view.queryIDs) == 0 && sameFailure(original, failure) {
		status := first.Body().Struct(hs2.FieldStatus) // With Hive 3's stack trace.
		return first.With(hs2.StructField(hs2.FieldStatus, status.With(hs2.StringField(hs2.FieldStatusMessage, failure.Message)))), nil
	}
	return nil, failure
}

// withResultSetFlag corrects a handle that was issued before its statement had compiled.
func withResultSetFlag(reply hs2.Message, status hs2.Struct) hs2.Message {
	handle := reply.Body().Operation()
	if handle.HasResultSet() || !status.Bool(hs2.FieldHasResultSet) {
		return reply
	}
	return reply.With(hs2.StructField(hs2.FieldNewOperation, hs2.Struct(handle).With(hs2.BoolField(hs2.FieldHandleHasResultSet, true))))
}

// stopKilled makes a user's KILL QUERY reach a statement by the id of an attempt that HiveServer2 no longer has.
func (c *connection) stopKilled(killer *clientSession, parsed statement.Statement) {
	if parsed.Verb != "KILL" {
		return
	}
	killed := parsed.KilledQueries()
	for _, op := range c.server.registry.allOperations() {
		if op.session.User == killer.User && slices.ContainsFunc(op.view().queryIDs, func(id string) bool { return slices.Contains(killed, id) }) {
			op.stop(retry.ErrCanceled)
		}
	}
}
