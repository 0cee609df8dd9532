package console

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/overlay"
)

const pageSize = 50

type statementsPage struct {
	Records []*audit.Record `json:"records"`
	// Next is the value of `after` for the next page, if there is one.
	Next string `json:"next,omitempty"`
}

// Outcomes are the choices of the filter.
func (statementsPage) Outcomes() []audit.Outcome { return audit.StatementOutcomes() }

func statements(r *http.Request, s *audit.Store) (p statementsPage, err error) {
	get := func(name string) string { return strings.TrimSpace(r.URL.Query().Get(name)) }
	filter := audit.Filter{
		User: get("user"), Queue: get("queue"), Class: get("class"), Policy: get("policy"), Outcome: audit.Outcome(get("outcome")),
		Fingerprint: get("fingerprint"), Signature: get("signature"), Search: get("search"), After: get("after"),
	}
	limit, err := number(r, "limit", pageSize, maxRows)
	if err != nil {
		return p, err
	}
	since, err := period(r, 0)
	if err != nil {
		return p, err
	}
	if filter.Limit = limit + 1; since > 0 {
		filter.Since = time.Now().Add(-since)
	}
	if err := filter.Check(); err != nil {
		return p, mistake(http.StatusBadRequest, "%v", err)
	}
	if p.Records, err = audit.Collect(s.Records(r.Context(), filter)); len(p.Records) > limit {
		p.Records, p.Next = p.Records[:limit], p.Records[limit-1].Cursor()
	}
	return p, err
}

func record(r *http.Request, s *audit.Store) (*audit.Record, error) {
	return s.Get(r.Context(), r.PathValue("id"))
}

type statementPage struct {
	*audit.Record
	Steps    []step
	Timeline timeline
	Trace    string
	// Comparable says that two attempts have DAGs.
	Comparable bool
}

// A step is an attempt with all that the page says of it.
type step struct {
	audit.Attempt
	Changes []settingChange
	// Source is the text of the policy behind the attempt.
	Source string
	// HiveRerunOff says that the gateway took over what Hive would have retried by itself.
	HiveRerunOff bool
	Graph        *graph
	Notes        []string
	Links        []link
}

type settingChange struct {
	Key, Before, After string
	// Dropped says that the gateway no longer set the key.
	Dropped bool
}

type link struct{ Name, URL string }

func (c *Console) statement(r *http.Request, s *audit.Store) (*statementPage, error) {
	rec, dags, err := recordAndDAGs(r, s)
	if err != nil {
		return nil, err
	}
	p := &statementPage{Record: rec, Timeline: attemptsTimeline(rec), Comparable: len(dags) > 1}
	if c.Trace != "" && rec.TraceID != "" {
		p.Trace = strings.ReplaceAll(c.Trace, "{trace_id}", url.QueryEscape(rec.TraceID))
	}
	var previous audit.Attempt
	for _, attempt := range rec.Attempts {
		dag := dags[attempt.Number]
		next := step{Attempt: attempt, Changes: changesBetween(previous, attempt), Links: c.links(attempt, dag)}
		next.HiveRerunOff = attempt.Overlay[overlay.RerunCount] == "0"
		if dag != nil {
			next.Graph, next.Notes = layOut(dag, graphOptions{sources: true, vertical: true}), dag.Notes
		}
		if next.Source, err = s.PolicySource(r.Context(), attempt.Revision); err != nil {
			return nil, err
		}
		p.Steps, previous = append(p.Steps, next), attempt
	}
	return p, nil
}

func recordAndDAGs(r *http.Request, s *audit.Store) (*audit.Record, map[int]*audit.DAG, error) {
	rec, err := record(r, s)
	if err != nil {
		return nil, nil, err
	}
	dags, err := s.DAGs(r.Context(), rec.ID)
	byAttempt := map[int]*audit.DAG{}
	for _, dag := range dags {
		byAttempt[dag.Attempt] = dag
	}
	return rec, byAttempt, err
}

// changesBetween compares what the gateway added to an attempt with what another ran under.
// Turning Hive's own rerun off is routine, and is left out.
func changesBetween(before, after audit.Attempt) (changes []settingChange) {
	settings := before.Overlay
	if before.Facts != nil {
		settings = before.Facts.Settings.Merge(settings)
	}
	for _, key := range slices.Sorted(maps.Keys(before.Overlay.Merge(after.Overlay))) {
		was, known := settings[key]
		now, added := after.Overlay[key]
		routine := key == overlay.RerunCount && (now == "0" || !added && was == "0")
		if !routine && (!known || !added || was != now) {
			changes = append(changes, settingChange{Key: key, Before: was, After: now, Dropped: !added})
		}
	}
	return changes
}

// withoutLogin keeps the gateway's own name and password for a server off the pages.
func withoutLogin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	parsed.User = nil
	return parsed.String()
}

func (c *Console) links(attempt audit.Attempt, dag *audit.DAG) (links []link) {
	var application, dagID string
	if d := attempt.Diagnosis; d != nil {
		application, dagID = d.Application, d.DAG
	}
	if dag != nil {
		application, dagID = cmp.Or(dag.Application, application), cmp.Or(dag.ID, dagID)
	}
	if c.YARN != "" && application != "" {
		links = append(links, link{"YARN", strings.TrimRight(c.YARN, "/") + "/cluster/app/" + url.PathEscape(application)})
	}
	if c.TezUI != "" && dagID != "" {
		links = append(links, link{"Tez UI", strings.TrimRight(c.TezUI, "/") + "/#/dag/" + url.PathEscape(dagID)})
	}
	return links
}

type repeatsPage struct {
	Recurring    []*audit.Repeat `json:"recurring"`
	Unclassified []*audit.Repeat `json:"unclassified"`
}

func repeats(r *http.Request, s *audit.Store) (p repeatsPage, err error) {
	top, err := number(r, "limit", 20, 200)
	if err == nil {
		p.Recurring, err = s.Recurring(r.Context(), top)
	}
	if err == nil {
		p.Unclassified, err = s.Unclassified(r.Context(), top)
	}
	return p, err
}
