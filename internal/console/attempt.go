package console

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/hivegate/hivegate/internal/audit"
)

const (
	tasksPerPage = 100
	maxAttempt   = 1000
)

var tabs = []string{"graph", "swimlane", "tasks", "counters", "heap"}

// A side is one attempt with its DAG.
type side struct {
	audit.Attempt
	DAG      *audit.DAG
	Graph    *graph
	Swimlane timeline
}

// numberedDAG returns the DAG of the attempt that a parameter names.
func numberedDAG(r *http.Request, rec *audit.Record, dags map[int]*audit.DAG, parameter string, fallback int) (*audit.DAG, error) {
	n, err := number(r, parameter, fallback, maxAttempt)
	if err == nil && (dags[n] == nil || n > len(rec.Attempts)) {
		err = mistake(http.StatusNotFound, "no DAG is stored for attempt %d: it ran none, or its statement has only just ended", n)
	}
	return dags[n], err
}

func sideOf(r *http.Request, rec *audit.Record, dag *audit.DAG, direction string) side {
	query := r.URL.Query()
	options := graphOptions{sources: query.Get("sources") != "off", vertical: cmp.Or(query.Get("direction"), direction) == "down"}
	return side{Attempt: rec.Attempts[dag.Attempt-1], DAG: dag, Graph: layOut(dag, options), Swimlane: swimlane(dag)}
}

func attemptDAG(r *http.Request, s *audit.Store) (*audit.DAG, error) {
	rec, dags, err := recordAndDAGs(r, s)
	if err != nil {
		return nil, err
	}
	return numberedDAG(r, rec, dags, "attempt", 1)
}

type taskPage struct {
	Tasks    []audit.Task `json:"tasks"`
	Matching int          `json:"matching"`
	// Previous and Next are the numbers of those pages, if they exist.
	Previous int `json:"previous,omitempty"`
	Next     int `json:"next,omitempty"`
}

func attemptTasks(r *http.Request, s *audit.Store) (taskPage, error) {
	rec, dags, err := recordAndDAGs(r, s)
	if err != nil {
		return taskPage{}, err
	}
	dag, err := numberedDAG(r, rec, dags, "attempt", 1)
	if err != nil {
		return taskPage{}, err
	}
	return tasksOf(r, s, rec.ID, dag)
}

func tasksOf(r *http.Request, s *audit.Store, id string, dag *audit.DAG) (p taskPage, err error) {
	n, err := number(r, "page", 1, maxTasks/tasksPerPage)
	if err != nil {
		return p, err
	}
	p.Tasks, p.Matching, err = s.Tasks(r.Context(), id, dag.Attempt, r.URL.Query().Get("vertex"), (n-1)*tasksPerPage, tasksPerPage)
	if p.Previous = n - 1; n*tasksPerPage < p.Matching {
		p.Next = n + 1
	}
	return p, err
}

type attemptPage struct {
	side
	Record     *audit.Record
	Links      []link
	Comparable bool
	Tab        string
	Tabs       []string

	Counters []counterGroup
	Heap     *heapChart
	taskPage
}

func (c *Console) attempt(r *http.Request, s *audit.Store) (*attemptPage, error) {
	rec, dags, err := recordAndDAGs(r, s)
	if err != nil {
		return nil, err
	}
	dag, err := numberedDAG(r, rec, dags, "attempt", 1)
	if err != nil {
		return nil, err
	}
	p := &attemptPage{
		side: sideOf(r, rec, dag, "right"), Record: rec, Tab: cmp.Or(r.URL.Query().Get("tab"), tabs[0]), Tabs: tabs, Comparable: len(dags) > 1,
	}
	p.Links = c.links(p.Attempt, dag)
	vertex := r.URL.Query().Get("vertex")
	switch p.Tab {
	case "graph", "swimlane":
	case "heap":
		p.Heap = newHeapChart(p.DAG.Heap)
	case "counters":
		counters := p.DAG.Counters
		if i := slices.IndexFunc(p.DAG.Vertices, func(v audit.Vertex) bool { return v.Name == vertex }); i >= 0 {
			counters = p.DAG.Vertices[i].Counters
		}
		p.Counters = tabulate(counters)
	case "tasks":
		p.taskPage, err = tasksOf(r, s, rec.ID, dag)
	default:
		err = mistake(http.StatusBadRequest, "tab must be one of %v, not %q", tabs, p.Tab)
	}
	return p, err
}

type comparePage struct {
	Record   *audit.Record
	Sides    [2]side
	Changes  []settingChange
	Counters []counterGroup
}

// compare shows, unless told otherwise, the first and the last attempt that have a DAG.
func compare(r *http.Request, s *audit.Store) (*comparePage, error) {
	rec, dags, err := recordAndDAGs(r, s)
	if err != nil {
		return nil, err
	}
	numbers := slices.Sorted(maps.Keys(dags))
	if len(numbers) < 2 {
		return nil, mistake(http.StatusNotFound, "fewer than two of this statement's attempts have a stored DAG")
	}
	left, err := numberedDAG(r, rec, dags, "left", numbers[0])
	if err != nil {
		return nil, err
	}
	right, err := numberedDAG(r, rec, dags, "right", numbers[len(numbers)-1])
	if err != nil {
		return nil, err
	}
	sides := [2]side{sideOf(r, rec, left, "down"), sideOf(r, rec, right, "down")}
	return &comparePage{
		Record: rec, Sides: sides, Counters: tabulate(left.Counters, right.Counters),
		Changes: changesBetween(sides[0].Attempt, sides[1].Attempt),
	}, nil
}

type counterGroup struct {
	Name string
	// Rows have a cell for each column, by the counter's name.
	Rows map[string][]string
}

func tabulate(columns ...audit.Counters) (table []counterGroup) {
	groups := map[string]map[string][]string{}
	for column, counters := range columns {
		for group, values := range counters {
			if groups[group] == nil {
				groups[group] = map[string][]string{}
			}
			for name, value := range values {
				if groups[group][name] == nil {
					groups[group][name] = slices.Repeat([]string{"–"}, len(columns))
				}
				groups[group][name][column] = comma(value)
			}
		}
	}
	for _, name := range groupsInOrder(groups) {
		table = append(table, counterGroup{lastName(name), groups[name]})
	}
	return table
}
