//go:build lab && linux

package audit

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	server "github.com/hivegate/hivegate/test/console/postgres"
	"github.com/hivegate/hivegate/test/lab"
)

func TestPostgreSQL(t *testing.T) {
	s := server.Start(t)
	onEitherDatabase(t, s.NewDatabase)
	t.Run("the server's defaults weaken no write", func(t *testing.T) { testDefaults(t, s.NewDatabase(t)) })
	t.Run("a frozen process keeps nobody out", func(t *testing.T) { testFrozenOpener(t, s.NewDatabase(t)) })
	t.Run("a URL may list hosts", func(t *testing.T) {
		u := must(url.Parse(s.NewDatabase(t)))
		location := fmt.Sprintf("postgres://%s@%s,127.0.0.1%s?target_session_attrs=read-write&gssencmode=disable&keepalives=1&keepalives_idle=30",
			u.User, u.Host, u.Path)
		assert.NoError(t, create(t, location).Save(t.Context(), rescue(1)))
		_, err := Create(t.Context(), u.String()+"?gssencmode=require")
		assert.ErrorContains(t, err, "gssencmode", "a demand for protection is not dropped")
	})
	t.Run("behind PgBouncer", func(t *testing.T) {
		pooler := startPooler(t, must(url.Parse(s.NewDatabase(t))).Port())
		pooled := func(tb testing.TB) string {
			u := must(url.Parse(s.NewDatabase(tb)))
			u.Host = pooler
			return u.String()
		}
		onEitherDatabase(t, pooled)
		saveAtOnce(t, create(t, pooled(t)))
	})
}

func saveAtOnce(t *testing.T, store *Store) {
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() { assert.NoError(t, store.Save(t.Context(), rescue(i))) })
	}
	writers.Wait()
}

func testDefaults(t *testing.T, location string) {
	store := create(t, location+"?default_transaction_isolation=serializable&synchronous_commit=off")
	saveAtOnce(t, store)
	var durable string
	require.NoError(t, store.commit(t.Context(), func(ctx context.Context, tx *transaction) error {
		return tx.QueryRowContext(ctx, `SHOW synchronous_commit`).Scan(&durable)
	}))
	assert.Equal(t, "on", durable)
}

func testFrozenOpener(t *testing.T, location string) {
	frozen := must(create(t, location).db.Begin())
	defer func() { assert.NoError(t, frozen.Rollback()) }()
	must(frozen.Exec(`SELECT pg_advisory_xact_lock($1)`, migrationLock))
	ctx, cancel := context.WithTimeout(t.Context(), openTimeout)
	defer cancel()
	store, err := Create(ctx, location)
	require.NoError(t, err)
	assert.NoError(t, store.Close())
}

// startPooler hands out a different connection for each transaction, and returns its address.
func startPooler(t *testing.T, serverPort string) string {
	const nobody = 65534
	dir := must(os.MkdirTemp("", "hivegate-pgbouncer-")) // It refuses to run as root, and nobody cannot enter the cache.
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Chmod(dir, 0o755))
	lab.Run(t, "cp", "-a", lab.Debian(t, "pgbouncer", "pgbouncer")+"/usr", dir)
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	require.NoError(t, free.Close())
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ini"), fmt.Appendf(nil, `[databases]
* = host=127.0.0.1 port=%s user=hivegate password=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_round_robin = 1
server_idle_timeout = 1
`, serverPort, server.Password, free.Addr().(*net.TCPAddr).Port), 0o644))

	pooler := lab.Command(t, filepath.Join(dir, "usr/sbin/pgbouncer"), filepath.Join(dir, "ini"))
	for _, libraries := range must(filepath.Glob(dir + "/usr/lib/*-linux-gnu")) {
		pooler.Env = append(os.Environ(), "LD_LIBRARY_PATH="+libraries)
	}
	if os.Geteuid() == 0 {
		pooler.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	require.NoError(t, pooler.Start())
	t.Cleanup(func() { _ = pooler.Wait() }) // The end of the test kills it.
	require.Eventually(t, func() bool {
		socket, err := net.Dial("tcp", free.Addr().String())
		return err == nil && socket.Close() == nil
	}, time.Minute, 20*time.Millisecond)
	return free.Addr().String()
}
