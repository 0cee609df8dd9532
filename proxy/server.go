// Package proxy accepts HiveServer2's clients, relays their calls, and keeps each client's handles pointing at
// its session's server and its statement's latest attempt. What to retry is for package retry to decide.
//
// Each client connection has one goroutine and, usually, one connection to HiveServer2. A first attempt is only
// relayed; a statement gets a goroutine of its own once a reply shows that it has failed.
package proxy

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hivegate/hivegate/internal/auth"
	"github.com/hivegate/hivegate/internal/backend"
	"github.com/hivegate/hivegate/internal/hs2"
	"github.com/hivegate/hivegate/internal/retry"
	"github.com/hivegate/hivegate/internal/telemetry"
)

const (
	// spareSockets beyond the limit on connections are kept just long enough to be told so.
	spareSockets = 1000
	// stopGrace is how long a retry gets to stop in order before its connections are closed under it.
	stopGrace = 2 * time.Second
)

// Limits bound what clients can ask of the gateway.
type Limits struct {
	hs2.Limits
	MaxConnections, MaxConnectionsPerUser int
	MaxSessions, MaxSessionsPerUser       int
	// HTTPIdleTimeout is the silence after which an HTTP client, which cannot disconnect, counts as gone.
	HTTPIdleTimeout time.Duration
	// DrainIdle is the silence after which, during a drain, a client is taken not to be between two statements.
	DrainIdle time.Duration
}

// DefaultLimits are above what HiveServer2 itself admits by default.
func DefaultLimits() Limits {
	return Limits{
		Limits:         hs2.Limits{MaxMessageBytes: 100 << 20, HandshakeTimeout: 10 * time.Second, StallTimeout: 30 * time.Second},
		MaxConnections: 10000, MaxConnectionsPerUser: 8000, MaxSessions: 10000, MaxSessionsPerUser: 8000,
		HTTPIdleTimeout: 4 * time.Hour, DrainIdle: 5 * time.Second,
	}
}

// Options are a Server's settings and collaborators.
type Options struct {
	Limits Limits
	// Door takes its limits from Limits.
	Door       hs2.Door
	HTTPPath   string
	ProxyUsers auth.ProxyRules

	Backends *backend.Pool
	Engine   *retry.Engine
	Metrics  *telemetry.Metrics
	Log      *slog.Logger
}

// A Server is a gateway's listener and all that it has accepted.
type Server struct {
	Options
	registry *registry
	http     *httpFront

	ctx      context.Context // Ends when nothing may go on any longer.
	halt     context.CancelFunc
	work     sync.WaitGroup
	listener net.Listener
	accepted chan struct{} // Closed when no more will be.
	sockets  atomic.Int64
	draining atomic.Bool

	mu          sync.Mutex
	connections map[*connection]struct{}
	byUser      map[string]int
}

// Start serves the listener until [Server.Shutdown].
func Start(listener net.Listener, options Options) *Server {
	s := &Server{
		Options: options, registry: newRegistry(options.Metrics.Sessions), listener: hs2.Unpaced(listener),
		accepted: make(chan struct{}), connections: map[*connection]struct{}{}, byUser: map[string]int{},
	}
	for _, reason := range refusalReasons {
		s.Metrics.Refusals.WithLabelValues(reason)
	}
	s.Door.Limits, s.Door.ServerQOPs = s.Limits.Limits, s.serverQOPs()
	s.ctx, s.halt = context.WithCancel(context.Background())
	s.http = startHTTP(s)
	go s.accept()
	return s
}

func (s *Server) accept() {
	defer close(s.accepted)
	for {
		socket, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // Out of file descriptors, most likely, which passes.
			s.Log.Error("cannot accept a connection", "error", err)
			time.Sleep(100 * time.Millisecond)
		case s.sockets.Add(1) > int64(s.Limits.MaxConnections+spareSockets):
			s.Metrics.Refusals.WithLabelValues("connection_limit").Inc()
			s.closeSocket(socket)
		default:
			s.spawn(func() { s.greet(socket) })
		}
	}
}

func (s *Server) closeSocket(socket net.Conn) {
	_ = socket.Close()
	s.sockets.Add(-1)
}

// spawn runs a job whose bugs end nothing but itself.
func (s *Server) spawn(job func()) {
	s.work.Go(func() {
		defer func() { s.survive(recover()) }()
		job()
	})
}

func (s *Server) survive(panicked any) {
	if panicked != nil {
		s.Metrics.Panics.Inc()
		s.Log.Error("internal error", "panic", panicked, "stack", string(debug.Stack()))
	}
}

func (s *Server) allConnections() []*connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.connections))
}

// Shutdown takes no new clients, closes each connection once it has nothing under way, and closes the rest when
// ctx ends. It returns how many it had to cut off.
func (s *Server) Shutdown(ctx context.Context) (cut int) {
	s.draining.Store(true)
	for {
		busy := slices.DeleteFunc(s.allConnections(), func(c *connection) bool { return c.closeIfIdle(s.Limits.DrainIdle) })
		// HTTP clients may need a new socket for each call.
		if !slices.ContainsFunc(busy, (*connection).overHTTP) {
			_ = s.listener.Close()
		}
		if cut = len(busy); ctx.Err() != nil || cut == 0 && !s.registry.anyRetrying() {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	_ = s.listener.Close()
	<-s.accepted
	s.http.stop()
	// Clients go first, so that none sees its statement as canceled.
	for _, c := range s.allConnections() {
		c.hangUp()
	}
	stopAll(s.registry.allOperations(), retry.ErrDisconnected)
	for deadline := time.Now().Add(stopGrace); cut == 0 && len(s.allConnections()) > 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond) // Idle connections are closing their sessions.
	}
	s.halt()
	s.work.Wait()
	return cut
}
