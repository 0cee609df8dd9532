// Package backend decides which HiveServer2 to use, and connects to it as a client would.
package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hivegate/hivegate/internal/hs2"
)

const (
	discoveryWait = 5 * time.Second
	// takeoverWait outlasts the 40 s after which ZooKeeper, by default, gives up on a dead active server.
	takeoverWait = time.Minute
)

// A Pool is the servers of one cluster.
type Pool struct {
	// Cluster is the same for every gateway that has the same servers.
	Cluster string

	template   hs2.Target
	url        URL
	log        *slog.Logger
	discovered chan struct{} // Closed once the servers are known.
	stop       context.CancelFunc
	work       sync.WaitGroup

	mu       sync.Mutex
	servers  []*Server       // Replaced, never changed.
	former   []*Server       // They had sessions when they left ZooKeeper, and may come back.
	draining map[string]bool // By address, so that it outlasts a server's restart.

	probing sync.Mutex
	probed  time.Time
}

// NewPool follows the URL's servers until Close. The template has the gateway's credentials, and the means
// to verify a server that turns out to use TLS.
func NewPool(url URL, template hs2.Target, log *slog.Logger) *Pool {
	p := &Pool{
		Cluster: strings.Join(slices.Sorted(slices.Values(url.Addresses)), ","), template: template, url: url, log: log,
		discovered: make(chan struct{}), draining: map[string]bool{},
	}
	var ctx context.Context
	ctx, p.stop = context.WithCancel(context.Background())
	known := sync.OnceFunc(func() { close(p.discovered) })
	if url.Namespace == "" {
		var endpoints []Endpoint
		for _, address := range url.Addresses {
			endpoints = append(endpoints, Endpoint{Address: address})
		}
		p.replace(endpoints)
		known()
	} else {
		p.Cluster += "/" + url.Namespace
		keeper := ZooKeeper{Quorum: url.Addresses, Namespace: url.Namespace, ActivePassive: url.ActivePassive, Log: log}
		p.work.Go(func() { keeper.Watch(ctx, func(found []Endpoint) { p.replace(found); known() }) })
	}
	p.work.Go(func() { p.watchHealth(ctx) })
	return p
}

// Close stops discovery and health checks.
func (p *Pool) Close() {
	p.stop()
	p.work.Wait()
}

// Takeover is how long a session that has lost its server should wait for a standby to become active.
func (p *Pool) Takeover() time.Duration {
	if p.url.ActivePassive {
		return takeoverWait
	}
	return 0
}

// target lets the URL's own settings win over a node's, as JDBC does. So no node can turn TLS off.
func (p *Pool) target(e Endpoint) hs2.Target {
	t, u := p.template, p.url
	t.Address, t.HTTP, t.HTTPPath = e.Address, u.HTTP || e.HTTP, cmp.Or(u.HTTPPath, e.HTTPPath)
	if u.HTTP {
		t.Address = cmp.Or(e.HTTPAddress, e.Address)
	}
	t.NoSASL, t.Principal = u.NoSASL || strings.EqualFold(e.Authentication, "NOSASL"), cmp.Or(u.Principal, e.Principal)
	if !u.TLS && !e.TLS {
		t.TLS = nil
	}
	if t.QOPs = []string{"auth-conf", "auth-int", "auth"}; u.QOP != "" {
		t.QOPs = []string{u.QOP}
	}
	return t
}

func (p *Pool) replace(endpoints []Endpoint) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var servers []*Server
	known := slices.Concat(p.servers, p.former)
	for _, endpoint := range endpoints {
		target := p.target(endpoint)
		same := func(s *Server) bool {
			return s.Address == target.Address && s.HTTP == target.HTTP && s.HTTPPath == target.HTTPPath &&
				s.Principal == target.Principal && s.NoSASL == target.NoSASL && (s.TLS == nil) == (target.TLS == nil)
		}
		if slices.ContainsFunc(servers, same) {
			continue
		}
		server := &Server{Target: target}
		if i := slices.IndexFunc(known, same); i >= 0 {
			server = known[i]
			known = slices.Delete(known, i, i+1)
		}
		server.setListed(true)
		servers = append(servers, server)
	}
	for _, server := range known {
		server.setListed(false)
	}
	p.servers, p.former = servers, slices.DeleteFunc(known, func(s *Server) bool { return s.load() == 0 })
}

// Servers are all that the pool has. Just after the start it waits for discovery.
func (p *Pool) Servers(ctx context.Context) []*Server {
	select {
	case <-p.discovered:
	case <-ctx.Done():
	case <-time.After(discoveryWait):
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.servers
}

// choose picks one of the servers that are up, if there is any, with the fewest sessions. It counts the client
// as arriving there, and says whether others would be left to try. For a mere login, the last resort is
// a server that takes no new sessions.
func (p *Pool) choose(ctx context.Context, tried []*Server, forSession bool) (best *Server, others bool) {
	candidates := p.Servers(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	candidates = slices.DeleteFunc(slices.Concat(candidates, p.former), func(s *Server) bool {
		return slices.Contains(tried, s) || p.closed(s) && (forSession || !s.listed.Load() && s.load() == 0)
	})
	if len(candidates) == 0 {
		return nil, false
	}
	rank := func(s *Server) int64 {
		rank := s.load()
		if p.closed(s) {
			rank += 1 << 40
		}
		if s.trouble() != nil {
			rank += 1 << 41
		}
		return rank
	}
	best = slices.MinFunc(candidates, func(a, b *Server) int { return cmp.Compare(rank(a), rank(b)) })
	best.arriving.Add(1)
	return best, len(candidates) > 1
}

// takesSessions tells whether a server that a client is already connected to may have its next session.
func (p *Pool) takesSessions(s *Server) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.closed(s)
}

func (p *Pool) closed(s *Server) bool { return !s.listed.Load() || p.draining[s.Address] }

// noServer says why there is none to choose.
func (p *Pool) noServer() error {
	select {
	case <-p.discovered:
	default:
		return fmt.Errorf("no HiveServer2 is known yet: cannot read ZooKeeper at %s", p.Cluster)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.servers) == 0 {
		return fmt.Errorf("no active HiveServer2 is registered in ZooKeeper at %s", p.Cluster)
	}
	return errors.New("no HiveServer2 takes new sessions: all are draining")
}
