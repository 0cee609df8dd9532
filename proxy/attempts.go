package proxy

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/internal/backend"
	"github.com/hivegate/hivegate/internal/hs2"
	"github.com/hivegate/hivegate/internal/retry"
	"github.com/hivegate/hivegate/overlay"
)

const (
	// choreTimeout bounds calls that a retry can do without.
	choreTimeout = 10 * time.Second
	// maxLostPolls is how many polls in a row may fail before an attempt's outcome counts as unknown.
	maxLostPolls = 5
)

// attempts is HiveServer2 for one operation's attempt loop, and keeps the operation in step with it.
type attempts struct {
	op      *operation
	client  *connection // The one on which the failure was seen.
	place   *place
	link    *backend.Link   // To the place; nil until needed.
	ctx     context.Context // The gateway's.
	text    string
	overlay overlay.Settings // The client's own.

	// last is the status of the latest attempt that HiveServer2 took, and started is the first one's start.
	last    hs2.Struct
	started []hs2.Field
	// outstanding is set while an attempt has been sent and not seen to end.
	outstanding bool
	// compilesAtOnce says that ExecuteStatement is known to return only after compiling.
	compilesAtOnce bool
	queryID        string
	canceled       bool
}

var errNotFollowed = errors.New("an internal error stopped the gateway from following it")

func (c *connection) newAttempts(op *operation, text string, clientOverlay overlay.Settings) *attempts {
	return &attempts{op: op, client: c, place: op.place, ctx: c.server.ctx, text: text, overlay: clientOverlay}
}

func (a *attempts) server() *backend.Link {
	if a.link == nil {
		a.link = a.client.upstream.Link(a.ctx, a.place.server(), &a.client.server.work)
	}
	return a.link
}

func (a *attempts) closeLink() {
	if a.link != nil {
		a.link.Close()
		a.link = nil
	}
}

func (a *attempts) Reconnect() error {
	err := a.client.reconnect(a.op.session, a.place)
	a.closeLink()
	a.place = a.op.session.place.Load()
	return err
}

// callWith is the client's own call, with only what must differ.
func (a *attempts) callWith(added overlay.Settings, async bool, timeout time.Duration) hs2.Message {
	var fields []hs2.Field
	if len(added) > 0 {
		fields = append(fields, hs2.MapField(hs2.FieldConfOverlay, a.overlay.Merge(added)))
	}
	if async {
		fields = append(fields, hs2.BoolField(hs2.FieldRunAsync, true))
	}
	if timeout > 0 {
		fields = append(fields, hs2.Int64Field(hs2.FieldQueryTimeout, int64((timeout+time.Second-1)/time.Second)))
	}
	if fields == nil {
		return a.op.call
	}
	return a.op.call.With(fields...)
}

func (a *attempts) Note(line string) { a.op.log.note(line, a.op.view().live == nil) }

func (a *attempts) Retire(ctx context.Context) {
	a.Log(ctx)
	a.op.log.nextAttempt()
	var failed hs2.Handle
	a.op.update(func() { failed, a.op.live = a.op.live, nil })
	if failed == nil {
		return
	}
	// Holding the session keeps a new SET from starting just before the close deletes its output.
	if release, err := a.op.session.Hold(ctx, a.op.statement.Mark); err == nil {
		defer release()
	}
	if a.op.session.Unread() == nil {
		a.close(failed)
	} else {
		a.op.update(func() { a.op.unclosed = append(a.op.unclosed, failed) })
	}
}

func (a *attempts) close(attempt hs2.Handle) {
	ctx, cancel := context.WithTimeout(a.ctx, choreTimeout)
	defer cancel()
	_, _ = a.server().Exchange(ctx, attempt.Call(hs2.CloseOperation)) // Failing that, the session's end closes it.
}

func (a *attempts) Submit(ctx context.Context, added overlay.Settings, timeout time.Duration) retry.Result {
	a.outstanding, a.queryID, a.canceled = true, "", false
	response, err := a.send(a.callWith(added, true, timeout))
	if errors.Is(err, hs2.ErrNotSent) && ctx.Err() == nil && a.Reconnect() == nil {
		response, err = a.send(a.callWith(added, true, timeout))
	}
	refusal, answered := errors.AsType[*hs2.StatusError](err)
	switch {
	case errors.Is(err, hs2.ErrNotSent) || answered && (refusal.OverlayRefused() || refusal.PoolFull()):
		a.outstanding = false
		return retry.Result{Outcome: audit.Refused, KeysRefused: answered && refusal.OverlayRefused()}
	case answered:
		a.outstanding, a.last = false, failedStatus(refusal)
		return failureOf(refusal)
	case err != nil:
		return a.lost(err)
	}
	live := response.Operation()
	chore, cancel := context.WithTimeout(a.ctx, choreTimeout)
	defer cancel()
	a.queryID = queryIDOf(chore, a.server(), live)
	a.op.update(func() {
		if a.op.accept(live, a.place); a.queryID != "" {
			a.op.queryIDs = append(slices.Clip(a.op.queryIDs), a.queryID)
		}
	})
	if a.compilesAtOnce || live.HasResultSet() {
		return a.identify(retry.Result{Outcome: audit.Running})
	}
	return a.follow(ctx, func(status hs2.Struct) bool {
		return status.Bool(hs2.FieldHasResultSet) || strings.Contains(status.String(hs2.FieldTaskStatus), "{")
	})
}

func (a *attempts) send(call hs2.Message) (hs2.Struct, error) {
	reply, err := a.place.check(a.server().Exchange(a.ctx, a.place.address(call)))
	if err != nil {
		return nil, err
	}
	return reply.Body(), reply.Err()
}

func (a *attempts) Await(ctx context.Context) retry.Result {
	return a.follow(ctx, func(hs2.Struct) bool { return false })
}

// follow polls the live attempt until it ends or enough says so, and shows the client how it is doing.
func (a *attempts) follow(ctx context.Context, enough func(status hs2.Struct) bool) retry.Result {
	for pace, lostPolls := newPacer(), 0; ; pace.wait() {
		view, stopping := a.op.view(), ctx.Err() != nil
		pollCtx := ctx
		if stopping {
			pollCtx = a.ctx
			a.cancel(view.live)
		}
		// HiveServer2 can hold a poll that asks for progress for 30 s, too long for a shared connection.
		progress := view.wantsProgress && !stopping && !a.server().Sharing()
		reply, err := pollSettled(pollCtx, a.server(), view.live.Call(hs2.GetOperationStatus, hs2.BoolField(hs2.FieldWantsProgress, progress)))
		if err == nil {
			err = reply.Err()
		}
		if err != nil {
			if !stopping && ctx.Err() != nil {
				continue
			}
			if lostPolls++; lostPolls == maxLostPolls || statusErrorOf(reply) != nil || a.ctx.Err() != nil {
				return a.lost(err)
			}
			time.Sleep(time.Duration(lostPolls) * 100 * time.Millisecond)
			continue
		}
		lostPolls = 0
		status := reply.Body()
		over := hs2.Ended(status.State())
		a.op.update(func() { a.op.status, a.op.serving = runningStatus(status).With(a.started...), !over })
		if over {
			a.last, a.outstanding = status, false
		}
		if over || enough(status) {
			return a.identify(resultOf(view.live, status))
		}
	}
}

func (a *attempts) cancel(attempt hs2.Handle) {
	if !a.canceled {
		_, err := hs2.Ask(a.ctx, a.server(), attempt.Call(hs2.CancelOperation))
		a.canceled = err == nil
	}
}

func (a *attempts) lost(cause error) retry.Result {
	result := a.identify(retry.Result{Outcome: audit.Unknown, Lost: true})
	a.outstanding, a.last = false, failedStatus(outcomeUnknown(cause))
	a.op.update(func() {
		if a.op.live != nil { // It may yet be there.
			a.op.unclosed = append(a.op.unclosed, a.op.live)
		}
		a.op.live, a.op.serving = nil, false
	})
	return result
}

func (a *attempts) identify(result retry.Result) retry.Result {
	result.QueryID, result.OperationID = a.queryID, a.op.view().live.ID()
	return result
}
