package proxy

import (
	"container/list"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hivegate/hivegate/internal/hs2"
	"github.com/hivegate/hivegate/internal/session"
)

// A clientSession is a session with its connections and operations.
type clientSession struct {
	*session.Session
	owner   string      // The login that may use its handles.
	opening hs2.Message // The call that opens it again elsewhere.
	place   atomic.Pointer[place]
	closed  atomic.Bool
	resends resends

	moving sync.Mutex
	stuck  error // Why it cannot move.

	// The registry guards the rest.
	connections map[*connection]struct{}
	operations  map[*operation]struct{}
	routeKeys   map[string]struct{}
	orphaned    *list.Element
}

// The registry finds sessions and operations by handle, from any connection.
// Its lock is taken before an operation's, never after.
type registry struct {
	mu       sync.RWMutex
	sessions map[string]*clientSession
	routes   map[string]route
	// HiveServer2 can be told to keep a session without a connection, so the gateway keeps them all for a
	// while. Those likely to be wanted have their own list, so that a crowd of short scripts cannot push them out.
	wantedOrphans, otherOrphans list.List

	connected int
	byUser    map[string]int
	gauge     prometheus.Gauge
}

func newRegistry(gauge prometheus.Gauge) *registry {
	return &registry{sessions: map[string]*clientSession{}, routes: map[string]route{}, byUser: map[string]int{}, gauge: gauge}
}

func (r *registry) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

// count keeps the figures of the sessions that have a connection.
func (r *registry) count(s *clientSession, delta int) {
	r.connected += delta
	if r.byUser[s.User] += delta; r.byUser[s.User] == 0 {
		delete(r.byUser, s.User)
	}
	s.place.Load().server().Sessions.Add(int64(delta))
	r.gauge.Set(float64(r.connected))
}

func (r *registry) sessionCounts(user string) (all, own int) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.connected, r.byUser[user]
}

func (r *registry) addSession(c *connection, s *clientSession) {
	s.connections, s.operations, s.routeKeys = map[*connection]struct{}{}, map[*operation]struct{}{}, map[string]struct{}{}
	r.update(func() {
		r.sessions[s.Handle.Key()] = s
		r.attach(c, s)
	})
}

func (r *registry) move(s *clientSession, to *place) {
	r.update(func() {
		if len(s.connections) > 0 {
			r.count(s, -1)
			defer r.count(s, 1)
		}
		s.place.Store(to)
	})
}

func (r *registry) lookUp(handle hs2.Handle) (*clientSession, route) {
	key := handle.Key()
	if found, ok := r.routes[key]; ok {
		return found.session, found
	}
	return r.sessions[key], route{}
}

// find returns no session for a handle that the gateway did not see issued, and no route for a session's.
func (r *registry) find(c *connection, handle hs2.Handle) (*clientSession, route, error) {
	r.mu.RLock()
	s, found := r.lookUp(handle)
	_, attached := c.sessions[s]
	r.mu.RUnlock()
	if s == nil {
		return nil, route{}, nil
	}
	if err := c.mayUse(s); err != nil {
		return nil, route{}, err
	}
	if !attached {
		r.update(func() { r.attach(c, s) })
	}
	return s, found, nil
}

func (r *registry) holds(s *clientSession) bool { return r.sessions[s.Handle.Key()] == s }

// removeSession forgets a session, and returns the operations that it had.
func (r *registry) removeSession(s *clientSession) (operations []*operation) {
	r.update(func() {
		operations = slices.Collect(maps.Keys(s.operations))
		r.dropSession(s)
	})
	return operations
}

func (r *registry) dropSession(s *clientSession) {
	if r.adopt(s); len(s.connections) > 0 {
		r.count(s, -1)
	}
	delete(r.sessions, s.Handle.Key())
	for c := range s.connections {
		delete(c.sessions, s)
	}
	for key := range s.routeKeys {
		delete(r.routes, key)
	}
	clear(s.connections)
	clear(s.operations)
}
