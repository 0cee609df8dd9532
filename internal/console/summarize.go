package console

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/internal/statement"
	"github.com/hivegate/hivegate/internal/yarn"
)

// summarize makes a DAG for each attempt that ran one, out of YARN's logs, Hive's progress report and the plan.
func summarize(ctx context.Context, e Ending, log *slog.Logger) (dags []audit.DAG) {
	tables := map[string]string{} // By alias. The attempt that succeeds has no plan, but has the same aliases.
	application := ""
	for _, attempt := range e.Record.Attempts {
		sighting, ran := e.Sightings[attempt.Number]
		if !ran {
			continue
		}
		b := builder{DAG: audit.DAG{Attempt: attempt.Number}, tables: tables}
		var place classifier.Diagnosis
		if attempt.Diagnosis != nil {
			place = *attempt.Diagnosis
		}
		b.ID, b.Application = place.DAG, place.Application
		outlines := statement.Outlines(sighting.Plan)
		b.addProgress(sighting.Progress)
		if e.YARN != nil {
			if survey, err := surveyWhenEnded(ctx, e, place, attempt.QueryID, sighting.Log, application); err == nil {
				b.addSurvey(survey)
			} else if len(b.Vertices)+len(outlines) > 0 {
				log.Warn("a DAG could not be read from YARN", "audit", e.Record.ID, "attempt", attempt.Number, "error", err)
				b.Notes = append(b.Notes, "YARN's logs could not be read; the gateway's log says why.")
			}
		}
		b.addPlan(outlines, place.Vertex)
		b.nameEnds(e.Record)
		if len(b.Vertices) > 1 && slices.Equal(b.From, []string{"progress"}) {
			b.borrowEdges(dags)
		}
		if attempt.Outcome != audit.Succeeded && place.Vertex != "" && b.Status != succeeded {
			b.vertex(place.Vertex).Status = failed
		}
		if application = b.Application; len(b.Vertices) > 0 {
			dags = append(dags, b.bounded())
		}
	}
	return dags
}

// surveyWhenEnded looks again if Hive heard of the DAG's end before the application master had logged it.
func surveyWhenEnded(ctx context.Context, e Ending, place classifier.Diagnosis, queryID string, log []string, lastApplication string) (*yarn.Survey, error) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	survey, err := e.YARN.Survey(ctx, e.Classifier, place, queryID, log, lastApplication)
	if err == nil && survey.DAG.Ended.IsZero() {
		time.Sleep(500 * time.Millisecond)
		if later, err := e.YARN.Survey(ctx, e.Classifier, place, queryID, log, lastApplication); err == nil {
			survey = later
		}
	}
	return survey, err
}
