package policy

import (
	"slices"

	"github.com/hivegate/hivegate/classifier"
)

// unfetched are the facts that take a side query.
const unfetched = needSettings | needMemory | needFetched

// Wants reports whether any policy, live or shadow, could act on the failure, whatever its Settings, Tables, Queue and
// HiveVersion turn out to be. If not, they need not be fetched.
func (s *Set) Wants(f Facts) bool {
	return s.couldMatch(f, func(p *Policy) bool { return p.Mode != Off })
}

func (s *Set) couldMatch(f Facts, counts func(*Policy) bool) bool {
	e := s.newEnv(f)
	e.unknown = unfetched
	return slices.ContainsFunc(s.policies, func(p *Policy) bool { return counts(p) && p.when.possible(e) })
}

// Retries reports whether a failure of that class is sure to reach a live policy that retries and is not resting.
// It is for a statement that has not failed yet: f.Failure, f.Elapsed and f.Now are ignored, and so are the facts that take
// a side query if f.Settings is nil. A policy that turns on any of those makes nothing sure. Steps are not examined.
func (s *Set) Retries(class classifier.Class, f Facts) bool {
	f.Failure = classifier.Diagnosis{Class: class}
	e := s.newEnv(f)
	e.unknown = needFailure | needTime
	if f.Settings == nil {
		e.unknown |= unfetched
	}
	for _, p := range s.policies {
		if p.stopsLive() && p.when.possible(e) {
			return false
		}
		if p.retriesLive() && !slices.Contains(f.Resting, p.Name) && p.when.holds(e) {
			return true
		}
	}
	return false
}
