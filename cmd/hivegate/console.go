package main

import (
	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/internal/console"
	"github.com/hivegate/hivegate/internal/retry"
)

// startConsole starts recording what only the console and dashboards need, before any statement begins.
func (g *gateway) startConsole(s *settings) (stop func(), err error) {
	if err := s.console.check(); err != nil {
		return nil, err
	}
	recorder := console.StartRecorder(s.auditLocation(), g.log)
	g.engine.Observe(observer{g, recorder})
	g.metrics.Watch("breakers_tripped", "Breakers that are resting a policy or a user.", func() float64 { return float64(len(g.engine.Rests())) })
	g.metrics.Watch("last_reload_successful", "0 while the files have a mistake, and earlier settings are in use.", func() float64 {
		if last := g.lastReload.Load(); last != nil && last.err != nil {
			return 0
		}
		return 1
	})
	return recorder.Close, nil
}

// An observer passes the engine's news on to the recorder.
type observer struct {
	*gateway
	recorder *console.Recorder
}

func (o observer) Counted(user, queue string, _ audit.Outcome) { o.recorder.Count(user, queue) }

func (o observer) Recorded(record *audit.Record, sightings map[int]retry.Sighting) {
	o.metrics.TimeLost.Add(max(record.Lost().Seconds(), 0))
	rules := o.engine.Rules()
	ending := console.Ending{Record: record, Sightings: map[int]console.Sighting{}, YARN: rules.YARN, Classifier: rules.Classifier}
	for number, sighting := range sightings {
		ending.Sightings[number] = console.Sighting(sighting)
	}
	o.recorder.Survey(ending)
}

func (g *gateway) newConsole(s *settings) *console.Console {
	return console.New(console.Options{
		Audit: s.auditLocation(), Live: g.live, Log: g.log,
		YARN: g.engine.Rules().YARN.Manager(), TezUI: s.console.tezUI, Trace: s.console.traceURL,
	})
}

func (g *gateway) live() console.Live {
	rules := g.engine.Rules()
	live := console.Live{Policies: rules.Policies, Classifier: rules.Classifier, Observing: rules.Observe, AuditErr: g.engine.AuditErr()}
	for _, rest := range g.engine.Rests() {
		live.Rests = append(live.Rests, console.Rest(rest))
	}
	if last := g.lastReload.Load(); last != nil {
		live.Reload = &console.Reload{At: last.at}
		if last.err != nil {
			live.Reload.Error = last.err.Error()
		}
	}
	return live
}
