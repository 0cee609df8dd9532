// Package yarn follows a failure through YARN: the ResourceManager, the application master's log, Tez's history,
// and the failed attempt's own logs. It reads them from a cluster, or from a saved `yarn logs` dump.
package yarn

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-cleanhttp"
	"github.com/hashicorp/go-retryablehttp"
)

// DefaultDeadline bounds one investigation, with all its requests.
const DefaultDeadline = 3 * time.Second

const (
	maxJSON      = 32 << 20
	maxRedirects = 4
)

// Options say where a cluster's web services are.
type Options struct {
	// URLs are the ResourceManagers, such as http://rm1:8088. Any of them may be a standby, or down.
	URLs []string
	// LogServer is the JobHistory server, which has the logs of finished applications.
	LogServer string
	// Timeline is the v1 timeline server, which has them too, and Tez's history where a site sends it there.
	Timeline string
	// User is sent as user.name, for Hadoop's simple authentication.
	User     string
	TLS      *tls.Config
	Deadline time.Duration // Zero means DefaultDeadline.
	// Wrap may add authentication. It sees every request, redirected ones included, and only those to the cluster.
	Wrap func(http.RoundTripper) http.RoundTripper
}

// Client reads one cluster. It is safe for concurrent use.
type Client struct {
	managers                  []*url.URL
	logServer, timelineServer *url.URL
	user                      string
	deadline                  time.Duration
	pool                      *http.Transport
	transport                 http.RoundTripper
	active                    atomic.Int64 // The manager that answered last.
}

// webPage is what a URL copied from a browser has after the server's own.
var webPage = regexp.MustCompile(`^/(?:cluster|ui2|jobhistory|applicationhistory)(?:/.*)?$`)

// login finds a name and password even in what does not parse as a URL.
var login = regexp.MustCompile(`(?s)^(\w+://)?.*@`)

// New checks the options. It does not contact the cluster.
func New(options Options) (*Client, error) {
	if len(options.URLs) == 0 {
		return nil, errors.New("no ResourceManager URL")
	}
	if options.Deadline < 0 {
		return nil, fmt.Errorf("the YARN deadline %s is negative", options.Deadline)
	}
	c := &Client{user: options.User, deadline: cmp.Or(options.Deadline, DefaultDeadline), pool: cleanhttp.DefaultPooledTransport()}
	c.pool.TLSClientConfig = options.TLS
	c.transport = c.pool
	if options.Wrap != nil {
		c.transport = options.Wrap(c.pool)
	}
	var problems []error
	parse := func(raw string) *url.URL {
		u, err := url.Parse(raw)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
			problems = append(problems, fmt.Errorf("%q is not a URL such as http://host:8088", login.ReplaceAllString(raw, "${1}xxxxx@")))
			return nil
		}
		u.Path = webPage.ReplaceAllString(u.Path, "")
		return u
	}
	for _, raw := range options.URLs {
		c.managers = append(c.managers, parse(raw))
	}
	if options.LogServer != "" {
		c.logServer = parse(options.LogServer)
	}
	if options.Timeline != "" {
		c.timelineServer = parse(options.Timeline)
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	return c, nil
}

// Manager is the URL of the first ResourceManager, which redirects if it is a standby. It is empty for a nil Client.
func (c *Client) Manager() string {
	if c == nil {
		return ""
	}
	return c.managers[0].String()
}

// Close drops the idle connections. It accepts a nil Client.
func (c *Client) Close() {
	if c != nil {
		c.pool.CloseIdleConnections()
	}
}

var (
	errNotFound = errors.New("not found")
	errRedirect = errors.New("redirect refused")
)

// endpoint is a URL's scheme, host and port in a form that can be compared.
func endpoint(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}

func (c *Client) isConfigured(target *url.URL) bool {
	return slices.ContainsFunc(append([]*url.URL{c.logServer, c.timelineServer}, c.managers...), func(u *url.URL) bool {
		return u != nil && endpoint(u) == endpoint(target)
	})
}

// get returns at most limit bytes of a page, following redirects only to where allowed says.
func (c *Client) get(ctx context.Context, page *url.URL, query url.Values, limit int64, allowed func(*url.URL) bool) ([]byte, error) {
	if query == nil {
		query = url.Values{}
	}
	if c.user != "" {
		query.Set("user.name", c.user)
	}
	target := *page
	target.RawQuery = query.Encode()
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json, text/plain;q=0.9")
	response, err := c.retrying(allowed).Do(request)
	if errors.Is(err, errRedirect) {
		return nil, errors.Unwrap(err) // Without the page, it reads the same for every log.
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	// Hadoop 2.6 points to the active manager in this way, and later versions say so when there is none.
	case response.Header.Get("Refresh") != "":
		return nil, fmt.Errorf("%s is a standby; give every ResourceManager's URL, and check that one is active", endpoint(page))
	case status == http.StatusOK:
		return io.ReadAll(io.LimitReader(response.Body, limit))
	case status == http.StatusNotFound:
		return nil, fmt.Errorf("%s: %w", page.Redacted(), errNotFound)
	default:
		return nil, fmt.Errorf("%s: %d %s", page.Redacted(), response.StatusCode, http.StatusText(response.StatusCode))
	}
}

func (c *Client) retrying(allowed func(*url.URL) bool) *retryablehttp.Client {
	checkRedirect := func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return fmt.Errorf("%w: more than %d in a row", errRedirect, maxRedirects)
		}
		if !allowed(next.URL) {
			return fmt.Errorf("%w: %s is neither a node of the cluster nor a configured server; give every ResourceManager's URL, and that of any log or timeline server", errRedirect, endpoint(next.URL))
		}
		return nil
	}
	return &retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: c.transport, CheckRedirect: checkRedirect},
		RetryMax:     2,
		RetryWaitMin: 25 * time.Millisecond,
		RetryWaitMax: 100 * time.Millisecond,
		Backoff:      retryablehttp.DefaultBackoff,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		CheckRetry: func(ctx context.Context, response *http.Response, err error) (bool, error) {
			if errors.Is(err, errRedirect) {
				return false, nil
			}
			return retryablehttp.DefaultRetryPolicy(ctx, response, err)
		},
	}
}

func (c *Client) getJSON(ctx context.Context, page *url.URL, query url.Values, allowed func(*url.URL) bool, into any) error {
	body, err := c.get(ctx, page, query, maxJSON, allowed)
	if err != nil {
		return err
	}
	if json.Unmarshal(body, into) != nil { // The decoder's own error could quote the page.
		return fmt.Errorf("%s: the answer is not the JSON that YARN sends", page.Redacted())
	}
	return nil
}

// withShare gives one of several servers its share of the time that is left, so that one that hangs leaves the
// others a turn.
func withShare(ctx context.Context, servers int) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok || servers == 1 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Until(deadline)/time.Duration(servers+1))
}
