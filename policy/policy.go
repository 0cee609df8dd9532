package policy

import (
	"maps"
	"slices"

	"github.com/hivegate/hivegate/overlay"
)

// Mode says whether a policy acts.
type Mode string

// The modes.
const (
	Live   Mode = "live"
	Shadow Mode = "shadow" // Only records what it would have done.
	Off    Mode = "off"
)

// Policy is one checked file. Callers must not change it.
type Policy struct {
	Name        string
	Description string
	Mode        Mode
	File        string
	// Source is the file's text, less any value that may be secret. Revision is a hash of the whole text.
	Source   string
	Revision string

	when               *condition
	steps              []step // None if the policy stops.
	advice             string
	rerunWriteConflict bool
}

func (p *Policy) retriesLive() bool { return p.Mode == Live && len(p.steps) > 0 }
func (p *Policy) stopsLive() bool   { return p.Mode == Live && len(p.steps) == 0 }

// Keys lists the keys that the policy's steps name, with those that resizing a container may add.
func (p *Policy) Keys() []string {
	keys := map[string]bool{}
	for _, s := range p.steps {
		for _, setting := range s.overlay {
			keys[setting.key] = true
			if role, sizes := overlay.RoleOf(setting.key); sizes {
				keys[role.OptsKey()] = true
			}
		}
		if s.containerMB != nil || s.heapMB != nil {
			for _, role := range []overlay.Role{overlay.TezTask, overlay.MRMap, overlay.MRReduce} {
				keys[string(role)], keys[role.OptsKey()] = true, true
			}
		}
	}
	return slices.Sorted(maps.Keys(keys))
}
