package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/hivegate/hivegate/overlay"
)

// jitter is how far a wait may stray from what a step asks, so that statements that failed together part ways.
const jitter = 0.25

// Outcome is what one policy made of a failure.
type Outcome string

// The outcomes.
const (
	Retries    Outcome = "retries"
	Stops      Outcome = "stops"
	NoMatch    Outcome = "no match"
	NoStep     Outcome = "no step left"
	Rests      Outcome = "resting"
	Broken     Outcome = "error"
	Disabled   Outcome = "off"
	NotReached Outcome = "not reached" // It matches, but an earlier policy has decided.
)

// Verdict explains one policy's part in a decision.
type Verdict struct {
	Policy  string   `json:"policy"`
	Mode    Mode     `json:"mode"`
	Outcome Outcome  `json:"outcome"`
	Why     []string `json:"why,omitempty"`
}

// Decide says what to do about a failure. The first live policy that matches, and stops or has a step left, decides.
// It is pure: the same facts give the same decision, jitter included.
func (s *Set) Decide(f Facts) Decision {
	d, _ := s.decide(f, false)
	return d
}

// Explain is Decide, with a verdict for every policy.
func (s *Set) Explain(f Facts) (Decision, []Verdict) {
	return s.decide(f, true)
}

func (s *Set) decide(f Facts, explain bool) (d Decision, verdicts []Verdict) {
	e := s.newEnv(f)
	decided := false
	var reasons []string
	for _, p := range s.policies {
		if decided && p.Mode == Live && !explain {
			continue
		}
		offer := s.propose(p, e, f.Resting, explain)
		switch {
		case decided && p.Mode == Live:
			if offer.outcome != NoMatch {
				offer = proposal{outcome: NotReached, why: []string{d.Policy + " comes first"}}
			}
		case offer.outcome == Broken:
			d.Problems = append(d.Problems, offer.why...)
			if p.Mode == Live {
				reasons = append(reasons, "policy "+p.Name+" could not be evaluated")
			}
		case p.Mode == Shadow:
			if offer.outcome == Retries || offer.outcome == Stops {
				d.Shadow = append(d.Shadow, offer.asShadow(p, decided, d.Policy))
			}
		case offer.outcome == Retries:
			decided, reasons = true, nil
			d.retry(p, offer, f)
		case offer.outcome == Stops:
			decided, reasons = true, append(reasons, "policy "+p.Name+" stops it")
			d.advise(p)
		case offer.outcome == Rests:
			reasons = append(reasons, "policy "+p.Name+" is resting, because its retries keep failing")
		case offer.outcome == NoStep:
			reasons = append(reasons, "policy "+p.Name+" has no step left"+unknownSettingsNote(offer))
			if d.Advice == "" {
				d.advise(p)
			}
		}
		if explain {
			verdicts = append(verdicts, Verdict{p.Name, p.Mode, offer.outcome, offer.why})
		}
	}
	if !d.Retry {
		d.Reason = cmp.Or(strings.Join(reasons, "; "), "no policy matches")
	}
	return d, verdicts
}

func (d *Decision) advise(p *Policy) {
	d.Policy, d.Revision, d.Advice = p.Name, p.Revision, p.advice
}

func (d *Decision) retry(p *Policy, offer proposal, f Facts) {
	d.Retry, d.Policy, d.Revision, d.Advice = true, p.Name, p.Revision, ""
	d.Step, d.BaseWait, d.Wait = offer.step, offer.wait, jittered(offer.wait, f)
	d.RerunWriteConflict = p.rerunWriteConflict

	carried := f.Overlay.Merge(nil)
	delete(carried, overlay.RerunCount) // Carried on, it would double the runs of every later attempt.
	if len(offer.changed) > 0 {
		d.Changed = offer.changed
	}
	if all := carried.Merge(offer.changed); len(all) > 0 {
		d.Overlay = all
	}
}

// jittered draws from the facts, not from a random source, so that a decision can be replayed.
func jittered(wait time.Duration, f Facts) time.Duration {
	if wait == 0 {
		return 0
	}
	sum := sha256.Sum256(fmt.Appendln(nil, f.Now.UnixNano(), f.User, f.ClientAddress, f.Fingerprint, f.Attempt))
	draw := float64(binary.BigEndian.Uint32(sum[:])) / math.MaxUint32
	return time.Duration(float64(wait) * (1 - jitter + 2*jitter*draw)).Round(time.Millisecond)
}
