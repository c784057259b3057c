// Package planted_test shows that the tests can fail. It plants faults in the library, one at a time, with go build's -overlay.
package planted_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../.."

// catcher is the arguments of a go command that must fail, and print the verdict.
type catcher struct {
	name, verdict string
	args          []string
}

func test(pkg, name string) catcher { return testIn(".", pkg, name) }

func testIn(module, pkg, name string) catcher {
	return catcher{name, "--- FAIL: " + name, []string{"test", "-C", module, "-count=1", "-vet=off", "-failfast", "-run", "^" + name + "$", pkg}}
}

func messaging(name string) catcher { return test("./pkg/messaging", name) }
func jobs(name string) catcher      { return test("./pkg/jobs", name) }
func workflow(name string) catcher  { return test("./pkg/workflow", name) }

func crashPoint(point string, flags ...string) catcher {
	return catcher{point, "To repeat it", append([]string{"run", "./cmd/devctl", "crashtest", "--only", point}, flags...)}
}

func (f fault) source(t *testing.T) string {
	source, err := os.ReadFile(filepath.Join(root, f.file))
	require.NoError(t, err)
	return string(source)
}

func TestEachPlantedFaultStillApplies(t *testing.T) {
	for _, f := range faults() {
		assert.Equal(t, 1, strings.Count(f.source(t), f.old), "%s: places in %s that have %q", f.name, f.file, f.old)
	}
}
