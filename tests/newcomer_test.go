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

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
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
	w.sh(`(cd "$1" && git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -c) | tar -x; git init -q; git add -A`, testkit.Root(t))
	return w
}

func (w *workspace) try(script string, args ...string) (string, error) {
	cmd := exec.CommandContext(w.t.Context(), "bash", append([]string{"-euo", "pipefail", "-c", strings.NewReplacer(w.ports...).Replace(script), "sh"}, args...)...)
	cmd.Dir = w.dir
	cmd.Env = append(os.Environ(), strings.NewReplacer(w.ports...).Replace("OPS_URL=http://localhost:8083"))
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

func TestReadmeAndTourWorkWhenPasted(t *testing.T) {
	w := checkout(t)
	w.sh("make build; bin/devctl install")
	dev := w.dev()
	w.sh(expect + script(t, "../README.md") + script(t, "../docs/tour.md"))

	output, err := w.try("bin/devctl dev --data other")
	require.Error(t, err)
	assert.Regexp(t, `port \d+ is in use; choose another with a line in .env such as ORDER_PORT=`, output)
	pids := strings.Fields(w.sh("cat .orderflow/pids/*"))
	dev.Stop()
	for _, pid := range pids {
		_, err := w.try("kill -0 $1", pid)
		assert.Error(t, err, "process %s is left", pid)
	}

	w.dev("--example", "checkout")
	w.sh(expect + script(t, "../docs/checkout.md"))
}

func TestGeneratedServiceWorksInARenamedRepositoryOnExistingData(t *testing.T) {
	w := checkout(t)
	w.sh("scripts/rename example.org/team/shop; make build; git add -A")
	dev := w.dev()
	id := w.sh(`curl -sf localhost:8080/orders -d "$1" | cut -d'"' -f4`, ordertest.Body)
	dev.Stop()

	for arguments, why := range map[string]string{
		"Shipping --on order.updated": "not a service name", "summary --on order.updated": "taken", "postgres --on order.updated": "taken",
		"x --on order.lost": "order.created, order.updated", "x --on order.updated --emits order.lost": "taken", "x --on order.updated --emits x": "not an event type",
	} {
		output, err := w.try("bin/devctl new " + arguments)
		require.Error(t, err)
		assert.Contains(t, output, why)
	}
	assert.Empty(t, w.sh("git diff; git ls-files --others --exclude-standard"))

	w.sh("bin/devctl new parcel-post --on order.updated --emits shipment.created")
	lines, _ := strconv.Atoi(strings.TrimSpace(w.sh(`git ls-files --others --exclude-standard '*.go' | grep -v '_test.go\|/store/' | xargs cat | wc -l`)))
	assert.True(t, lines > 0 && lines <= 80, "%d lines of Go", lines)
	w.sh(`bin/devctl new tracker --on order.created,order.updated --on shipment.created --job call-courier
		go tool sqlc diff
		"$(bin/devctl which golangci-lint)" run --allow-parallel-runners ./services/parcel-post/... ./services/tracker/... ./pkg/events/...
		go test ./services/parcel-post/...
		go vet ./services/tracker/...
		make build`)
	w.dev()
	w.sh(expect+`export OPS_USER=admin OPS_PASSWORD=admin id=$1
		curl -sf -X POST localhost:8080/orders/$id/pay
		expect 'parcel-post: handled' 'bin/orderctl trace $id'
		expect 'tracker: handled' 'bin/orderctl trace $id'
		expect 'tracker: done' 'bin/orderctl trace $id'
		expect 'messaging_publish_confirms_total 1' 'curl -s localhost:9084/metrics'`, strings.TrimSpace(id))
}

func TestNewRepositoryRunsAndTakesLaterFixes(t *testing.T) {
	upstream := checkout(t)
	w := &workspace{t: t, dir: filepath.Join(testkit.TempDir(t), "shop")}
	const initRepository = `go run ./cmd/devctl init "$1" --module example.org/team/shop --service `
	output, err := upstream.try(initRepository+"Billing", w.dir)
	require.Error(t, err)
	assert.Contains(t, output, "not a service name")
	assert.NoDirExists(t, w.dir)

	upstream.sh(initRepository+"parcel-post", w.dir)
	assert.Empty(t, w.sh("git status --porcelain; grep -i 'mail\\|chromedp' go.mod || true"))
	w.sh(`make build; go vet ./...; go tool sqlc diff; "$(bin/devctl which golangci-lint)" run --allow-parallel-runners
		go run ./dev/withservers go test ./services/... ./pkg/service`)
	dev := w.dev()
	w.sh(expect + script(t, filepath.Join(w.dir, "README.md")))
	dev.Stop()

	const git = "git -c user.name=test -c user.email=test@example.com "
	w.sh("bin/devctl new tracker --on parcel-post.created; go vet ./services/...; git add -A; " + git + "commit -qm 'Add tracker'")
	upstream.sh(`echo '// A later fix.' >> pkg/loop/loop.go; `+initRepository+"parcel-post", w.dir)
	w.sh(git + "merge orderflow; grep -q 'A later fix' pkg/loop/loop.go; test -d services/tracker")
}
