package reload

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// follow watches path, and reports what file holds at each reload.
func follow(t *testing.T, path, file string) <-chan string {
	t.Helper()
	watcher, reloads := New(slog.New(slog.DiscardHandler), "", path), make(chan string, 100)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		watcher.Run(ctx, func() {
			text, _ := os.ReadFile(file)
			reloads <- string(text)
		})
	})
	t.Cleanup(func() { cancel(); running.Wait() })
	return reloads
}

func expect(t *testing.T, reloads <-chan string, want string) {
	t.Helper()
	select {
	case got := <-reloads:
		require.Equal(t, want, got)
	case <-time.After(10 * time.Second):
		t.Fatalf("no reload for %q", want)
	}
}

func write(t *testing.T, file, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
}

func relink(t *testing.T, target, link string) {
	t.Helper()
	require.NoError(t, os.Symlink(target, link+"_tmp"))
	require.NoError(t, os.Rename(link+"_tmp", link))
}

func TestABurstOfWritesIsOneReload(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := filepath.Join(dir, "a.yaml")
	reloads := follow(t, dir, file)
	for i := range 20 {
		write(t, file, strconv.Itoa(i))
	}
	expect(t, reloads, "19")
	require.NoError(t, os.Remove(file))
	expect(t, reloads, "")
}

func TestABusyNeighbourNeitherCausesNorDelaysAReload(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := filepath.Join(dir, "config.yaml")
	write(t, file, "old")
	reloads := follow(t, file, file)
	for i := 0; len(reloads) == 0; i++ {
		require.Less(t, i, 500, "no reload")
		write(t, filepath.Join(dir, "gateway.log"), strconv.Itoa(i))
		if i == 40 {
			write(t, file+".new", "new")
			require.NoError(t, os.Rename(file+".new", file))
		}
		time.Sleep(20 * time.Millisecond)
	}
	expect(t, reloads, "new")
}

func TestConfigMapSwaps(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file := filepath.Join(dir, "a.yaml")
	publish := func(version string) {
		write(t, filepath.Join(dir, ".."+version, "a.yaml"), version)
		relink(t, ".."+version, filepath.Join(dir, "..data"))
	}
	publish("1")
	relink(t, "..data/a.yaml", file)
	asFolder, asFile := follow(t, dir, file), follow(t, file, file)
	for version := 2; version <= 3; version++ {
		publish(strconv.Itoa(version))
		require.NoError(t, os.RemoveAll(filepath.Join(dir, ".."+strconv.Itoa(version-1))))
		expect(t, asFolder, strconv.Itoa(version))
		expect(t, asFile, strconv.Itoa(version))
	}
}

func TestAReplacedFolderIsStillFollowed(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "policies")
	file := filepath.Join(dir, "a.yaml")
	write(t, file, "1")
	reloads := follow(t, dir, file)
	write(t, filepath.Join(dir+".new", "a.yaml"), "22")
	require.NoError(t, os.Rename(dir, dir+".old"))
	require.NoError(t, os.Rename(dir+".new", dir))
	expect(t, reloads, "22")
	write(t, file, "333")
	expect(t, reloads, "333")
}

func TestAReleaseLinkAboveTheFolder(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	current := filepath.Join(root, "current")
	write(t, filepath.Join(root, "1/policies/a.yaml"), "1")
	write(t, filepath.Join(root, "2/policies/a.yaml"), "2")
	relink(t, "1", current)
	reloads := follow(t, filepath.Join(current, "policies"), filepath.Join(current, "policies/a.yaml"))
	relink(t, "2", current)
	expect(t, reloads, "2")
}

func TestAReleaseLinkBehindAnotherLink(t *testing.T) {
	t.Parallel()
	releases, policies := t.TempDir(), filepath.Join(t.TempDir(), "policies")
	current := filepath.Join(releases, "current")
	write(t, filepath.Join(releases, "1/policies/a.yaml"), "1")
	write(t, filepath.Join(releases, "2/policies/a.yaml"), "2")
	relink(t, "loop", filepath.Join(releases, "1/policies/loop"))
	relink(t, "1", current)
	relink(t, filepath.Join(current, "policies"), policies)
	reloads := follow(t, policies, filepath.Join(policies, "a.yaml"))
	relink(t, "2", current)
	expect(t, reloads, "2")
}

func TestAFolderThatComesBackIsFollowedAgain(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "hivegate")
	file := filepath.Join(dir, "config.yaml")
	write(t, file, "1")
	reloads := follow(t, file, file)
	require.NoError(t, os.RemoveAll(dir))
	expect(t, reloads, "")
	write(t, file, "2")
	expect(t, reloads, "2")
}

func TestHangupStaysCaughtAfterRun(t *testing.T) {
	watcher := New(slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	watcher.Run(ctx, func() {})
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGHUP))
	require.Eventually(t, func() bool { return len(watcher.hangups) == 1 }, 10*time.Second, time.Millisecond)
}

func TestHangupReloadsWithoutAChange(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a.yaml")
	write(t, file, "same")
	reloads := follow(t, file, file)
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGHUP))
	expect(t, reloads, "same")
}
