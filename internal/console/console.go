// Package console serves the audit as web pages and as a JSON API, and records what only they need.
//
// [Console.Serve] adds the routes, [Guard] goes in front of them, and a [Recorder] saves counts and DAGs.
// Pages are rendered on the server from embedded templates, and work without scripts.
package console

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/hivegate/hivegate/classifier"
	"github.com/hivegate/hivegate/internal/audit"
	"github.com/hivegate/hivegate/policy"
)

//go:embed templates static
var files embed.FS

const (
	requestTimeout = 15 * time.Second
	maxBodyBytes   = 4 << 20
	pruneEvery     = 10 * time.Minute
)

// Options connect a console to its gateway.
type Options struct {
	// Audit is a folder or a postgres:// URL.
	Audit string
	Live  func() Live
	// YARN and TezUI are the base URLs of their web pages, and Trace is a URL with {trace_id} in it. Each may be empty.
	YARN, TezUI, Trace string
	Log                *slog.Logger
}

// Live is the gateway's state at one moment.
type Live struct {
	Policies   *policy.Set
	Classifier *classifier.Classifier
	Observing  bool
	Rests      []Rest
	Reload     *Reload
	AuditErr   error
}

// A Rest is a breaker that has tripped. An empty Policy means all policies, and an empty User all users.
type Rest struct {
	Policy string    `json:"policy,omitempty"`
	User   string    `json:"user,omitempty"`
	Until  time.Time `json:"until"`
}

// A Reload is the last try at reading the settings and policies again.
type Reload struct {
	At    time.Time `json:"at"`
	Error string    `json:"error,omitempty"`
}

// A Console reads one audit.
type Console struct {
	Options
	audit connection
}

// New does not open the audit: requests do.
func New(options Options) *Console {
	options.YARN = withoutLogin(options.YARN)
	return &Console{Options: options, audit: connection{location: options.Audit}}
}

// Close releases the audit.
func (c *Console) Close() { c.audit.close() }

// Serve adds the pages and the API to a mux.
func (c *Console) Serve(mux *http.ServeMux) {
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("GET /{$}", page(c, "overview", stored(c, overview)))
	mux.Handle("GET /running", page(c, "running", stored(c, running)))
	mux.Handle("GET /statements", page(c, "statements", stored(c, statements)))
	mux.Handle("GET /statements/{id}", page(c, "statement", stored(c, c.statement)))
	mux.Handle("GET /statements/{id}/attempts/{attempt}", page(c, "attempt", stored(c, c.attempt)))
	mux.Handle("GET /statements/{id}/compare", page(c, "compare", stored(c, compare)))
	mux.Handle("GET /policies", page(c, "policies", stored(c, c.policiesAndFixes)))
	mux.Handle("GET /explain", page(c, "explain", func(*http.Request) (*explainPage, error) { return &explainPage{}, nil }))
	mux.Handle("POST /explain", page(c, "explain", c.explainForm))
	mux.Handle("GET /fix-for-good", page(c, "repeats", stored(c, repeats)))
	c.serveAPI(mux)
}

// KeepWithin prunes the audit until ctx ends.
func (c *Console) KeepWithin(ctx context.Context, keep audit.Retention) {
	for ctx.Err() == nil {
		var removed int
		err := c.audit.with(ctx, func(s *audit.Store) (err error) {
			removed, err = s.Prune(ctx, keep)
			return err
		})
		if err != nil && ctx.Err() == nil {
			c.Log.Warn("old audit records could not be removed", "error", err)
		} else if removed > 0 {
			c.Log.Info("removed old audit records", "records", removed)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pruneEvery):
		}
	}
}

// A view gathers what one page, or one call of the API, shows.
type view[T any] func(*http.Request) (T, error)

// stored makes a view out of a function that needs the audit.
func stored[T any](c *Console, read func(*http.Request, *audit.Store) (T, error)) view[T] {
	return func(r *http.Request) (data T, err error) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		err = c.audit.with(ctx, func(s *audit.Store) (err error) {
			data, err = read(r.WithContext(ctx), s)
			return err
		})
		return data, err
	}
}

// A requestError is the caller's mistake, not the audit's trouble.
type requestError struct {
	status  int
	message string
}

func (e *requestError) Error() string { return e.message }

func mistake(status int, format string, args ...any) error {
	return &requestError{status, fmt.Sprintf(format, args...)}
}

func statusOf(err error) (status int, message string) {
	if refused, ok := errors.AsType[*requestError](err); ok {
		return refused.status, refused.message
	}
	if errors.Is(err, audit.ErrNotFound) {
		return http.StatusNotFound, err.Error()
	}
	return http.StatusServiceUnavailable, "the audit cannot be read: " + err.Error()
}
