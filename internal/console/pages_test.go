package console

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/overlay"
	"github.com/hivegate/hivegate/policy"
)

// get answers one request from an audit with a single record, "a", which has these attempts.
func get(t *testing.T, options Options, live Live, path string, attempts ...audit.Attempt) string {
	t.Helper()
	options.Audit, options.Live, options.Log = t.TempDir(), func() Live { return live }, slog.New(slog.DiscardHandler)
	store, err := audit.Create(t.Context(), options.Audit)
	require.NoError(t, err)
	defer store.Close()
	require.NoError(t, store.Save(t.Context(), &audit.Record{ID: "a", Started: time.Now(), Outcome: audit.Failed, Attempts: attempts}))

	console, mux, response := New(options), http.NewServeMux(), httptest.NewRecorder()
	defer console.Close()
	console.Serve(mux)
	mux.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	require.Equal(t, http.StatusOK, response.Code, response.Body)
	return response.Body.String()
}

func TestTheLinkToYARNHasNoPassword(t *testing.T) {
	page := get(t, Options{YARN: "https://ada:secret@rm.test:8090/"}, Live{}, "/statements/a",
		audit.Attempt{Number: 1, Diagnosis: &classifier.Diagnosis{Application: "application_1_2"}})
	assert.Contains(t, page, `href="https://rm.test:8090/cluster/app/application_1_2"`)
	assert.NotContains(t, page, "secret")
}

func TestChangesIncludeDroppedSettings(t *testing.T) {
	with := audit.Attempt{Number: 1, Overlay: overlay.Settings{"hive.map.aggr": "false", overlay.RerunCount: "0"}}
	without := audit.Attempt{Number: 2, Facts: &policy.Facts{Settings: overlay.Settings{"hive.map.aggr": "true"}}}
	assert.Equal(t, []settingChange{{Key: "hive.map.aggr", Before: "true", After: "false"}}, changesBetween(without, with))
	assert.Equal(t, []settingChange{{Key: "hive.map.aggr", Before: "false", Dropped: true}}, changesBetween(with, without))
	assert.Empty(t, changesBetween(with, with))
	assert.Contains(t, get(t, Options{}, Live{}, "/statements/a", with, without), "(the session's own)")
}

func TestOnlyLivePoliciesRest(t *testing.T) {
	files := fstest.MapFS{}
	for _, mode := range []string{"live", "off", "shadow"} {
		files[mode+".yaml"] = &fstest.MapFile{Data: []byte("name: " + mode + "\nmode: " + mode + "\nwhen: true\nretry: [{wait: 1s}]")}
	}
	set, err := policy.Load(files, policy.Options{})
	require.NoError(t, err)
	var list policyList
	require.NoError(t, json.Unmarshal([]byte(get(t, Options{}, Live{Policies: set, Rests: []Rest{{}}}, "/api/v1/policies")), &list))
	resting := map[string]bool{}
	for _, p := range list.Policies {
		resting[p.Name] = p.Resting
	}
	assert.Equal(t, map[string]bool{"live": true, "off": false, "shadow": false}, resting)
}
