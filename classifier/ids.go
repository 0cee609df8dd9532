package classifier

import (
	"regexp"
	"strings"
)

var idPattern = regexp.MustCompile(`^(application|appattempt|job|dag|vertex|task|attempt|container)_(?:e\d{1,9}_)?(\d{1,19}_\d{1,10})((?:_(?:\d{1,10}|m|r)){0,4})$`)

// idFields is how many fields follow the application's in each kind of Tez id.
var idFields = map[string]int{"dag": 1, "vertex": 2, "task": 3, "attempt": 4}

// WithID returns the diagnosis with a YARN, Tez or MapReduce id filled in, and all that follow from it: an attempt
// names its task, vertex, DAG and application. Ids that are already known stay, and anything that is no id, or
// belongs to another application, changes nothing.
func (d Diagnosis) WithID(id string) Diagnosis {
	groups := idPattern.FindStringSubmatch(id)
	if groups == nil {
		return d
	}
	kind, application, fields := groups[1], groups[2], strings.Split(groups[3], "_")
	if fill(&d.Application, "application_"+application); d.Application != "application_"+application {
		return d
	}
	parent := func(kind string, n int) string { return kind + "_" + application + strings.Join(fields[:n+1], "_") }
	switch n := len(fields) - 1; {
	case kind == "container" && n == 2:
		fill(&d.Container, strings.Clone(id))
	case kind == "attempt" && n == 3: // MapReduce has neither DAGs nor vertices.
		fill(&d.Task, parent("task", 2))
		fill(&d.Attempt, parent("attempt", 3))
	case n == idFields[kind]:
		for kind, field := range map[string]*string{"dag": &d.DAG, "vertex": &d.VertexID, "task": &d.Task, "attempt": &d.Attempt} {
			if idFields[kind] <= n {
				fill(field, parent(kind, idFields[kind]))
			}
		}
	}
	return d
}

func fill(field *string, value string) {
	if *field == "" {
		*field = value
	}
}

// maxDetail is how much of a trace's trusted text is searched for ids and figures.
const maxDetail = 4096

func (t *trace) detail() string { return t.trusted[:min(len(t.trusted), maxDetail)] }

var nodeName = regexp.MustCompile(`(?:error: node: |on host: |\bnode )([a-z\d][a-z\d.-]{0,252})(?:/[\d.]+ :|\. exit|:\d+ failed)`)

// locate fills in where the verdict's trace ran.
func (d Diagnosis) locate(r *report, t *trace) Diagnosis {
	s := t.section
	d.Vertex = strings.Clone(s.vertex)
	d = d.WithID(s.vertexID).WithID(s.task).WithID(s.attempt)
	searched := 0
	for _, other := range r.traces {
		if other.section != s || searched > 4*maxDetail {
			continue
		}
		text := other.detail()
		searched += len(text)
		for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return c > 'z' || c != '_' && !isAlphanumeric(byte(c)) }) {
			word = strings.Replace(word, "containercontainer_", "container_", 1) // One of Tez's messages lacks the space.
			// An attempt's text also names the attempts that it read from, or that used its container before.
			if strings.Contains(word, "_") && (s.vertexID == "" || strings.HasPrefix(word, "container_")) {
				d = d.WithID(word)
			}
		}
		if groups := nodeName.FindStringSubmatch(text[:min(len(text), maxHeader)]); groups != nil {
			fill(&d.Node, strings.Clone(groups[1]))
		}
	}
	return d
}
