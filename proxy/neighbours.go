package proxy

import (
	"context"
	"slices"

	"github.com/hivegate/hivegate/internal/hs2"
)

// neighbours are the session's other statements that HiveServer2 may be running.
func (a *attempts) neighbours() []*operation {
	return slices.DeleteFunc(a.client.server.registry.operationsOf(a.op.session), func(op *operation) bool {
		view := op.view()
		return op == a.op || op.light || view.phase == ended || view.seenToEnd || view.phase == recovering && !view.serving
	})
}

func (a *attempts) Alone() bool { return len(a.neighbours()) == 0 }

// AwaitOthers polls first attempts itself, since their client may be waiting for this statement.
func (a *attempts) AwaitOthers(ctx context.Context) {
	for pace := newPacer(); ctx.Err() == nil && !a.Alone(); pace.wait() {
		for _, op := range a.neighbours() {
			if view := op.view(); view.phase == relaying && (view.place != a.place || a.hasEnded(ctx, view.handle)) {
				op.update(func() { op.seenToEnd = op.phase == relaying })
			}
		}
	}
}

// hasEnded counts a lost server as an end. The attempt that follows will meet that loss itself.
func (a *attempts) hasEnded(ctx context.Context, operation hs2.Handle) bool {
	status, err := hs2.Ask(ctx, a.server(), operation.Call(hs2.GetOperationStatus))
	return ctx.Err() == nil && (err != nil || hs2.Ended(status.State()))
}
