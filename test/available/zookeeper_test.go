//go:build lab

package available

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hivegate/hivegate/internal/backend"
)

// A watcher keeps every list that Watch has given.
type watcher struct {
	mu    sync.Mutex
	lists [][]backend.Endpoint
}

func watch(t *testing.T, z backend.ZooKeeper) *watcher {
	w := &watcher{}
	var watching sync.WaitGroup
	watching.Go(func() {
		z.Watch(t.Context(), func(list []backend.Endpoint) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.lists = append(w.lists, list)
		})
	})
	t.Cleanup(watching.Wait)
	return w
}

func (w *watcher) shows(want ...backend.Endpoint) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.lists) > 0 && slices.Equal(w.lists[len(w.lists)-1], want)
}

func (w *watcher) await(t *testing.T, want ...backend.Endpoint) {
	t.Helper()
	await(t, "the list of servers", func() bool { return w.shows(want...) })
}

func register(t *testing.T, z backend.ZooKeeper, server backend.Endpoint) (deregister func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var registered sync.WaitGroup
	registered.Go(func() { z.Register(ctx, server) })
	t.Cleanup(registered.Wait)
	return func() {
		cancel()
		registered.Wait()
	}
}

// A real member cannot be made to hang on cue.
func TestSilentMemberIsGivenUp(t *testing.T) {
	t.Parallel()
	silent, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer silent.Close()
	watch(t, backend.ZooKeeper{Quorum: []string{silent.Addr().String()}, Namespace: "hiveserver2"})
	require.NoError(t, silent.SetDeadline(time.Now().Add(time.Minute)))
	for range 2 {
		socket, err := silent.Accept()
		require.NoError(t, err)
		defer socket.Close()
	}
}

// resolveAll makes every name, for the rest of the test, stand for 127.0.0.1 and 127.0.0.2.
func resolveAll(t *testing.T) {
	answer := func(socket net.Conn) {
		defer socket.Close()
		query := make([]byte, 1024)
		if _, err := socket.Read(query); err != nil {
			return
		}
		const header = 2 + 12 // On a stream, a message follows its size.
		end := header + bytes.IndexByte(query[header:], 0) + 5
		reply := slices.Concat(query[2:4], []byte{0x85, 0x80, 0, 1, 0, 0, 0, 0, 0, 0}, query[header:end])
		for last := byte(1); last <= 2 && query[end-3] == 1; last++ { // Type 1 asks for IPv4.
			reply[7]++
			reply = append(reply, 0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, 127, 0, 0, last)
		}
		_, _ = socket.Write(append([]byte{0, byte(len(reply))}, reply...))
	}
	system := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = system })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go answer(far)
		return near, nil
	}}
}

// The first address behaves as a member that has lost its quorum.
func TestOneNameForAllMembers(t *testing.T) {
	resolveAll(t)
	first := freeAddress(t)
	_, port, _ := net.SplitHostPort(first)
	listener, err := net.Listen("tcp", first)
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			_ = socket.Close()
		}
	}()
	(&quorum{t: t, address: "127.0.0.2:" + port, data: t.TempDir(), session: time.Minute}).start()
	servers := watch(t, backend.ZooKeeper{Quorum: []string{"zookeeper.test.:" + port}, Namespace: "hiveserver2"})
	assert.Eventually(t, func() bool { return servers.shows() }, 30*time.Second, tick)
}

func TestWhichNodesCount(t *testing.T) {
	t.Parallel()
	q := startQuorum(t, time.Minute)
	q.with(func(conn *zk.Conn) {
		create := func(node, data string, acl []zk.ACL) {
			_, err := conn.Create("/hiveserver2"+node, []byte(data), zk.FlagPersistent, acl)
			require.NoError(t, err)
		}
		const settings = "hive.server2.thrift.bind.host=127.0.0.1;hive.server2.thrift.port=1;hive.server2.authentication="
		create("", "", zk.WorldACL(zk.PermAll))
		create("/serverUri=127.0.0.1:1;version=4.0.1;sequence=0000000001", settings+"NONE", zk.WorldACL(zk.PermRead))
		create("/serverUri=127.0.0.1:1;version=3.1.3;sequence=0000000002", settings+"LDAP", zk.WorldACL(zk.PermRead))
		create("/private", "127.0.0.1:2", zk.DigestACL(zk.PermAll, "another", "password"))
	})
	servers := watch(t, backend.ZooKeeper{Quorum: []string{q.address}, Namespace: "hiveserver2"})
	newest := backend.Endpoint{Address: "127.0.0.1:1", Authentication: "LDAP"}
	assert.Eventually(t, func() bool { return servers.shows(newest) }, 10*time.Second, tick)
}

func TestZooKeeperTroubles(t *testing.T) {
	t.Parallel()
	const namespace = "nested/gateways"
	q := &quorum{t: t, address: freeAddress(t), data: t.TempDir(), session: 4 * time.Second}
	// The first member is never up.
	z := backend.ZooKeeper{Quorum: []string{freeAddress(t), q.address}, Namespace: namespace, Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
	first := backend.Endpoint{Address: "127.0.0.1:1", HTTP: true, HTTPPath: "cliservice", Authentication: "NONE"}
	second := backend.Endpoint{Address: "127.0.0.1:2", TLS: true}

	t.Log("ZooKeeper starts late")
	servers := watch(t, z)
	deregister := register(t, z, first)
	q.start()
	servers.await(t, first)

	t.Log("other nodes come and go")
	q.with(func(conn *zk.Conn) {
		for name, data := range map[string]string{"leader": "127.0.0.1:3", "rubbish": "?"} {
			_, err := conn.Create("/"+namespace+"/"+name, []byte(data), zk.FlagEphemeral, zk.WorldACL(zk.PermAll))
			require.NoError(t, err)
		}
		deregisterSecond := register(t, z, second)
		servers.await(t, first, second)
		deregisterSecond()
		assert.Len(t, q.children(namespace), 3, "deregister returned before the node was gone")
	})
	servers.await(t, first)

	t.Log("the node is deleted")
	deleted := q.awaitChildren(namespace, 1)[0]
	q.with(func(conn *zk.Conn) { require.NoError(t, conn.Delete("/"+namespace+"/"+deleted, -1)) })
	assert.NotEqual(t, deleted, q.awaitChildren(namespace, 1)[0])
	servers.await(t, first)

	t.Log("the session expires while ZooKeeper is out of reach")
	q.stop()
	elsewhere := &quorum{t: t, address: freeAddress(t), data: q.data, session: q.session}
	elsewhere.start()
	elsewhere.awaitChildren(namespace, 0)
	elsewhere.stop()
	assert.True(t, servers.shows(first), "the last list was not kept")
	q.start()
	q.awaitChildren(namespace, 1)

	t.Log("ZooKeeper comes back empty")
	q.stop()
	q.data = t.TempDir()
	q.start()
	register(t, z, second)
	servers.await(t, first, second)

	t.Log("deregistering does not wait for a ZooKeeper that is down")
	q.stop()
	deregister()
}
