package proxy

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hivegate/hivegate/internal/hs2"
)

const (
	httpSweepEvery = 5 * time.Second
	// httpKeepAlive outlasts the usual client's, so that the client is the one to close an idle socket.
	httpKeepAlive = 30 * time.Minute
	// httpFlushGrace lets the last replies of a drain leave.
	httpFlushGrace = 250 * time.Millisecond
	maxHeaderBytes = 128 << 10 // A Kerberos ticket with many groups is the largest.
)

// httpFront serves the HTTP transport, on sockets that the gateway's one listener hands over.
type httpFront struct {
	server  *Server
	door    hs2.HTTPDoor
	http    http.Server
	sockets chan net.Conn
	stopped context.Context
	cancel  context.CancelFunc
	// serving is held by each request, so that stop can keep new ones out.
	serving sync.RWMutex
}

func startHTTP(s *Server) *httpFront {
	f := &httpFront{server: s, sockets: make(chan net.Conn)}
	f.door.Door, f.door.Path = &s.Door, cmp.Or(s.HTTPPath, hs2.DefaultHTTPPath)
	f.stopped, f.cancel = context.WithCancel(s.ctx)
	f.http = http.Server{
		Handler: f, ReadHeaderTimeout: s.Limits.HandshakeTimeout, IdleTimeout: httpKeepAlive, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				s.sockets.Add(-1)
			}
		},
	}
	s.spawn(func() { _ = f.http.Serve(f) })
	s.spawn(f.sweep)
	return f
}

// Accept, Close and Addr make an httpFront its own HTTP server's listener.
func (f *httpFront) Accept() (net.Conn, error) {
	select {
	case socket := <-f.sockets:
		return socket, nil
	case <-f.stopped.Done():
		return nil, net.ErrClosed
	}
}

func (f *httpFront) Close() error   { f.cancel(); return nil }
func (f *httpFront) Addr() net.Addr { return f.server.listener.Addr() }

func (f *httpFront) take(socket net.Conn) bool {
	select {
	case f.sockets <- socket:
		return true
	case <-f.stopped.Done():
		return false
	}
}

func (f *httpFront) stop() {
	f.serving.Lock()
	f.cancel()
	f.serving.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), httpFlushGrace)
	defer cancel()
	_ = f.http.Shutdown(ctx)
	_ = f.http.Close()
}

// enter makes a request part of the server's work, unless that is over.
func (f *httpFront) enter() bool {
	f.serving.RLock()
	defer f.serving.RUnlock()
	if f.stopped.Err() != nil {
		return false
	}
	f.server.work.Add(1)
	return true
}

func (f *httpFront) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !f.enter() {
		panic(http.ErrAbortHandler)
	}
	defer f.server.work.Done()
	request, err := f.door.Read(w, r)
	if err != nil {
		if !loginRefused(err) {
			f.server.refused(r.RemoteAddr, &refusal{"bad_message", err})
		} else if !errors.Is(err, hs2.ErrNoCredentials) {
			f.server.refused(r.RemoteAddr, &refusal{"login", err})
		}
		return
	}
	if !f.serve(r.Context(), request) {
		panic(http.ErrAbortHandler) // So that half a reply does not pass for a whole one.
	}
}

func (f *httpFront) serve(waiting context.Context, request *hs2.HTTPCall) (whole bool) {
	defer func() { f.server.survive(recover()) }()
	c, s, refusal := f.borrow(request)
	if refusal != nil {
		request.Refuse(refusal.cause)
		f.server.refused(request.Login.From.String(), refusal)
		return true
	}
	reply, err := f.answer(waiting, request, c, s)
	if err == nil && reply != nil {
		request.Write(reply)
	}
	return err == nil
}

// answer gives the connection back before the client has its reply, so that the next call finds it idle.
func (f *httpFront) answer(waiting context.Context, request *hs2.HTTPCall, c *connection, s *clientSession) (hs2.Message, error) {
	defer f.giveBack(c)
	c.sink, c.doAs = request, request.DoAs
	defer func() { c.sink = nil }()
	switch {
	case s == nil && mayWrite(request.Call):
		return request.Call.Fail(errForeignSession), nil
	case s == nil || c.mayUse(s) != nil:
		return c.answer(request.Call)
	default:
		return s.resends.once(waiting, request.Call, c.answer)
	}
}

// borrow returns an idle connection that has served this login in the call's session, or else a new one.
func (f *httpFront) borrow(request *hs2.HTTPCall) (*connection, *clientSession, *refusal) {
	c, s := f.server.registry.claimIdle(request.Call.Body().Handle(), request.Login)
	if c != nil {
		return c, s, nil
	}
	c, refusal := f.server.connect(request.Login, true, func(c *connection) {
		if c.idleSince.Swap(closing) != inCall { // Otherwise giveBack ends it.
			f.server.spawn(c.endOnce)
		}
	})
	return c, s, refusal
}

func (f *httpFront) giveBack(c *connection) {
	if f.server.registry.needs(c) && f.stopped.Err() == nil && c.idleSince.CompareAndSwap(inCall, time.Now().UnixNano()) {
		return
	}
	c.idleSince.Store(closing)
	c.endOnce()
}

func (c *connection) endOnce() { c.ended.Do(c.end) }

// sweep ends the connections of sessions that have been closed through another, or left for too long.
func (f *httpFront) sweep() {
	idleTimeout := f.server.Limits.HTTPIdleTimeout
	for {
		select {
		case <-f.stopped.Done():
			return
		case <-time.After(min(httpSweepEvery, idleTimeout)):
		}
		for _, c := range f.server.allConnections() {
			since := c.idleSince.Load()
			if c.http && since > 0 && (time.Since(time.Unix(0, since)) > idleTimeout || !f.server.registry.needs(c)) &&
				c.idleSince.CompareAndSwap(since, closing) {
				c.hangUp()
			}
		}
	}
}
