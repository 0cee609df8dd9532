package proxy

import (
	"errors"
	"io"
	"net"
	"syscall"
)

// refusalReasons label a metric. Each starts at zero, or an alert on its increase would miss the first burst.
var refusalReasons = []string{"backend", "bad_message", "connection_limit", "draining", "handshake", "impersonation", "login", "session_limit"}

// A refusal is why a client was turned away.
type refusal struct {
	reason string
	cause  error
}

func (s *Server) refused(client string, r *refusal) {
	wentAway := errors.Is(r.cause, io.EOF) || errors.Is(r.cause, net.ErrClosed) || errors.Is(r.cause, syscall.ECONNRESET)
	if !wentAway || r.reason == "backend" {
		s.Metrics.Refusals.WithLabelValues(r.reason).Inc()
		s.Log.Warn("refused a client", "client", client, "reason", r.reason, "error", r.cause)
	}
}
