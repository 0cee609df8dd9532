package retry

import (
	"context"
	"time"
)

// othersPatience is how long a retry waits for the session's other statements.
const othersPatience = 10 * time.Minute

// hold keeps the session unchanged until release, unless it has changed already or the client has gone.
func (r *recovery) hold(ctx context.Context) (release func(), stop *refusal) {
	release, err := r.Session.Hold(ctx, r.Mark)
	if ctx.Err() != nil {
		if err == nil {
			release()
		}
		return nil, refuseStopped(ctx)
	}
	if err != nil {
		return nil, refuseChanged()
	}
	return release, nil
}

// holdAlone also waits until nothing else runs in the session. That has one application master, which a second DAG
// shuts down, and one transaction, which any statement that ends commits, even an EXPLAIN.
func (r *recovery) holdAlone(ctx context.Context) (release func(), stop *refusal) {
	patience := othersPatience
	if left, stop := r.timeLeft(0); left > 0 || stop != nil {
		patience = min(patience, left)
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if !r.Session.ChangedSince(r.Mark) {
			r.hive.AwaitOthers(waiting)
		}
		if release, stop = r.hold(ctx); stop != nil || r.hive.Alone() {
			return release, stop
		}
		if release(); waiting.Err() != nil {
			return nil, refuse(sessionBusy, "another statement is still running in the session, which a retry would disturb")
		}
	}
}
