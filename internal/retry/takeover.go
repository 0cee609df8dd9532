package retry

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/internal/statement"
	"github.com/hivegate/hivegate/overlay"
)

// After a first failure Hive repeats the same doomed plan before the gateway hears of it. This file turns
// that rerun off where the gateway is sure to do at least as well, and knows when it is then owed.

const (
	// refusalMemory is how long a server is taken to refuse the key, since each refusal is an error in its log.
	refusalMemory = 10 * time.Minute
	maxRemembered = 10000
)

var heapClasses = []classifier.Class{
	classifier.MapJoinOOM, classifier.HashAggregationOOM, classifier.SortBufferOOM,
	classifier.ShuffleOOM, classifier.WriterOOM, classifier.TaskOOM,
}

func (s *Statement) takeOverRerun() {
	e := s.engine
	if s.rules.KeepHiveRerun || steersRerun(s.chosen) || !e.lessons.allowTakeover(s.Session.Cluster) ||
		!s.sureToPassGate() || !s.memoryPoliciesLive() {
		return
	}
	s.added, s.owesRerun = s.added.Merge(overlay.Settings{overlay.RerunCount: "0"}), true
}

func steersRerun(chosen overlay.Settings) bool {
	for key := range chosen {
		if strings.HasPrefix(key, overlay.ReexecPrefix) || strings.HasPrefix(key, "hive.query.reexecution.") {
			return true
		}
	}
	return false
}

// sureToPassGate predicts the safety rules. Hive may materialize a common table expression, with a move task.
func (s *Statement) sureToPassGate() bool {
	if s.Kind == statement.Read && !s.HasWith {
		return true
	}
	return !s.Substitutes && (s.fix != nil && s.fix.Proven || s.engine.lessons.isProven(s))
}

// A takeoverCache remembers, for one set of policies, whose heap errors they retry. Where a policy looks at
// more than the key does, the rerun that is then owed makes up for a wrong answer.
type takeoverCache struct {
	mu   sync.Mutex
	live map[[5]string]bool
}

func (s *Statement) memoryPoliciesLive() bool {
	resting := s.engine.breaker.resting(s.Session.User, s.rules.Policies, s.started)
	evaluate := func() bool {
		facts := s.baseFacts()
		facts.Resting = resting
		return !slices.ContainsFunc(heapClasses, func(class classifier.Class) bool { return !s.rules.Policies.Retries(class, facts) })
	}
	if len(resting) > 0 {
		return evaluate()
	}
	cache, key := &s.rules.takeover, [5]string{s.Session.User, s.database, string(s.Kind), s.Client, s.Session.Application()}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	live, known := cache.live[key]
	if !known {
		live = evaluate()
		cache.live = remember(cache.live, key, live)
	}
	return live
}

// remember adds to a bounded map, which starts afresh when it is full.
func remember[K comparable, V any](known map[K]V, key K, value V) map[K]V {
	if known == nil || len(known) >= maxRemembered {
		known = map[K]V{}
	}
	known[key] = value
	return known
}

// hiveWouldRerun mirrors Hive's re-execution strategies, less those that a quoted row or a user's own error sets off.
func (r *recovery) hiveWouldRerun(f *failure) bool {
	d := f.facts.Failure
	switch {
	case d.Class == classifier.AMLost || len(r.inherited(f)) > 0:
		return true
	case !f.vertexFailed():
		return false
	case slices.Contains(heapClasses, d.Class):
		return true
	case d.Owner == classifier.OwnerUser:
		return false
	default: // Hive 4 copies the queue into its overlay, and so reruns any failed vertex.
		return strings.Contains(f.Message, "OutOfMemoryError") || f.facts.Queue != "" && majorVersion(f.facts.HiveVersion) != 3
	}
}

func (f *failure) vertexFailed() bool { return strings.Contains(f.Message, "Vertex failed,") }

// inherited returns the reexec.overlay settings of the session or the site, once Hive would have applied them.
func (r *recovery) inherited(f *failure) overlay.Settings {
	settings := overlay.Settings{}
	for key, value := range r.settings.Merge(r.chosen) {
		bare, prefixed := strings.CutPrefix(key, overlay.ReexecPrefix)
		if _, applied := r.added[bare]; prefixed && (applied || f.vertexFailed()) && !strings.HasPrefix(bare, "hive.query.reexecution.") {
			settings[bare] = value
		}
	}
	return settings
}

func withoutRerunCount(settings overlay.Settings) overlay.Settings {
	settings = maps.Clone(settings)
	delete(settings, overlay.RerunCount)
	return settings
}

// noteProof remembers a statement that has passed the safety rules. Hive 4 reruns write conflicts on Iceberg by
// itself and the gateway does not, so those tables are left out.
func (r *recovery) noteProof(f *failure) {
	if f.plan != nil && f.vertexFailed() && !slices.ContainsFunc(f.plan.Targets(), func(t statement.Target) bool { return t.StorageHandler != "" }) {
		r.engine.lessons.prove(r.Statement)
	}
}

// lessons are what earlier statements have shown about servers and statements. Losing them is harmless.
type lessons struct {
	mu          sync.RWMutex
	refusedAt   map[string]time.Time
	siteOverlay map[string]bool
	proven      map[string]bool
}

func (l *lessons) rerunKeyRefused(cluster string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refusedAt = remember(l.refusedAt, cluster, time.Now())
}

func (l *lessons) admitsRerunKey(cluster string) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	refused, ever := l.refusedAt[cluster]
	return !ever || time.Since(refused) > refusalMemory
}

func (l *lessons) allowTakeover(cluster string) bool {
	l.mu.RLock()
	site := l.siteOverlay[cluster]
	l.mu.RUnlock()
	return !site && l.admitsRerunKey(cluster)
}

// sawSettings looks for an overlay in the server's own configuration.
func (l *lessons) sawSettings(cluster string, settings, chosen overlay.Settings) {
	site := false
	for key := range settings {
		_, own := chosen[key]
		site = site || !own && strings.HasPrefix(key, overlay.ReexecPrefix)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.siteOverlay = remember(l.siteOverlay, cluster, site)
}

func (l *lessons) prove(s *Statement) {
	id := s.fixID()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.proven = remember(l.proven, id, true)
}

func (l *lessons) isProven(s *Statement) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return len(l.proven) > 0 && l.proven[s.fixID()]
}
