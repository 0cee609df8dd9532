package backend

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hivegate/hivegate/internal/hs2"
)

const (
	// loginTimeout allows for a slow directory behind HiveServer2. The short one applies while others could be tried.
	loginTimeout      = time.Minute
	shortLoginTimeout = 10 * time.Second
)

// A Client is one client's connections to the pool's servers: usually just one. It is safe for concurrent use.
type Client struct {
	Login hs2.Login
	pool  *Pool

	mu          sync.Mutex
	connections map[*Server]*Connection
	home        *Connection // Takes new sessions, and calls that name none.
	arrivingAt  *Server     // Counts the client as a session to come.
	closed      bool
	// loginSpent stops further logins after a refusal, since a stale password can lock an account.
	loginSpent atomic.Pointer[hs2.LoginError]
}

// A Connection is a Client's to one server.
type Connection struct {
	*hs2.Client
	Server *Server
}

// Connect logs in at the best server that answers. A refusal of the login is a [*hs2.LoginError].
func (p *Pool) Connect(ctx context.Context, login hs2.Login) (*Client, error) {
	c := p.Client(login)
	_, err := c.findHome(ctx, nil, false)
	return c, err
}

// Client makes a client that has yet to connect.
func (p *Pool) Client(login hs2.Login) *Client {
	return &Client{Login: login, pool: p, connections: map[*Server]*Connection{}}
}

// Home returns a connection to a server that takes new sessions, other than those to avoid.
func (c *Client) Home(ctx context.Context, avoid ...*Server) (*Connection, error) {
	c.mu.Lock()
	home := c.home
	c.mu.Unlock()
	if home != nil && !home.Closed() && len(avoid) == 0 && c.pool.takesSessions(home.Server) && home.Server.trouble() == nil {
		return home, nil
	}
	return c.findHome(ctx, slices.Clip(avoid), true)
}

func (c *Client) findHome(ctx context.Context, avoid []*Server, forSession bool) (*Connection, error) {
	var lastErr error
	for {
		server, others := c.pool.choose(ctx, avoid, forSession)
		if server == nil {
			return nil, cmp.Or(lastErr, c.pool.noServer())
		}
		timeout := loginTimeout
		if others {
			timeout = shortLoginTimeout
		}
		home, err := c.connect(ctx, server, timeout)
		if err == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.arrive()
			if c.home, c.arrivingAt = home, server; c.closed {
				c.arrive()
			}
			return home, nil
		}
		server.arriving.Add(-1)
		if _, refused := errors.AsType[*hs2.LoginError](err); refused {
			return nil, err
		}
		avoid, lastErr = append(avoid, server), err
	}
}

// Arrived says that the client's session now counts in [Server.Sessions].
func (c *Client) Arrived() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.arrive()
}

func (c *Client) arrive() {
	if c.arrivingAt != nil {
		c.arrivingAt.arriving.Add(-1)
		c.arrivingAt = nil
	}
}

// At returns the connection to a server, and makes it if need be.
func (c *Client) At(ctx context.Context, server *Server) (*Connection, error) {
	return c.connect(ctx, server, loginTimeout)
}

// Current returns the connection to a server, which may have failed, or nil.
func (c *Client) Current(server *Server) *Connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.connections[server]
}

var errClientGone = errors.Join(hs2.ErrNotSent, errors.New("the client's connection has ended"))

func (c *Client) connect(ctx context.Context, server *Server, timeout time.Duration) (*Connection, error) {
	if current := c.Current(server); current != nil && !current.Closed() {
		return current, nil
	}
	client, err := c.dial(ctx, server, timeout)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	current := c.connections[server]
	switch {
	case c.closed:
		client.Close()
		return nil, errClientGone
	case current != nil && !current.Closed():
		client.Close()
		return current, nil
	}
	c.connections[server] = &Connection{Client: client, Server: server}
	return c.connections[server], nil
}

func (c *Client) dial(ctx context.Context, server *Server, timeout time.Duration) (*hs2.Client, error) {
	if refusal := c.loginSpent.Load(); refusal != nil {
		return nil, errors.Join(hs2.ErrNotSent, refusal)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	client, err := hs2.Dial(ctx, server.Target, c.Login)
	if refusal, refused := errors.AsType[*hs2.LoginError](err); refused {
		c.loginSpent.Store(refusal)
		return nil, errors.Join(hs2.ErrNotSent, refusal)
	} else if err != nil {
		server.Failed(err)
		if c.Login.Method == hs2.Kerberos {
			host, _, _ := net.SplitHostPort(server.Address)
			server.Kerberos.LoginFailed(server.Principal, host)
		}
	}
	return client, err
}

// Close ends all connections.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, connection := range c.connections {
		connection.Close()
	}
	c.arrive()
	c.closed = true
}
