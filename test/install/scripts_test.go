//go:build linux

package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shell runs /bin/sh with only the programs in bin.
func shell(t *testing.T, bin string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "/bin/sh", args...)
	cmd.Env = []string{"PATH=" + bin}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func TestReloadNeedsOnlyAShell(t *testing.T) {
	unit, err := os.ReadFile("../../packaging/hivegate.service")
	require.NoError(t, err)
	reload := regexp.MustCompile(`(?m)^ExecReload=/bin/sh -c '(.*)'$`).FindSubmatch(unit)
	require.NotNil(t, reload, "a minimal system has no /bin/kill")
	// The shell stands in for the service too.
	assert.Equal(t, "reloaded\n", shell(t, t.TempDir(), "-c", "trap 'echo reloaded' HUP; MAINPID=$$; "+string(reload[1])))
}

func TestRemovalDisablesTheServiceAndAnUpgradeDoesNot(t *testing.T) {
	const script = "../../packaging/preremove.sh"
	bin := t.TempDir()
	require.NoError(t, os.Symlink("/bin/echo", filepath.Join(bin, "systemctl")))
	for _, removal := range []string{"remove", "0"} {
		assert.Regexp(t, `^disable (--now )?hivegate\.service\n$`, shell(t, bin, script, removal))
	}
	for _, upgrade := range []string{"upgrade", "1"} {
		assert.Empty(t, shell(t, bin, script, upgrade))
	}
}
