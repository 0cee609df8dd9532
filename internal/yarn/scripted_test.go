package yarn

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func recorded(tb testing.TB, name string) string {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(tb, err)
	return string(data)
}

// server is one of a scripted cluster's web services. test/diagnose covers the real ones; these are for their faults.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	requests []string
}

func serve(t *testing.T, handler http.Handler) *server {
	t.Helper()
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.URL.String())
		s.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) asked() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.requests, "\n")
}

type object = map[string]any

func answer(value any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(value) }
}

var hang = http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })

func redirectTo(target *server) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, target.URL+r.URL.RequestURI(), http.StatusTemporaryRedirect)
	}
}

// manager answers for one application, whose master ran on node.
func manager(dump *Dump, node *server, app object) *http.ServeMux {
	const nodeID = "localhost:10207"
	master := strings.Replace(dump.app, "application", "container", 1) + "_01_000001"
	mux := http.NewServeMux()
	mux.Handle("/ws/v1/cluster/apps", answer(object{"apps": object{"app": []object{{"id": dump.app}}}}))
	mux.Handle("/ws/v1/cluster/apps/"+dump.app, answer(object{"app": app}))
	mux.Handle("/ws/v1/cluster/apps/"+dump.app+"/appattempts", answer(object{"appAttempts": object{"appAttempt": []object{{"containerId": master, "nodeId": nodeID}}}}))
	mux.Handle("/ws/v1/cluster/nodes", answer(object{"nodes": object{"node": object{"id": nodeID, "nodeHTTPAddress": node.Listener.Addr().String()}}}))
	return mux
}

// framed is a server's answer with some or all of a file of that length.
func framed(file string, length int, text string) string {
	return fmt.Sprintf("Container: c on n\nLogAggregationType: LOCAL\n===\nLogType:%s\nLogLastModifiedTime:now\nLogLength:%d\nLogContents:\n%s%s%[1]s.\n***\n\n",
		file, length, text, endOfLog)
}

// logs serves a dump as NodeManagers and log servers do.
func logs(dump *Dump) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("/ws/v1/{api}/containers/{id}/logs", func(w http.ResponseWriter, r *http.Request) {
		var files []object
		for name := range dump.logs[r.PathValue("id")] {
			files = append(files, object{"fileName": name})
		}
		answer(object{"containerLogsInfo": object{"containerLogInfo": files}})(w, r)
	})
	mux.HandleFunc("/ws/v1/{api}/containerlogs/{id}/{file}", func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("size"))
		text, err := dump.read(r.Context(), container{id: r.PathValue("id")}, r.PathValue("file"), size)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, framed(r.PathValue("file"), len(dump.logs[r.PathValue("id")][r.PathValue("file")]), text))
	})
	return mux
}

func connect(t *testing.T, options Options) *Client {
	t.Helper()
	client, err := New(options)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}
