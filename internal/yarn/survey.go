package yarn

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/hivegate/hivegate/classifier"
)

// A Survey is all that YARN shows of a query's last DAG, however that ended.
type Survey struct {
	Report
	// Inputs are the aliases of the tables that each vertex scans, and Outputs the vertices that write files.
	Inputs  map[string][]string
	Outputs []string
}

// history.txt has all of this too, but is buffered, and so is often behind when a DAG has just ended.
var (
	loggedInput  = regexp.MustCompile(`^Starting InputInitializer for Input: ([\w:$.-]{1,128}) on vertex vertex_\w+ \[([\w ]{1,64})]`)
	loggedOutput = regexp.MustCompile(`^Setting \d+ additional outputs for vertex ?vertex_\w+ \[([\w ]{1,64})]`)
	loggedEdge   = regexp.MustCompile(`^Routing to begin for edge: EdgeInfo: sourceVertexName=([\w ]{1,64}), destinationVertexName=([\w ]{1,64})\. EdgeProperty: { (\w+)`)
)

// Survey finds the query's DAG by the ids in a diagnosis or in the operation log, or else in the application that
// the session had before. Like a Report, it can quote logs and rows.
func (c *Client) Survey(ctx context.Context, rules *classifier.Classifier, d classifier.Diagnosis, queryID string, operationLog []string, lastApplication string) (*Survey, error) {
	if queryID == "" {
		return nil, ErrNotOurs
	}
	if d = withOperationLog(rules, d, operationLog).WithID(lastApplication); applicationOf(d.Application) == "" {
		return nil, errors.New("Hive named no YARN application") //nolint:staticcheck // Hive is a name.
	}
	w := newWalk(&cluster{Client: c}, rules, d, queryID)
	w.thorough = true
	_, err := w.run(ctx)
	if w.DAG == nil {
		return nil, errors.Join(err, errNotFound)
	}
	if errors.Is(err, ErrNoFailure) { // Only a failure has been read in full.
		w.readInFull(ctx)
	}
	survey := &Survey{Report: w.Report, Inputs: map[string][]string{}}
	for _, master := range w.masterFiles[masterLogPrefix+w.DAG.ID] {
		survey.addWiring(w.read(ctx, master, masterLogPrefix+w.DAG.ID, masterLogTail))
	}
	return survey, nil
}

func (s *Survey) addWiring(log string) {
	for r := range records(log) {
		message := r.tezMessage()
		if groups := loggedInput.FindStringSubmatch(message); groups != nil && !slices.Contains(s.Inputs[groups[2]], groups[1]) {
			s.Inputs[groups[2]] = append(s.Inputs[groups[2]], groups[1])
		} else if groups := loggedOutput.FindStringSubmatch(message); groups != nil {
			s.Outputs = append(s.Outputs, groups[1])
		} else if groups := loggedEdge.FindStringSubmatch(message); groups != nil &&
			!slices.ContainsFunc(s.DAG.Edges, func(e Edge) bool { return e.From == groups[1] && e.To == groups[2] }) {
			s.DAG.Edges = append(s.DAG.Edges, Edge{groups[1], groups[2], groups[3]})
		}
	}
}
