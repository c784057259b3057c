//go:build faults

package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
)

// workspace is a folder with a shell, as a newcomer has.
type workspace struct {
	t   *testing.T
	dir string
	// ports swaps each default port for the one that devctl dev was given.
	ports []string
}

// checkout copies the repository as it stands.
func checkout(t *testing.T) *workspace {
	t.Parallel()
	w := &workspace{t: t, dir: testkit.TempDir(t)}
	w.sh(`(cd "$1" && git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -c) | tar -x; git init -q; git add -A; `+git+`commit -qm Copy`, checkoutRoot(t))
	return w
}

func (w *workspace) try(script string, args ...string) (string, error) {
	cmd := exec.CommandContext(w.t.Context(), "bash", append([]string{"-euo", "pipefail", "-c", strings.NewReplacer(w.ports...).Replace(script), "sh"}, args...)...)
	cmd.Dir = w.dir
	// Without TEST_BIN, in which a service of the same name may have been built.
	cmd.Env = append(os.Environ(), "TEST_BIN=", strings.NewReplacer(w.ports...).Replace("OPS_URL=http://localhost:8083"))
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (w *workspace) sh(script string, args ...string) string {
	w.t.Helper()
	output, err := w.try(script, args...)
	require.NoError(w.t, err, output)
	return output
}

// dev runs devctl dev with a free port in .env for every one that Compose publishes.
func (w *workspace) dev(flags ...string) *stack.Process {
	var ports stack.Ports
	w.t.Cleanup(ports.Release)
	env := ""
	w.ports = nil
	compose := read(w.t, filepath.Join(w.dir, "docker-compose.yml"))
	if flags != nil {
		compose += read(w.t, filepath.Join(w.dir, "examples/checkout/compose.yml")) + "{PROVIDER_ADMIN_PORT:-9087"
	}
	for _, match := range regexp.MustCompile(`\{(\w+_PORT):-(\d+)`).FindAllStringSubmatch(compose, -1) {
		port := strconv.Itoa(ports.Next())
		env += match[1] + "=" + port + "\n"
		w.ports = append(w.ports, "localhost:"+match[2], "localhost:"+port)
	}
	require.NoError(w.t, os.WriteFile(filepath.Join(w.dir, ".env"), []byte(env), 0o644))
	dev := &stack.Process{Path: "/bin/sh", Args: []string{"-c", `cd "$0" && exec bin/devctl dev $1`, w.dir, strings.Join(flags, " ")}, Env: os.Environ(), LogFile: filepath.Join(w.t.TempDir(), "log")}
	require.NoError(w.t, dev.Launch())
	w.t.Cleanup(func() {
		if dev.Stop(); w.t.Failed() {
			w.t.Log(dev.LogTail())
		}
	})
	testkit.Await(w.t, "devctl dev", true, func() bool { return strings.Contains(dev.Log(), "Orderflow is ready") || !dev.Running() })
	require.True(w.t, dev.Running(), dev.Log())
	return dev
}

// expect repeats a command until its output has the text, as a reader would.
const expect = `expect() { for _ in $(seq 180); do out=$(eval "$2" 2>&1) || true; [[ $out == *"$1"* ]] && return; sleep 0.5; done; echo "$2: no $1 in: $out"; exit 1; }` + "\n"

// script joins a page's shell blocks, leaving out those that call make. A comment "# → text" says what
// the command above it prints.
func script(t *testing.T, page string) (joined string) {
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
		if !regexp.MustCompile(`(?m)^(make|go) `).MatchString(block[1]) {
			joined += regexp.MustCompile(`(?m)^(.*)\n# → (.*)$`).ReplaceAllStringFunc(block[1], func(pair string) string {
				command, text, _ := strings.Cut(strings.ReplaceAll(pair, "'", `'\''`), "\n# → ")
				return fmt.Sprintf("expect '%s' '%s'", text, command)
			})
		}
	}
	require.Contains(t, joined, "expect ")
	return joined
}

const git = "git -c user.name=test -c user.email=test@example.com "

func (w *workspace) write(path, content string) {
	require.NoError(w.t, os.WriteFile(filepath.Join(w.dir, path), []byte(content), 0o644))
}
