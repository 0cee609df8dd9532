package retry

import (
	"cmp"
	"context"
	"time"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/internal/statement"
	"github.com/hivegate/hivegate/policy"
)

// serverLost stands for a class in what the user reads. No policy sees it.
const serverLost classifier.Class = "connection to HiveServer2 lost"

// failOver decides about an attempt that vanished with its server. Only a read can be run again unseen.
func (r *recovery) failOver(ctx context.Context) (*failure, *rerun, *refusal) {
	f := &failure{
		number: len(r.record.Attempts), seen: time.Now(), wanted: true,
		facts: policy.Facts{Failure: classifier.Diagnosis{Class: serverLost}},
	}
	next := &rerun{failure: f, why: afterLoss, owed: true}
	var stop *refusal
	switch {
	case ctx.Err() != nil:
		stop = refuseStopped(ctx)
	case r.Kind != statement.Read:
		stop = refuse(mayHaveWritten, "only a read is rerun when its outcome is unknown")
	case r.rules.Observe:
		stop = refuse(observing, "the gateway only observes")
	case r.optedOut():
		stop = refuseOptedOut()
	case r.failedOver:
		stop = refuse(attemptLimit, "it has lost two servers, and may be what brings them down")
	case r.Session.ChangedSince(r.Mark):
		stop = refuseChanged()
	}
	if stop = cmp.Or(stop, r.withinLimits(next)); stop != nil {
		return f, nil, stop
	}
	if err := r.hive.Reconnect(); err != nil {
		return f, nil, refuse(sessionLost, "%s", err)
	}
	r.failedOver = true
	return f, next, nil
}
