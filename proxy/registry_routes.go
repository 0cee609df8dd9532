package proxy

import (
	"maps"
	"slices"

	"github.com/hivegate/hivegate/internal/hs2"
)

// Some clients never close their operations. Beyond maxOperations in a session, those that have ended and
// need no translation keep only their route; beyond maxRoutes, such routes go too.
const (
	maxOperations = 1000
	maxRoutes     = 10000
)

// A route leads from an operation's handle to its statement or, if that needs no following, just to its server.
type route struct {
	session *clientSession
	op      *operation
	place   *place
}

// addOperation ties an operation to its session, before it has a handle.
func (r *registry) addOperation(op *operation) {
	r.update(func() {
		if len(op.session.operations) >= maxOperations {
			r.prune(op.session)
		}
		op.session.operations[op] = struct{}{}
	})
}

// addRoute lets clients find an operation by the handle that is about to be returned. It fails if the session
// has been closed meanwhile.
func (r *registry) addRoute(s *clientSession, handle hs2.Handle, to route) (added bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.holds(s) {
		return false
	}
	for key := range s.routeKeys {
		if len(s.routeKeys) < maxRoutes {
			break
		}
		if r.routes[key].op == nil {
			r.dropRoute(s, key)
		}
	}
	key := handle.Key()
	if to.session = s; to.op != nil {
		to.op.key = key
	}
	r.routes[key], s.routeKeys[key] = to, struct{}{}
	return true
}

func (r *registry) prune(s *clientSession) {
	for op := range s.operations {
		if !op.dispensable() {
			continue
		}
		delete(s.operations, op)
		if _, routed := r.routes[op.key]; routed {
			r.routes[op.key] = route{session: s, place: op.view().place}
		}
	}
}

func (r *registry) dropRoute(s *clientSession, key string) {
	delete(r.routes, key)
	delete(s.routeKeys, key)
}

func (r *registry) removeRoute(s *clientSession, key string) {
	r.update(func() { r.dropRoute(s, key) })
}

func (r *registry) removeOperation(op *operation) {
	r.update(func() {
		delete(op.session.operations, op)
		r.dropRoute(op.session, op.key)
	})
}

func (r *registry) allOperations() (all []*operation) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, s := range r.sessions {
		all = slices.AppendSeq(all, maps.Keys(s.operations))
	}
	return all
}

func (r *registry) anyRetrying() bool {
	return slices.ContainsFunc(r.allOperations(), func(op *operation) bool { return op.view().phase == recovering })
}

// busy tells whether any session of the connection has a statement running or half read.
func (r *registry) busy(c *connection) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for s := range c.sessions {
		for op := range s.operations {
			if view := op.view(); view.phase != ended || view.rowsLeft {
				return true
			}
		}
	}
	return false
}

func (r *registry) operationsOf(s *clientSession) []*operation {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Collect(maps.Keys(s.operations))
}
