package console

import (
	"context"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/internal/yarn"
)

const (
	countEvery = 2 * time.Second
	// maxSources bounds the counts that wait in memory; further users are counted without their names.
	maxSources = 10000
	// The statements that wait for their DAGs are bounded in number and in size.
	maxWaiting      = 256
	maxWaitingBytes = 64 << 20
	surveyors       = 2
	surveyTimeout   = 30 * time.Second
	storeTimeout    = 10 * time.Second
	// At a shutdown, YARN gets this long, and the database as long again.
	closeGrace = 3 * time.Second
)

// A Sighting is what HiveServer2 showed of an attempt. It is raw, and is never stored as it is.
type Sighting struct {
	Plan     string
	Log      []string
	Progress [][]string
}

// An Ending is a finished statement, and the means to look its DAGs up. YARN may be nil.
type Ending struct {
	Record     *audit.Record
	Sightings  map[int]Sighting
	YARN       *yarn.Client
	Classifier *classifier.Classifier
}

func (e Ending) size() int64 {
	bytes := len(e.Record.Statement)
	for _, sighting := range e.Sightings {
		bytes += len(sighting.Plan) + totalLength(sighting.Log)
		for _, row := range sighting.Progress {
			bytes += totalLength(row)
		}
	}
	return int64(bytes)
}

func totalLength(texts []string) (bytes int) {
	for _, text := range texts {
		bytes += len(text)
	}
	return bytes
}

// A Recorder stores, in the background, what only the console needs: counts of all statements, and DAGs.
// It never blocks its caller, and drops work rather than fall behind.
type Recorder struct {
	audit        connection
	log          *slog.Logger
	endings      chan Ending
	waitingBytes atomic.Int64
	closing      chan struct{}
	work         sync.WaitGroup

	stopSurveying, stopStoring context.CancelFunc

	mu     sync.Mutex
	counts map[audit.Source]int64
}

// StartRecorder starts one for the audit at the location.
func StartRecorder(location string, log *slog.Logger) *Recorder {
	r := &Recorder{
		audit: connection{location: location}, log: log,
		endings: make(chan Ending, maxWaiting), closing: make(chan struct{}), counts: map[audit.Source]int64{},
	}
	storing, stopStoring := context.WithCancel(context.Background())
	surveying, stopSurveying := context.WithCancel(storing)
	r.stopSurveying, r.stopStoring = stopSurveying, stopStoring
	r.work.Go(func() { r.keepCounting(storing) })
	for range surveyors {
		r.work.Go(func() { r.keepSurveying(surveying, storing) })
	}
	return r
}

// Count notes that a statement has ended.
func (r *Recorder) Count(user, queue string) {
	r.count(audit.Source{Hour: time.Now().Truncate(time.Hour), User: clip(user), Queue: clip(queue)}, 1)
}

// clip keeps as much of a name, which clients choose, as the audit does. It copies, since
// a part of a string keeps all of it in memory.
func clip(name string) string { return strings.Clone(name[:min(len(name), audit.MaxKeyBytes)]) }

func (r *Recorder) count(from audit.Source, statements int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.counts) >= maxSources && r.counts[from] == 0 {
		from = audit.Source{Hour: from.Hour}
	}
	r.counts[from] += statements
}

func (r *Recorder) keepCounting(ctx context.Context) {
	for open := true; open; {
		select {
		case <-time.After(countEvery):
		case <-r.closing:
			open = false
		}
		r.mu.Lock()
		counts := r.counts
		r.counts = map[audit.Source]int64{}
		r.mu.Unlock()
		// The journal reports a broken audit, so this only keeps the counts for later.
		if len(counts) > 0 && r.store(ctx, func(ctx context.Context, s *audit.Store) error { return s.Count(ctx, counts) }) != nil {
			for from, statements := range counts {
				r.count(from, statements)
			}
		}
	}
}

func (r *Recorder) store(ctx context.Context, write func(context.Context, *audit.Store) error) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return r.audit.with(ctx, func(s *audit.Store) error { return write(ctx, s) })
}

// Survey has the DAGs of a statement's attempts saved.
func (r *Recorder) Survey(ending Ending) {
	if len(ending.Sightings) == 0 {
		return
	}
	if r.waitingBytes.Add(ending.size()) <= maxWaitingBytes {
		select {
		case r.endings <- ending:
			return
		default:
		}
	}
	r.waitingBytes.Add(-ending.size())
	r.log.Warn("a statement's DAGs are not saved, since too many are waiting", "audit", ending.Record.ID)
}

func (r *Recorder) keepSurveying(surveying, storing context.Context) {
	for {
		var ending Ending
		select {
		case ending = <-r.endings:
		case <-r.closing:
			select {
			case ending = <-r.endings:
			default:
				return
			}
		}
		r.saveDAGs(surveying, storing, ending)
		r.waitingBytes.Add(-ending.size())
	}
}

func (r *Recorder) saveDAGs(surveying, storing context.Context, ending Ending) {
	defer func() { // A bug in reading a strange log must not end every client's session.
		if bug := recover(); bug != nil {
			r.log.Error("a bug kept a DAG from being saved", "audit", ending.Record.ID, "panic", bug, "stack", string(debug.Stack()))
		}
	}()
	for _, dag := range summarize(surveying, ending, r.log) {
		if err := r.store(storing, func(ctx context.Context, s *audit.Store) error { return s.SaveDAG(ctx, ending.Record.ID, dag) }); err != nil {
			r.log.Warn("a DAG could not be saved", "audit", ending.Record.ID, "error", err)
		}
	}
}

// Close stores what is waiting, as far as a few seconds allow.
func (r *Recorder) Close() {
	close(r.closing)
	defer r.stopStoring()
	defer time.AfterFunc(closeGrace, r.stopSurveying).Stop()
	defer time.AfterFunc(2*closeGrace, r.stopStoring).Stop()
	r.work.Wait()
	r.audit.close()
}
