package testkit

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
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
	program := stack.Entry{Name: name, Package: "example.com/orderflow/cmd/" + name}
	for _, listed := range m.All() {
		if listed.Name == name {
			program = listed
		}
	}
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	return stack.Build(context.Background(), m.Root, program, path, race)
}
