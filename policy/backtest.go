package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hivegate/hivegate/classifier"
)

// maxExamples is how many record ids a Change keeps.
const maxExamples = 3

// Change is one way in which a candidate set decides otherwise than was decided at the time.
type Change struct {
	Class    classifier.Class `json:"class"`
	Was      string           `json:"was"`
	Now      string           `json:"now"`
	Count    int              `json:"count"`
	Examples []string         `json:"examples"`
}

// Backtest replays recorded decisions through a candidate set, whose shadow policies count as live.
type Backtest struct {
	Replayed int
	Changed  int
	// Unsure counts the failures that were recorded without settings, and which the candidate might retry with them.
	Unsure int

	candidate *Set
	changes   map[[3]string]*Change
}

// NewBacktest starts a backtest of candidate.
func NewBacktest(candidate *Set) *Backtest {
	return &Backtest{candidate: candidate.withShadowsLive(), changes: map[[3]string]*Change{}}
}

// Replay decides once more on the facts of a stored decision.
func (b *Backtest) Replay(id string, f Facts, recorded Decision) {
	b.Replayed++
	d := b.candidate.Decide(f)
	if f.Settings == nil && !d.Retry && b.candidate.couldMatch(f, (*Policy).retriesLive) {
		b.Unsure++
	}
	was, now := recorded.String(), d.String()
	if was == now {
		return
	}
	b.Changed++
	key := [3]string{string(f.Failure.Class), was, now}
	change := b.changes[key]
	if change == nil {
		change = &Change{Class: f.Failure.Class, Was: was, Now: now}
		b.changes[key] = change
	}
	if change.Count++; len(change.Examples) < maxExamples {
		change.Examples = append(change.Examples, id)
	}
}

// Changes lists the changes, the most frequent first.
func (b *Backtest) Changes() []*Change {
	return slices.SortedFunc(maps.Values(b.changes), func(x, y *Change) int {
		return cmp.Or(y.Count-x.Count, cmp.Compare(x.Class, y.Class), cmp.Compare(x.Was, y.Was), cmp.Compare(x.Now, y.Now))
	})
}
