package console

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const apiRoot = "/api/v1"

// An endpoint is both served and described from here, so that the OpenAPI document cannot fall behind.
type endpoint struct {
	route, id, summary string
	parameters         []string
	body, answer       reflect.Type
	handler            http.HandlerFunc
}

type apiError struct {
	Error string `json:"error"`
}

func newEndpoint[T any](route, id, summary, parameters string, gather view[T]) endpoint {
	return endpoint{
		route: route, id: id, summary: summary, parameters: strings.Fields(parameters), answer: reflect.TypeFor[T](),
		handler: answerJSON(gather),
	}
}

func answerJSON[T any](gather view[T]) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		w.Header().Set("Content-Type", "application/json")
		var answer any
		answer, err := gather(r)
		if err != nil {
			status, message := statusOf(err)
			w.WriteHeader(status)
			answer = apiError{message}
		}
		_ = json.NewEncoder(w).Encode(answer) // The caller may have gone.
	}
}

func (c *Console) serveAPI(mux *http.ServeMux) {
	explain := newEndpoint("POST /explain", "explain", "Diagnose an error, and decide on it", "", c.explainJSON)
	explain.body = reflect.TypeFor[question]()
	endpoints := []endpoint{
		newEndpoint("GET /report", "getReport", "Sums over a period", "since limit", stored(c, report)),
		newEndpoint("GET /statements", "listStatements", "Records, newest first",
			"search user queue class policy outcome fingerprint signature since after limit", stored(c, statements)),
		newEndpoint("GET /statements/{id}", "getStatement", "One record", "id", stored(c, record)),
		newEndpoint("GET /statements/{id}/attempts/{attempt}", "getDAG", "One attempt's DAG", "id attempt", stored(c, attemptDAG)),
		newEndpoint("GET /statements/{id}/attempts/{attempt}/tasks", "listTasks", "Its tasks, failed and slow ones first",
			"id attempt vertex page", stored(c, attemptTasks)),
		newEndpoint("GET /policies", "listPolicies", "This gateway's policies and breakers, and their results", "since", stored(c, c.policies)),
		newEndpoint("GET /fixes", "listFixes", "Remembered fixes, newest first", "limit", stored(c, fixes)),
		newEndpoint("GET /fix-for-good", "listRepeats", "Recurring statements and unclassified failures", "limit", stored(c, repeats)),
		explain,
	}
	for _, e := range endpoints {
		mux.Handle(strings.Replace(e.route, " ", " "+apiRoot, 1), e.handler)
	}
	mux.Handle("GET "+apiRoot+"/openapi.json", answerJSON(func(*http.Request) (object, error) { return openAPI(endpoints) }))
}

type object = map[string]any

var parameterHelp = map[string]string{
	"id":          "A record's id, or a beginning that only it has.",
	"attempt":     "An attempt's number, from 1.",
	"vertex":      "The name of a vertex, such as Map 1.",
	"page":        "Which hundred, from 1.",
	"since":       "A period that ends now, such as 90m, 24h or 7d.",
	"limit":       "The most rows in each list.",
	"after":       "The value of next in the page before.",
	"search":      "A piece of a statement, or the id of a record, query, application, DAG or trace.",
	"user":        "The user who ran it.",
	"queue":       "Its YARN queue.",
	"class":       "The class of its first failure.",
	"policy":      "The policy that retried it last.",
	"outcome":     "How it ended, such as rescued or failed.",
	"fingerprint": "Its fingerprint.",
	"signature":   "The signature of its unclassified failure.",
}

func openAPI(endpoints []endpoint) (object, error) {
	var firstErr error
	content := func(of reflect.Type, description string) object {
		schema, err := jsonschema.ForType(of, nil)
		if firstErr == nil {
			firstErr = err
		}
		return object{"description": description, "content": object{"application/json": object{"schema": schema}}}
	}
	paths := object{}
	for _, e := range endpoints {
		method, path, _ := strings.Cut(e.route, " ")
		parameters := []object{}
		for _, name := range e.parameters {
			parameter := object{"name": name, "in": "query", "description": parameterHelp[name], "schema": object{"type": "string"}}
			if strings.Contains(path, "{"+name+"}") {
				parameter["in"], parameter["required"] = "path", true
			}
			if name == "limit" || name == "page" || name == "attempt" {
				parameter["schema"] = object{"type": "integer", "minimum": 1}
			}
			parameters = append(parameters, parameter)
		}
		operation := object{"operationId": e.id, "summary": e.summary, "parameters": parameters, "responses": object{
			"200":     content(e.answer, e.summary),
			"default": content(reflect.TypeFor[apiError](), "400 for a mistake, 404 for what is not stored, 503 if the audit cannot be read"),
		}}
		if e.body != nil {
			operation["requestBody"] = content(e.body, "The question")
		}
		paths[path] = object{strings.ToLower(method): operation}
	}
	return object{
		"openapi":    "3.1.0",
		"info":       object{"title": "hivegate", "version": "1", "description": "Times are RFC 3339, and lengths of time are nanoseconds."},
		"servers":    []object{{"url": apiRoot}},
		"security":   []object{{}, {"password": []string{}}},
		"components": object{"securitySchemes": object{"password": object{"type": "http", "scheme": "basic"}}},
		"paths":      paths,
	}, firstErr
}
