package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
)

// greet finds out how a new socket speaks, and serves it if that is the binary transport.
func (s *Server) greet(socket net.Conn) {
	handedOver := false
	defer func() {
		if !handedOver {
			s.closeSocket(socket)
		}
	}()
	defer context.AfterFunc(s.ctx, func() { _ = socket.Close() })()
	client, overHTTP, err := s.Door.Accept(socket)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("no login within %s", s.Limits.HandshakeTimeout)
	}
	if err != nil {
		s.refused(socket.RemoteAddr().String(), &refusal{"handshake", err})
		return
	}
	if overHTTP != nil {
		handedOver = s.http.take(overHTTP)
		return
	}
	c, refusal := s.connect(client.Login, false, func(*connection) { _ = socket.Close() })
	if refusal != nil {
		client.Refuse(refusal.cause)
		s.refused(client.Login.From.String(), refusal)
		return
	}
	defer c.end()
	c.client, c.sink = client, client
	for err = client.Welcome(); err == nil; {
		err = c.serveCall()
	}
}

func (c *connection) serveCall() error {
	c.rest()
	call, err := c.client.Read()
	if err != nil {
		c.server.refused(c.address, &refusal{"bad_message", err})
		return err
	}
	if c.idleSince.Swap(inCall) == closing {
		return errHungUp
	}
	reply, err := c.answer(call)
	if err == nil && reply != nil {
		err = c.client.Write(reply)
	}
	return err
}
