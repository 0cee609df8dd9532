package yarn

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
}

// walkOver returns a walk of a cluster with one node and, if archive is not nil, a log server.
func walkOver(t *testing.T, node, archive http.Handler) (*walk, container) {
	options := Options{URLs: []string{serve(t, manager(gcDump(t), serve(t, node), running)).URL}}
	if archive != nil {
		options.LogServer = serve(t, archive).URL
	}
	return newWalk(&cluster{Client: connect(t, options)}, nil, bare, ""), container{taskContainer, "localhost:10207"}
}

func TestALogIsReadWithoutItsFrame(t *testing.T) {
	const log = "one\n" + endOfLog + "stdout\ntwo"
	for name, c := range map[string]struct {
		body, want string
		size       int
	}{
		"whole":                    {framed("stdout", len(log), log), log, 100},
		"its tail":                 {framed("stdout", len(log), "two"), "two", -3},
		"local and aggregated too": {framed("stdout", len(log), log) + framed("stdout", len(log), log), log, -100},
		"before Hadoop 2.9":        {"a\nLogContents:\nb\n", "a\nLogContents:\nb\n", 100},
	} {
		w, task := walkOver(t, says(c.body), nil)
		assert.Equal(t, c.want, w.read(t.Context(), task, "stdout", c.size), name)
	}
}

func TestALogIsAbsentOnlyIfEveryServerSaysSo(t *testing.T) {
	noLogs := says("Can not find logs for container:" + taskContainer)
	refusal := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	for name, c := range map[string]struct {
		node, archive http.Handler
		unread        int
	}{
		"nobody has it":          {http.NotFoundHandler(), noLogs, 0},
		"the node refuses":       {refusal, http.NotFoundHandler(), 1},
		"it is not yet archived": {refusal, noLogs, 1},
		"the archive refuses":    {http.NotFoundHandler(), refusal, 1},
	} {
		w, task := walkOver(t, c.node, c.archive)
		assert.Empty(t, w.read(t.Context(), task, "stdout", 100), name)
		assert.Len(t, w.Unread, c.unread, name)
	}
}

func TestAMasterThatTheUserMayNotSee(t *testing.T) {
	dump := gcDump(t)
	trace := func(state string) error {
		rm := http.NewServeMux()
		rm.Handle("/", manager(dump, serve(t, logs(dump)), object{"state": state}))
		rm.Handle("/ws/v1/cluster/apps/"+dump.app+"/appattempts", answer(object{"appAttempts": object{"appAttempt": []object{{"containerId": "", "nodeId": ""}}}}))
		_, err := connect(t, Options{URLs: []string{serve(t, rm).URL}, Deadline: time.Minute}).Trace(t.Context(), nil, bare.WithID(dump.app), "")
		return err
	}
	require.ErrorContains(t, trace("RUNNING"), "may not view")
	require.ErrorContains(t, trace("FINISHED"), "may not view")
	require.ErrorIs(t, trace("ACCEPTED"), ErrNoFailure) // It has no master yet.
}

func TestAStandbyThatPointsToAnUnlistedManager(t *testing.T) {
	active := serve(t, http.NotFoundHandler())
	_, err := connect(t, Options{URLs: []string{serve(t, redirectTo(active)).URL}}).Investigate(t.Context(), nil, bare, queryID, nil)
	assert.ErrorContains(t, err, "give every ResourceManager's URL")
	assert.Empty(t, active.asked())
}
