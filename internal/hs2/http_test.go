package hs2

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	webCall   = NewCall(GetInfo, Struct{0})
	adasToken = "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"sub": "ada"}`)) + ".c2lnbmVk"
)

const adasPassword = "Basic YWRhOnNlY3JldA=="

// knock posts a body from 10.0.0.1, with headers given as names and values, and answers a call that gets in.
func knock(door *HTTPDoor, target string, body []byte, headers ...string) (*HTTPCall, *httptest.ResponseRecorder) {
	request, response := httptest.NewRequest(http.MethodPost, target, bytes.NewReader(body)), httptest.NewRecorder()
	request.RemoteAddr = "10.0.0.1:1"
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	call, err := door.Read(response, request)
	if err == nil {
		call.Write(call.Call.Reply(Success()))
	}
	return call, response
}

func webDoor() *HTTPDoor { return &HTTPDoor{Door: trustingDoor("10.0.0.0/8"), Path: DefaultHTTPPath} }

func TestHTTPDoor(t *testing.T) {
	zipped := func(data []byte) []byte {
		var out bytes.Buffer
		writer := gzip.NewWriter(&out)
		_, _ = writer.Write(data)
		require.NoError(t, writer.Close())
		return out.Bytes()
	}
	for _, c := range []struct {
		target, header, value string
		body                  []byte
		status                int
		text                  string
	}{
		{"/cliservice/", "X-XSRF-HEADER", "true", webCall, 200, GetInfo},
		{"/cliservice", "Content-Encoding", "gzip", zipped(webCall), 200, GetInfo},
		{"/cliservice", "Authorization", "bearer " + adasToken, webCall, 200, GetInfo},
		{"/cliservice", "Authorization", "Bearer " + adasToken + " Ym9iOnB3", webCall, 401, "must be a JWT"},
		{"/cliservice", "Authorization", "Bearer e30.e30.e30", webCall, 401, "with a subject"},
		{"/cliservice", "Authorization", "", webCall, 401, "no credentials"},
		{"/cliservice", "Authorization", "Negotiate AAAA", webCall, 401, "no keytab"},
		{"/cliservice", "Origin", "https://example.org", webCall, 403, "X-XSRF-HEADER"},
		{"/cliservices", "Accept", "", webCall, 404, "is at /cliservice"},
		{"/cliservice?doAs=%zz", "Accept", "", webCall, 400, "invalid URL escape"},
		{"/cliservice", "Accept", "", bytes.Repeat(webCall, 2), 400, "follow its end"},
		{"/cliservice", "Accept", "", webCall.Reply(Success()), 400, "not a call"},
		{"/cliservice", "Content-Encoding", "gzip", zipped(make([]byte, 5000)), 400, "larger than the limit"},
	} {
		call, response := knock(webDoor(), c.target, c.body, "Authorization", adasPassword, c.header, c.value)
		assert.Equal(t, c.status, response.Code, c.text)
		assert.Contains(t, response.Body.String(), c.text)
		assert.Equal(t, c.status == http.StatusOK, response.Header().Get("Set-Cookie") != "", c.text)
		if c.status == http.StatusOK {
			assert.Equal(t, "ada", call.Login.User)
		}
	}
}

func TestCookieStandsForItsLoginForADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		door := webDoor()
		first, response := knock(door, "/cliservice", webCall, "Authorization", adasPassword)
		cookie := response.Header().Get("Set-Cookie") // Python's Thrift sends it back whole.
		assert.NotContains(t, cookie, "secret")

		time.Sleep(cookieLife - time.Minute)
		second, response := knock(door, "/cliservice", webCall, "Cookie", cookie)
		assert.Equal(t, first.Login, second.Login)
		assert.Equal(t, cookie, response.Header().Get("Set-Cookie"))
		other, _ := knock(door, "/cliservice", webCall, "Cookie", cookie, "Authorization", "Basic Ym9iOnB3")
		assert.Equal(t, "bob", other.Login.User)

		time.Sleep(2 * time.Minute)
		_, response = knock(door, "/cliservice", webCall, "Cookie", cookie)
		assert.Equal(t, http.StatusUnauthorized, response.Code)
	})
}

func TestForwardedForCountsOnlyFromTrustedProxies(t *testing.T) {
	for _, c := range []struct{ trusted, header, want string }{
		{"10.0.0.0/8", "192.0.2.7", "192.0.2.7"},
		{"10.0.0.0/8", "198.51.100.1, 192.0.2.7, 10.0.0.2", "192.0.2.7"},
		{"10.0.0.0/8", "192.0.2.7, unknown", "10.0.0.1"},
		{"10.9.9.9/32", "192.0.2.7", "10.0.0.1"},
	} {
		call, _ := knock(&HTTPDoor{Door: trustingDoor(c.trusted)}, "/", webCall, "Authorization", adasPassword, "X-Forwarded-For", c.header)
		assert.Equal(t, c.want, call.Login.From.String(), c.header)
	}
}

func FuzzHTTPDoor(f *testing.F) {
	f.Add("Bearer "+adasToken, "192.0.2.7", []byte(webCall))
	f.Add(adasPassword, "::1,", []byte{0x80})
	f.Fuzz(func(t *testing.T, authorization, forwarded string, body []byte) {
		call, response := knock(webDoor(), "/cliservice", body, "Authorization", authorization, "X-Forwarded-For", forwarded)
		if response.Code == http.StatusOK {
			assert.Contains(t, []Method{Password, Bearer}, call.Login.Method)
			assert.True(t, call.Login.From.IsValid())
			unambiguous(call.Call.content())
		}
	})
}

// dialWeb logs in at a server whose handler may answer a call itself, and says so.
func dialWeb(t *testing.T, login Login, handle func(http.ResponseWriter, *http.Request, Message) bool) (*Client, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !handle(w, r, body) {
			_, _ = w.Write(Message(body).Reply(Success()))
		}
	}))
	t.Cleanup(server.Close)
	client, err := Dial(t.Context(), Target{Address: server.Listener.Addr().String(), HTTP: true}, login)
	if err == nil {
		t.Cleanup(client.Close)
	}
	return client, err
}

func TestHTTPClientSendsItsOwnHeadersAndKeepsCookies(t *testing.T) {
	login, err := bearerLogin(adasToken)
	require.NoError(t, err)
	login.From = netip.MustParseAddr("192.0.2.7")
	var last atomic.Pointer[http.Header]
	client, err := dialWeb(t, login, func(w http.ResponseWriter, r *http.Request, _ Message) bool {
		last.Store(&r.Header)
		w.Header().Add("Set-Cookie", `hive.server2.auth="cu=ada&s=x=="; HttpOnly`)
		w.Header().Add("Set-Cookie", "balancer=2; Path=/")
		return false
	})
	require.NoError(t, err)
	_, err = Ask(t.Context(), client, webCall)
	require.NoError(t, err)
	header := last.Load()
	assert.Equal(t, "Bearer "+adasToken, header.Get("Authorization"))
	assert.Equal(t, "192.0.2.7", header.Get("X-Forwarded-For"))
	assert.Equal(t, "true", header.Get("X-XSRF-HEADER"))
	assert.ElementsMatch(t, []string{`hive.server2.auth="cu=ada&s=x=="`, "balancer=2"}, strings.Split(header.Get("Cookie"), "; "))
}

func TestHTTPClientNeverResends(t *testing.T) {
	for name, fail := range map[string]func(http.ResponseWriter){
		"no reply":  func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"a timeout": func(w http.ResponseWriter) { w.WriteHeader(http.StatusGatewayTimeout) },
		"a redirect": func(w http.ResponseWriter) {
			w.Header().Set("Location", "/")
			w.WriteHeader(http.StatusTemporaryRedirect)
		},
	} {
		var writes atomic.Int32
		client, err := dialWeb(t, PlainLogin("ada", "secret"), func(w http.ResponseWriter, _ *http.Request, call Message) bool {
			if call.Method() != ExecuteStatement {
				return false
			}
			writes.Add(1)
			fail(w)
			return true
		})
		require.NoError(t, err)
		_, err = client.Exchange(t.Context(), NewCall(ExecuteStatement, Struct{0}))
		require.Error(t, err, name)
		assert.NotErrorIs(t, err, ErrNotSent, name)
		assert.EqualValues(t, 1, writes.Load(), name)
	}
}

func TestHTTPClientTellsARefusedLoginFromABrokenServer(t *testing.T) {
	answering := func(status int, login Login) error {
		_, err := dialWeb(t, login, func(w http.ResponseWriter, _ *http.Request, _ Message) bool { w.WriteHeader(status); return true })
		return err
	}
	var refusal *LoginError
	assert.ErrorAs(t, answering(http.StatusUnauthorized, PlainLogin("ada", "wrong")), &refusal)
	assert.ErrorAs(t, answering(http.StatusOK, PlainLogin("ada:x", "y")), &refusal)
	assert.ErrorAs(t, answering(http.StatusForbidden, Login{Method: Password, unguarded: true}), &refusal)
	assert.NotErrorAs(t, answering(http.StatusNotFound, PlainLogin("ada", "secret")), &refusal)
}

type bufferSink struct {
	bytes.Buffer
	announced int
}

func (s *bufferSink) Stream(head []byte, size int) (io.Writer, error) {
	s.announced = size
	_, err := s.Write(head)
	return s, err
}

// HiveServer2 sends a long reply in chunks, with no length.
func TestChunkedReplyArrivesWholeOrFails(t *testing.T) {
	overhead := len(textReply(0))
	for _, size := range []int{5000, streamChunk, streamChunk + 1, len(window{}) - 1, len(window{}), len(window{}) + 1, 3 << 20} {
		for _, cut := range []bool{false, true} {
			want := textReply(size - overhead)
			client, err := dialWeb(t, Login{}, func(w http.ResponseWriter, _ *http.Request, _ Message) bool {
				if _, _ = w.Write(want); cut {
					_ = http.NewResponseController(w).Flush()
					panic(http.ErrAbortHandler)
				}
				return true
			})
			require.NoError(t, err)
			var sink bufferSink
			held, err := client.Relay(t.Context(), webCall, &sink)
			if cut {
				require.ErrorIs(t, err, io.ErrUnexpectedEOF, size)
				continue
			}
			require.NoError(t, err, size)
			assert.True(t, bytes.Equal(want, append(held, sink.Bytes()...)), size)
			assert.Equal(t, size <= streamChunk, held != nil, size)
			assert.Contains(t, []int{0, unknownSize, size}, sink.announced)
		}
	}
}
