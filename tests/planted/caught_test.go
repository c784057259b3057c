//go:build faults

package planted_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEachPlantedFaultIsCaught(t *testing.T) {
	for _, f := range faults() {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), "go", f.catcher.args...)
			cmd.Dir = root
			cmd.Env = append(os.Environ(), "GOFLAGS=-ldflags=-w -overlay="+f.overlay(t), "TEST_BIN=", "TMPDIR="+t.TempDir())
			output, _ := cmd.CombinedOutput()
			require.Contains(t, string(output), f.catcher.verdict, "%s did not catch it", f.catcher.name)
			t.Log("caught by", f.catcher.name)
		})
	}
}

// overlay returns the path of a file that tells the go command to build with the fault.
func (f fault) overlay(t *testing.T) string {
	original, err := filepath.Abs(filepath.Join(root, f.file))
	require.NoError(t, err)
	dir := t.TempDir()
	faulty, overlay := filepath.Join(dir, "faulty.go"), filepath.Join(dir, "overlay.json")
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {original: faulty}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(faulty, []byte(strings.Replace(f.source(t), f.old, f.new, 1)), 0o644))
	require.NoError(t, os.WriteFile(overlay, replacements, 0o644))
	return overlay
}
