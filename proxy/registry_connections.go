package proxy

import (
	"maps"
	"slices"

	"github.com/hivegate/hivegate/internal/hs2"
)

// These bound the two lists of sessions that are remembered without a connection.
const maxWantedOrphans, maxOtherOrphans = 10000, 1000

func (r *registry) attach(c *connection, s *clientSession) {
	if !r.holds(s) {
		return
	}
	if r.adopt(s); len(s.connections) == 0 {
		r.count(s, 1)
	}
	s.connections[c], c.sessions[s] = struct{}{}, struct{}{}
}

func (r *registry) adopt(s *clientSession) {
	if s.orphaned != nil {
		r.otherOrphans.Remove(s.orphaned)
		r.wantedOrphans.Remove(s.orphaned)
		s.orphaned = nil
	}
}

// detach takes a connection that has ended off its sessions. It returns the operations that have lost their client.
func (r *registry) detach(c *connection) (deserted []*operation) {
	r.update(func() {
		for s := range c.sessions {
			delete(s.connections, c)
			if len(s.connections) == 0 || s == c.tied && !s.OutlivesConnection() {
				deserted = slices.AppendSeq(deserted, maps.Keys(s.operations))
			}
			if len(s.connections) == 0 {
				r.orphan(s, s == c.tied)
			}
		}
		clear(c.sessions)
	})
	return deserted
}

func (r *registry) orphan(s *clientSession, tied bool) {
	r.count(s, -1)
	r.prune(s)
	wanted := len(s.operations) > 0
	if keeps := s.place.Load().server().KeepsSessions.Load(); keeps != nil {
		wanted = *keeps || wanted && !tied
	}
	orphans, limit := &r.otherOrphans, maxOtherOrphans
	if wanted || s.OutlivesConnection() {
		orphans, limit = &r.wantedOrphans, maxWantedOrphans
	}
	s.orphaned = orphans.PushBack(s)
	if orphans.Len() > limit {
		r.dropSession(orphans.Front().Value.(*clientSession))
	}
}

func (r *registry) claimIdle(handle hs2.Handle, login hs2.Login) (*connection, *clientSession) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	s, _ := r.lookUp(handle)
	if s == nil {
		return nil, nil
	}
	for c := range s.connections {
		if since := c.idleSince.Load(); c.http && c.login == login && since > 0 && c.idleSince.CompareAndSwap(since, inCall) {
			return c, s
		}
	}
	return nil, s
}

// needs tells whether a session would suffer if the connection ended.
func (r *registry) needs(c *connection) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for s := range c.sessions {
		if opener := s.place.Load().opener; len(s.connections) == 1 || c.upstream.Current(opener.Server) == opener {
			return true
		}
	}
	return false
}
