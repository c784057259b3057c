package testkit

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/stack"
)

// binSetting names a folder in which the tests of several packages share their binaries.
const binSetting = "TEST_BIN"

// RaceSetting belongs in the environment of each program that a test starts. The race detector then does not sleep for
// a second at exit. It also keeps its shadow memory in huge pages and reuses them, which spares many page faults.
// None of this changes what it detects.
const RaceSetting = "GORACE=atexit_sleep_ms=0 no_huge_pages_for_shadow=0 clear_shadow_mmap_threshold=4194304"

func binFolder() string { return cmp.Or(os.Getenv(binSetting), filepath.Join(shared.dir, "bin")) }

// Root returns the top of the module that is being tested.
func Root(t testing.TB) string {
	gomod, err := exec.Command("go", "env", "GOMOD").Output()
	require.NoError(t, err)
	return filepath.Dir(strings.TrimSpace(string(gomod)))
}

// Binary returns the path of a service from the manifest, or of orderctl or devctl. It builds each program once, with
// the race detector if the tests have it.
func Binary(t testing.TB, name string) string {
	path := filepath.Join(binFolder(), name)
	once, _ := shared.builds.LoadOrStore(name, sync.OnceValue(func() error { return build(name, path) }))
	require.NoError(t, once.(func() error)())
	return path
}

func build(name, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(path + ".lock") // another package's tests may be building it
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if _, err := os.Stat(path); err == nil {
		return nil
	}

	m, err := stack.Manifest()
	if err != nil {
		return err
	}
	source := "example.com/orderflow/cmd/" + name
	for _, program := range m.All() {
		if program.Name == name {
			source = cmp.Or(program.Package, "./services/"+name)
		}
	}
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	// go build would link the program every time. go run keeps it in the build cache, and cp takes the place of running it.
	cmd := exec.Command("go", "run", fmt.Sprint("-race=", race), "-exec", "cp", source, path)
	cmd.Dir = m.Root
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", name, err, output)
	}
	return nil
}
