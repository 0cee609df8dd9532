//go:build lab && thorough

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hivegate/hivegate/test/lab"
)

// release is a tag that only the test's clone has.
const release = "v0.999.0"

// run runs a program that must succeed, in a folder. A build may take longer than lab.Patience.
func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // So that the demo stops its Hive.
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", cmd, out)
	return string(out)
}

func clone(t *testing.T) string {
	dir := t.TempDir()
	run(t, dir, "git", "clone", "--quiet", "--no-tags", "--depth=1", "file://"+lab.Path("."), ".")
	run(t, dir, "git", "tag", release)
	return dir
}

func TestGoInstall(t *testing.T) {
	source, bin := clone(t), t.TempDir()
	run(t, source, "env", "GOBIN="+bin, "go", "install", "-buildvcs=true", "./cmd/hivegate")
	require.NoError(t, os.RemoveAll(source))
	rescuesTheDemo(t, filepath.Join(bin, "hivegate"))
}

func TestRelease(t *testing.T) {
	source, root := clone(t), t.TempDir()
	goreleaser, _ := lab.Run(t, "env", "PYTHONPATH="+lab.Path("test/lab"), "python3", "-B", "testdata/install_goreleaser.py")
	goreleaser = strings.TrimSpace(goreleaser)
	run(t, source, goreleaser, "check")
	run(t, source, goreleaser, "release", "--config="+forThisMachine(t, source))

	dist := filepath.Join(source, "bin/dist")
	run(t, dist, "sha256sum", "--check", "checksums.txt")
	assert.Contains(t, read(t, dist, "checksums.txt"), ".rpm\n")
	archive := run(t, dist, "tar", "tzf", "hivegate_0.999.0_linux_"+runtime.GOARCH+".tar.gz")
	for _, file := range []string{"hivegate", "hivegate.yaml", "hivegate.service", "completions/_hivegate", "docs/install.md"} {
		assert.Contains(t, archive, runtime.GOARCH+"/"+file+"\n")
	}
	deb := "hivegate_0.999.0_" + runtime.GOARCH + ".deb"
	assert.Equal(t, "/etc/hivegate/hivegate.yaml\n", run(t, dist, "dpkg-deb", "--info", deb, "conffiles"))
	run(t, dist, "dpkg-deb", "--extract", deb, root)
	require.NoError(t, os.RemoveAll(source))

	binary := filepath.Join(root, "usr/bin/hivegate")
	t.Run("demo", func(t *testing.T) { rescuesTheDemo(t, binary) })
	t.Run("service", func(t *testing.T) { serves(t, root) })
	t.Run("unit", func(t *testing.T) {
		unit := filepath.Join(t.TempDir(), "hivegate.service")
		text := strings.ReplaceAll(read(t, root, "usr/lib/systemd/system/hivegate.service"), "=/usr/bin/hivegate", "="+binary)
		require.NoError(t, os.WriteFile(unit, []byte(text), 0o600))
		assert.Empty(t, run(t, root, "systemd-analyze", "verify", unit))
		run(t, root, "systemd-analyze", "security", "--offline=true", "--threshold=20", unit) // An exposure of 2.0 out of 10.
	})
	t.Run("files", func(t *testing.T) {
		assert.Contains(t, run(t, root, "bash", "-c", ". usr/share/bash-completion/completions/hivegate && complete -p"), "hivegate")
		assert.Contains(t, read(t, root, "usr/share/zsh/vendor-completions/_hivegate"), "#compdef hivegate")
		assert.Contains(t, read(t, root, "usr/share/fish/vendor_completions.d/hivegate.fish"), "complete -c hivegate")
		assert.FileExists(t, filepath.Join(root, "usr/share/doc/hivegate/docs/install.md"))
		assert.FileExists(t, filepath.Join(root, "usr/share/doc/hivegate/deploy/prometheus-alerts.yaml"))
		assert.Contains(t, run(t, root, "systemd-sysusers", "--root="+root, "--dry-run"), "hivegate")
	})
}

// forThisMachine returns a copy of the release's configuration without cross-compiling, which takes minutes a target.
func forThisMachine(t *testing.T, source string) string {
	config := regexp.MustCompile(`goos: .*`).ReplaceAllString(read(t, source, ".goreleaser.yaml"), "goos: [linux]")
	config = regexp.MustCompile(`goarch: .*`).ReplaceAllString(config, "goarch: ["+runtime.GOARCH+"]")
	path := filepath.Join(t.TempDir(), "goreleaser.yaml")
	require.NoError(t, os.WriteFile(path, []byte(config), 0o600))
	return path
}

func read(t *testing.T, dir, name string) string {
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(data)
}

// rescuesTheDemo relies on the demo's failing unless the join fails on Hive and is right through the gateway.
func rescuesTheDemo(t *testing.T, binary string) {
	elsewhere := t.TempDir()
	version := run(t, elsewhere, binary, "version")
	assert.Contains(t, version, "hivegate version "+release+" (go")
	assert.Equal(t, version, run(t, elsewhere, binary, "--version"))
	assert.Contains(t, run(t, elsewhere, lab.Python(t), lab.Path("test/lab/demo.py"), binary), "hivegate: attempt 1 failed: mapjoin_oom")
}

// serves runs the package's binary with the package's configuration, but for its addresses and folder.
func serves(t *testing.T, root string) {
	t.Setenv("HIVEGATE_BINARY", filepath.Join(root, "usr/bin/hivegate"))
	t.Chdir(root)
	gateway := lab.Serve(t, lab.Start(t, lab.Options{}).Addr, "--config=etc/hivegate/hivegate.yaml")
	outcome := lab.Open(t, gateway.Addr, "user", "set tez.runtime.io.sort.mb=2000", "set tez.task.scale.memory.enabled=false").
		Run("select k, count(*) from (select explode(array(7, 7)) k) t group by k")
	assert.Equal(t, []string{"7\t2"}, outcome.Rows, outcome.Error)
	assert.Contains(t, outcome.Log, "hivegate: attempt 2 succeeded")
	gateway.Stop(syscall.SIGTERM)
	assert.Contains(t, gateway.Log(t), "msg=stopped")
}
