package hs2

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	thriftContentType = "application/x-thrift"
	// DefaultHTTPPath is HiveServer2's.
	DefaultHTTPPath = "cliservice"
	// httpIdle is below the usual timeouts of servers and balancers, so that no call is lost to one.
	httpIdle = 20 * time.Second
)

var guardHeaders = []string{"X-XSRF-HEADER", "X-CSRF-TOKEN"}

// An httpTransport builds each request from nothing, so no header of a client's reaches HiveServer2.
// It never sends a call twice, except after a 401, which shows that the call did not run.
type httpTransport struct {
	target  Target
	login   Login
	url     string
	pool    *http.Transport
	cookies map[string]*http.Cookie // HiveServer2's, and any by which a balancer keeps a session on one server.
	ctx     context.Context
	cancel  context.CancelFunc
}

func dialHTTP(ctx context.Context, target Target, login Login) (transport, error) {
	address := url.URL{Scheme: "http", Host: target.Address, Path: "/" + strings.TrimPrefix(cmp.Or(target.HTTPPath, DefaultHTTPPath), "/")}
	if target.TLS != nil {
		address.Scheme = "https"
	}
	connect := func(ctx context.Context, _, _ string) (net.Conn, error) { return target.connect(ctx) }
	t := &httpTransport{
		target: target, login: login, url: address.String(), cookies: map[string]*http.Cookie{},
		pool: &http.Transport{DialContext: connect, DialTLSContext: connect, IdleConnTimeout: httpIdle, DisableCompression: true},
	}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	if login.Method == Anonymous { // Its user's name comes with OpenSession.
		return t, nil
	}
	// A call that no server has shows whether the login is good, and does nothing else.
	keep := context.AfterFunc(ctx, t.close)
	_, err := t.roundTrip(NewCall("CheckLogin", Struct{0}), nil)
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *httpTransport) roundTrip(call Message, to Sink) (Message, error) {
	if t.login.Method == Anonymous && call.Method() == OpenSession {
		t.login.User, t.login.secret = call.Body().String(FieldUsername), call.Body().String(FieldPassword)
		clear(t.cookies)
	}
	response, err := t.post(call)
	if err == nil && response.StatusCode == http.StatusUnauthorized && t.login.Method == Kerberos && t.cookies[cookieName] != nil {
		_ = response.Body.Close()
		delete(t.cookies, cookieName)
		response, err = t.post(call)
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, t.refusal(response)
	}
	for _, cookie := range response.Cookies() {
		t.cookies[cookie.Name] = cookie
	}
	return readReply(response, to)
}

func readReply(response *http.Response, to Sink) (Message, error) {
	if size := response.ContentLength; to == nil || 0 <= size && size <= streamChunk {
		reply := bytes.NewBuffer(make([]byte, 0, min(max(size, 0), streamChunk)+bytes.MinRead))
		if _, err := reply.ReadFrom(io.LimitReader(response.Body, maxReplyBytes)); err != nil {
			return nil, err
		}
		return parse(reply.Bytes(), 0)
	}
	w := takeWindow()
	defer w.release()
	head, whole, err := w.fill(response.Body)
	size := int(response.ContentLength)
	switch {
	case err != nil:
		return nil, err
	case whole && len(head) <= streamChunk:
		return parse(bytes.Clone(head), 0)
	case whole:
		size = len(head)
	}
	rest, err := to.Stream(head, size)
	if err == nil && !whole {
		_, err = w.copy(rest, response.Body)
	}
	return nil, err
}

func (t *httpTransport) post(call Message) (*http.Response, error) {
	request, err := http.NewRequestWithContext(t.ctx, http.MethodPost, t.url, bytes.NewReader(call))
	if err != nil {
		return nil, errors.Join(ErrNotSent, err)
	}
	header := request.Header
	header.Set("Content-Type", thriftContentType)
	header.Set("User-Agent", "hivegate")
	if t.login.From.IsValid() {
		header.Set("X-Forwarded-For", t.login.From.String())
	}
	for _, name := range guardHeaders {
		if !t.login.unguarded {
			header.Set(name, "true")
		}
	}
	for _, cookie := range t.cookies {
		request.AddCookie(cookie)
	}
	switch t.login.Method {
	case Bearer:
		header.Set("Authorization", "Bearer "+t.login.secret)
	case Kerberos:
		if t.cookies[cookieName] == nil {
			token, err := t.target.Kerberos.Negotiate(t.target.Principal, t.target.host())
			if err != nil {
				return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
			}
			header.Set("Authorization", "Negotiate "+base64.StdEncoding.EncodeToString(token))
		}
	case Anonymous:
		request.SetBasicAuth(cmp.Or(t.login.User, "anonymous"), cmp.Or(t.login.secret, "anonymous"))
	case Password:
		if strings.Contains(t.login.User, ":") { // HiveServer2 would see another user than the gateway does.
			return nil, &LoginError{Message: "hivegate: over HTTP a user's name cannot hold a colon"}
		}
		request.SetBasicAuth(t.login.User, t.login.secret)
	}
	return t.pool.RoundTrip(request)
}

func (t *httpTransport) refusal(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 500))
	text := strings.TrimSpace(string(body))
	switch status := response.StatusCode; {
	case t.login.unguarded && (status == http.StatusBadRequest || status == http.StatusForbidden):
		// The client's fault, which must not count against the server.
		return &LoginError{httpStatus: status, Message: "hivegate: HiveServer2 refused a request without the X-XSRF-HEADER header"}
	case status != http.StatusUnauthorized:
		return fmt.Errorf("%s answered %s: %q", t.url, response.Status, text)
	case t.login.Method == Kerberos:
		return fmt.Errorf("%w: it refused the gateway's ticket: %q", ErrNotSent, text)
	default:
		return errors.Join(ErrNotSent, &LoginError{Message: text})
	}
}

func (t *httpTransport) broken() bool { return false } // net/http watches its idle connections.

func (t *httpTransport) close() {
	t.cancel()
	t.pool.CloseIdleConnections()
}
