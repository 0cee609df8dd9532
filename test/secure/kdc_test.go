//go:build lab

package secure

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/oiweiwei/gokrb5.fork/v9/messages"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hivegate/hivegate/internal/auth"
	"github.com/hivegate/hivegate/internal/backend"
	"github.com/hivegate/hivegate/internal/hs2"
)

// present has one principal log in to another, and returns the name under which it arrives.
func present(client, server *auth.Kerberos) (string, error) {
	token, err := client.Negotiate(server.Principal(), "")
	if err != nil {
		return "", err
	}
	user, _, err := server.AcceptNegotiate(token)
	return user, err
}

func requirePresents(t *testing.T, client, server *auth.Kerberos, want string) {
	t.Helper()
	user, err := present(client, server)
	require.NoError(t, err)
	require.Equal(t, want, user)
}

func TestKDCIsAskedOnceForManyConnections(t *testing.T) {
	r := startRealm(t, realmName, "gate/localhost", "hive/localhost")
	gate, hive := r.login(t, "gate/localhost"), r.login(t, "hive/localhost")
	assert.Zero(t, r.ticketsIssued("gate/localhost"))
	var connections sync.WaitGroup
	for range 100 {
		connections.Go(func() {
			_, err := present(gate, hive)
			assert.NoError(t, err)
		})
	}
	connections.Wait()
	assert.Equal(t, 1, r.ticketsIssued("gate/localhost"))

	_, err := gate.Negotiate("absent/_HOST", "localhost")
	assert.ErrorContains(t, err, "get a ticket for absent/localhost@LAB.TEST")
	assert.ErrorContains(t, err, "KDC_ERR_S_PRINCIPAL_UNKNOWN")
}

func TestKDCOutageAndRotatedKeytabs(t *testing.T) {
	r := startRealm(t, realmName, "gate/localhost", "hive/localhost")
	r.add("brief/localhost", "-maxlife", "2 seconds")
	gate, hive, brief := r.login(t, "gate/localhost"), r.login(t, "hive/localhost"), r.login(t, "brief/localhost")
	requirePresents(t, gate, hive, "gate")
	requirePresents(t, gate, brief, "gate")

	r.stop()
	require.Eventually(t, func() bool {
		_, err := present(gate, brief)
		return err != nil && strings.Contains(err.Error(), "connection refused")
	}, 10*time.Second, 100*time.Millisecond, "the brief ticket expires")
	requirePresents(t, gate, hive, "gate")

	r.admin("ktadd", "-k", r.keytab("gate"), "gate/localhost") // Beside the old keys.
	require.NoError(t, os.Remove(r.keytab("brief")))
	r.admin("ktadd", "-k", r.keytab("brief"), "brief/localhost") // Instead of them.
	r.start()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := present(gate, brief)
		assert.NoError(c, err)
	}, 10*time.Second, 100*time.Millisecond)
}

func TestKDCIsAskedAgainWhenAServiceHasNewKeys(t *testing.T) {
	t.Parallel()
	r := startRealm(t, realmName, "gate/localhost", "hive/localhost", "HTTP/localhost")
	gate := r.login(t, "gate/localhost")
	start := func(service string) (port string) {
		kerberos := r.login(t, service+"/localhost")
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			token, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(request.Header.Get("Authorization"), "Negotiate "))
			if _, _, err := kerberos.AcceptNegotiate(token); err != nil {
				w.Header().Set("WWW-Authenticate", "Negotiate")
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			_, _ = w.Write(hs2.NewCall("CheckLogin", hs2.Struct{0}).Exception(thrift.UNKNOWN_METHOD, "no such call"))
		}))
		t.Cleanup(server.Close)
		return portOf(server.URL)
	}
	pool := backend.NewPool(backend.URL{Addresses: []string{"localhost:" + start("hive")}, HTTP: true, Principal: "hive/_HOST"},
		hs2.Target{Kerberos: gate}, slog.New(slog.DiscardHandler))
	defer pool.Close()
	web := "http://localhost:" + start("HTTP")

	for service, logsIn := range map[string]func() bool{
		"hive": func() bool {
			client, err := pool.Connect(t.Context(), hs2.Login{Method: hs2.Kerberos, User: analyst})
			client.Close()
			return err == nil
		},
		"HTTP": func() bool {
			response, err := (&http.Client{Transport: gate.RoundTripper(nil)}).Get(web)
			return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
		},
	} {
		require.True(t, logsIn(), service)
		require.NoError(t, os.Remove(r.keytab(service)))
		r.admin("ktadd", "-k", r.keytab(service), service+"/localhost")
		require.False(t, logsIn(), service)
		assert.Eventually(t, logsIn, 30*time.Second, 200*time.Millisecond, service)
	}
}

func TestKDCOfAnotherRealm(t *testing.T) {
	corp, cluster := startRealm(t, "CORP.TEST", "gate/localhost"), startRealm(t, realmName, "hive/localhost")
	for _, r := range []*realm{corp, cluster} {
		r.admin("addprinc", "-pw", "trust", "krbtgt/LAB.TEST@CORP.TEST")
	}
	// Without udp_preference_limit, this conversation also goes over UDP.
	corp.conf = writeFile(t, filepath.Join(t.TempDir(), "krb5.conf"), fmt.Sprintf(
		"[libdefaults]\ndns_lookup_kdc = false\n[realms]\nCORP.TEST = {\nkdc = %s\n}\nLAB.TEST = {\nkdc = %s\n}\n", corp.addr, cluster.addr))
	gate := corp.login(t, "gate/localhost")

	_, err := present(gate, cluster.login(t, "hive/localhost"))
	require.ErrorContains(t, err, "no auth_to_local rule matches gate/localhost@CORP.TEST")

	trusting, err := auth.NewKerberos(auth.KerberosOptions{
		Keytab: cluster.keytab("hive"), Krb5Conf: cluster.conf, NameRules: `RULE:[2:$1@$0](.*@CORP\.TEST)s/@.*/_corp/`,
	})
	require.NoError(t, err)
	defer trusting.Close()
	requirePresents(t, gate, trusting, "gate_corp")
}

// Active Directory names the key's version in its answer to a login, and MIT's KDC does not. A relay adds it.
func TestKDCKnowsAnotherKeyVersion(t *testing.T) {
	r := startRealm(t, realmName, "gate/localhost", "hive/localhost")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var relaying sync.WaitGroup
	defer relaying.Wait()
	defer listener.Close()
	relaying.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if kdc, err := net.Dial("tcp", r.addr); assert.NoError(t, err) {
				passOn(t, client, kdc)
				passOn(t, kdc, client)
				_, _ = client.Close(), kdc.Close()
			}
		}
	})
	r.conf = writeFile(t, filepath.Join(t.TempDir(), "krb5.conf"), strings.ReplaceAll(readFile(t, r.conf), r.addr, listener.Addr().String()))
	mustRun(t, r.command(debian(t, "usr/bin/kinit"), "-c", "MEMORY:", "-k", "-t", r.keytab("gate"), "gate/localhost"))
	requirePresents(t, r.login(t, "gate/localhost"), r.login(t, "hive/localhost"), "gate")
}

func passOn(t *testing.T, from, to net.Conn) {
	var size uint32
	assert.NoError(t, binary.Read(from, binary.BigEndian, &size))
	message, err := io.ReadAll(io.LimitReader(from, int64(size)))
	if login := (messages.ASRep{}); err == nil && login.Unmarshal(message) == nil {
		login.EncPart.KVNO = 7
		message, err = login.Marshal()
	}
	assert.NoError(t, err)
	_, err = to.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(message))), message...))
	assert.NoError(t, err)
}

func TestKDCIsFoundAsMITFindsIt(t *testing.T) {
	const host = "node.hadoop.example"
	corp, cluster := startRealm(t, "CORP.TEST", analyst), startRealm(t, realmName, "hive/"+host)
	for _, r := range []*realm{corp, cluster} {
		r.admin("addprinc", "-pw", "trust", "krbtgt/LAB.TEST@CORP.TEST")
	}
	folder := t.TempDir()
	writeFile(t, filepath.Join(folder, "cluster.conf"), fmt.Sprintf(
		"[libdefaults]\ndns_lookup_kdc = off\nticket_lifetime = 1-00:00:00\n[realms]\nLAB.TEST = {\nkdc = %s\n}\n[domain_realm]\nhadoop.example = LAB.TEST\n", cluster.addr))
	corp.conf = strings.Join([]string{filepath.Join(folder, "absent"), folder, corp.conf}, ":")

	mit := corp.command(debian(t, "usr/bin/kvno"), "-S", "hive", host)
	mit.Env = append(mit.Env, corp.kinit(analyst)...)
	mustRun(t, mit)
	_, err := corp.login(t, analyst).Negotiate("hive/_HOST", host)
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(readFile(t, filepath.Join(cluster.dir, "kdc.log")), "for hive/"+host))
}

// A socket whose queue is full drops connections without a word, as a machine that is down does.
func TestKDCThatIsSilentIsGivenUp(t *testing.T) {
	t.Parallel()
	r := startRealm(t, realmName, "gate/localhost")
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	socket, err := listener.SyscallConn()
	require.NoError(t, err)
	require.NoError(t, socket.Control(func(fd uintptr) { require.NoError(t, syscall.Listen(int(fd), 0)) }))
	queued, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	defer queued.Close()
	writeFile(t, r.conf, strings.ReplaceAll(readFile(t, r.conf), r.addr, listener.Addr().String()))
	defer time.AfterFunc(20*time.Second, func() { _ = listener.Close() }).Stop()

	_, err = r.login(t, "gate/localhost").Negotiate("hive/_HOST", "localhost")
	assert.Regexp(t, "dial tcp .* i/o timeout", err)
}
