package console

import (
	"maps"
	"net/http"
	"slices"

	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/policy"
)

// retired is the mode of a policy that records name but the gateway no longer has.
const retired policy.Mode = "retired"

type policyList struct {
	Revision string        `json:"revision"`
	Policies []policyState `json:"policies"`
	Rests    []Rest        `json:"rests,omitempty"`
	Reload   *Reload       `json:"reload,omitempty"`
}

type policyState struct {
	Name        string      `json:"name"`
	Description string      `json:"description,omitempty"`
	Mode        policy.Mode `json:"mode"`
	Revision    string      `json:"revision,omitempty"`
	Source      string      `json:"source,omitempty"`
	Resting     bool        `json:"resting"`
	// Totals cover the statements that it retried, and Shadow those that it would have.
	Totals audit.Totals `json:"totals"`
	Shadow audit.Totals `json:"shadow"`
}

func (c *Console) policies(r *http.Request, s *audit.Store) (policyList, error) {
	since, err := period(r, defaultPeriod)
	if err != nil {
		return policyList{}, err
	}
	sums, err := s.Report(r.Context(), since, maxRows, audit.ByPolicy, audit.ByShadow)
	if err != nil {
		return policyList{}, err
	}
	byName := func(parts []*audit.Part) map[string]audit.Totals {
		totals := map[string]audit.Totals{}
		for _, part := range parts {
			totals[part.Name] = part.Totals
		}
		return totals
	}
	live, hits, shadows := c.Live(), byName(sums.By[audit.ByPolicy]), byName(sums.By[audit.ByShadow])
	list := policyList{Revision: live.Policies.Revision(), Rests: live.Rests, Reload: live.Reload}
	for _, p := range live.Policies.Policies() {
		resting := p.Mode == policy.Live &&
			slices.ContainsFunc(live.Rests, func(rest Rest) bool { return rest.User == "" && (rest.Policy == "" || rest.Policy == p.Name) })
		list.Policies = append(list.Policies, policyState{p.Name, p.Description, p.Mode, p.Revision, p.Source, resting, hits[p.Name], shadows[p.Name]})
		delete(hits, p.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(hits)) {
		list.Policies = append(list.Policies, policyState{Name: name, Mode: retired, Totals: hits[name]})
	}
	return list, nil
}

func fixes(r *http.Request, s *audit.Store) ([]*audit.Fix, error) {
	limit, err := number(r, "limit", pageSize, maxRows)
	if err != nil {
		return nil, err
	}
	return s.NewestFixes(r.Context(), limit)
}

type policiesPage struct {
	policyList
	Fixes []*audit.Fix
}

func (c *Console) policiesAndFixes(r *http.Request, s *audit.Store) (p policiesPage, err error) {
	if p.policyList, err = c.policies(r, s); err == nil {
		p.Fixes, err = fixes(r, s)
	}
	return p, err
}
