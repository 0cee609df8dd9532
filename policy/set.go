// Package policy loads an administrator's policy files, and turns the facts of a failure into a decision.
// Load and Set.Decide are the entry points; docs/policies.md describes the files.
package policy

import (
	"slices"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/overlay"
)

// DefaultMaxContainerMB is the cap on container growth unless the administrator sets another.
const DefaultMaxContainerMB = 16384

// Options are the parts of the gateway's configuration that bear on policies.
type Options struct {
	// Classes are the administrator's own, beside the built-in ones.
	Classes []classifier.Class
	// AllowKeys names keys that policies may set although they are guarded or unknown.
	AllowKeys []string
	// MaxContainerMB caps container growth. Zero means DefaultMaxContainerMB.
	MaxContainerMB int
}

// Set is a checked folder of policies. It never changes, and is safe for concurrent use.
type Set struct {
	policies []*Policy
	revision string
	guard    overlay.Guard
	classes  []classifier.Class
	capMB    int
	// named holds the keys that the policies read or set.
	named map[string]bool
}

// Revision is a hash of the policies, their order and the options.
func (s *Set) Revision() string { return s.revision }

// Policies lists the policies in the order in which they are tried.
func (s *Set) Policies() []*Policy { return slices.Clone(s.policies) }

// Policy returns the policy of that name, or nil.
func (s *Set) Policy(name string) *Policy {
	for _, p := range s.policies {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// withShadowsLive returns the set as it would be if its shadow policies went live.
func (s *Set) withShadowsLive() *Set {
	live := *s
	live.policies = s.Policies()
	for i, p := range s.policies {
		if p.Mode == Shadow {
			promoted := *p
			promoted.Mode = Live
			live.policies[i] = &promoted
		}
	}
	return &live
}
