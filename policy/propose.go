package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hivegate/hivegate/overlay"
)

// problemDetail separates where a problem is from what it is, which can quote data.
const problemDetail = " was passed over: "

// proposal is what one policy would do.
type proposal struct {
	outcome Outcome
	why     []string
	step    int
	wait    time.Duration
	changed overlay.Settings
}

func (s *Set) propose(p *Policy, e *env, resting []string, explain bool) proposal {
	if p.Mode == Off {
		return proposal{outcome: Disabled}
	}
	switch matches, err := p.when.judge(e); {
	case err != nil:
		return broken(p, err)
	case matches != yes && explain:
		return proposal{outcome: NoMatch, why: []string{p.when.whyNot(e)}}
	case matches != yes:
		return proposal{outcome: NoMatch}
	case len(p.steps) == 0:
		return proposal{outcome: Stops}
	case slices.Contains(resting, p.Name):
		return proposal{outcome: Rests}
	}

	taken := 0
	for _, earlier := range e.Earlier {
		if earlier.Policy == p.Name {
			taken = max(taken, earlier.Step)
		}
	}
	var why []string
	if taken > 0 {
		why = append(why, fmt.Sprintf("step %d has been tried", taken))
	}
	for i := taken; i < len(p.steps); i++ {
		changed, skipped, err := p.steps[i].plan(s.guard, e)
		if err != nil {
			return broken(p, err)
		}
		if skipped == "" {
			return proposal{Retries, why, i + 1, p.steps[i].wait, changed}
		}
		why = append(why, fmt.Sprintf("step %d is skipped: %s", i+1, skipped))
	}
	return proposal{outcome: NoStep, why: why}
}

func broken(p *Policy, err error) proposal {
	at, _ := errors.AsType[evalError](err)
	return proposal{outcome: Broken, why: []string{Problem{p.File, at.line, "policy " + p.Name + problemDetail + err.Error()}.String()}}
}

func unknownSettingsNote(offer proposal) string {
	if slices.ContainsFunc(offer.why, func(why string) bool { return strings.HasSuffix(why, needsSettings) }) {
		return " that works without the session's settings"
	}
	return ""
}

func (offer proposal) asShadow(p *Policy, decided bool, decider string) ShadowResult {
	result := ShadowResult{
		Policy: p.Name, Revision: p.Revision, Retry: offer.outcome == Retries, Step: offer.step, Wait: offer.wait,
	}
	if len(offer.changed) > 0 {
		result.Changed = offer.changed
	}
	if !result.Retry {
		result.Advice = p.advice
	}
	if decided {
		result.Behind = decider
	}
	return result
}
