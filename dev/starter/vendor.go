package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	goversion "go/version"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"example.com/orderflow/dev/generate"
)

// VendorFolder holds a repository's copy of the module. It is not vendor/, because "go mod vendor" fills that from
// each module's public address, so a team could not add a dependency.
const VendorFolder = "third_party/orderflow"

// shippedFile lists, as Git pathspecs, what another module needs. It is read from the checkout, because an upgrade is run by
// the older devctl, which cannot know the newer release's folders.
const shippedFile = "dev/starter/shipped.txt"

// FindCheckout returns the checkout of Orderflow that the current folder is in, or else the one that this program was
// built from.
func FindCheckout(ctx context.Context) (string, error) {
	current, _ := git(ctx, "", "rev-parse", "--show-toplevel")
	_, thisFile, _, _ := runtime.Caller(0)
	for _, dir := range []string{current, filepath.Join(filepath.Dir(thisFile), "..", "..")} {
		if _, err := readCheckout(dir); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("run this in a Git checkout of Orderflow, or name one with --from")
}

func readCheckout(dir string) (*modfile.File, error) {
	library, err := readModule(dir)
	_, noGit := os.Stat(filepath.Join(dir, ".git"))
	if err != nil || noGit != nil || library.Module.Mod.Path != generate.Library {
		return nil, fmt.Errorf("%s is not the top of a Git checkout of Orderflow", dir)
	}
	return library, nil
}

func readModule(dir string) (*modfile.File, error) {
	path := filepath.Join(dir, "go.mod")
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return modfile.Parse(path, content, nil)
}

// Vendor replaces a repository's copy of the module with a checkout's, and returns the version that it has recorded in
// go.mod. It downloads nothing.
func Vendor(ctx context.Context, checkout, root string) (version string, err error) {
	library, err := readCheckout(checkout)
	if err != nil {
		return "", err
	}
	own, err := readModule(root)
	if err != nil {
		return "", err
	}
	if own.Module.Mod.Path == generate.Library {
		return "", errors.New("this is Orderflow itself; upgrade a repository that imports it")
	}
	listed, err := os.ReadFile(filepath.Join(checkout, shippedFile))
	if err != nil {
		return "", err
	}
	shipped := strings.Fields(string(listed))
	if version, err = versionOf(ctx, checkout, shipped); err != nil {
		return "", err
	}
	if err := copyShipped(ctx, checkout, filepath.Join(root, VendorFolder), shipped); err != nil {
		return "", err
	}
	if err := require(own, library, version); err != nil {
		return "", err
	}
	gomod, err := own.Format()
	if err != nil {
		return "", err
	}
	return version, errors.Join(writeFile(filepath.Join(root, "go.mod"), gomod), mergeSums(checkout, root))
}

// versionOf names the checkout's commit as Go does, with a mark if its files have been changed since.
func versionOf(ctx context.Context, checkout string, shipped []string) (string, error) {
	head, err := git(ctx, checkout, "log", "-1", "--no-show-signature", "--format=%H %ct")
	if err != nil {
		return "", err
	}
	var hash string
	var seconds int64
	if _, err := fmt.Sscan(head, &hash, &seconds); err != nil {
		return "", fmt.Errorf("read the commit %q: %w", head, err)
	}
	version := module.PseudoVersion("v0", "", time.Unix(seconds, 0), hash[:12])
	changes, err := git(ctx, checkout, append([]string{"status", "--porcelain", "--"}, shipped...)...)
	if changes != "" {
		version += ".modified"
	}
	return version, err
}

func copyShipped(ctx context.Context, checkout, to string, shipped []string) error {
	listed, err := git(ctx, checkout, append([]string{"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}, shipped...)...)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
		content, err := os.ReadFile(filepath.Join(checkout, name))
		if deleted := errors.Is(err, fs.ErrNotExist); deleted {
			continue
		}
		if err := cmp.Or(err, writeFile(filepath.Join(to, name), content)); err != nil {
			return err
		}
	}
	return nil
}

// require has own require the library, and each of its dependencies at no lower a version than the library does.
func require(own, library *modfile.File, version string) error {
	wanted := map[string]*modfile.Require{generate.Library: {}}
	for _, r := range own.Require {
		wanted[r.Mod.Path] = &modfile.Require{Mod: r.Mod, Indirect: r.Indirect}
	}
	wanted[generate.Library].Mod = module.Version{Path: generate.Library, Version: version}
	for _, r := range library.Require {
		switch have := wanted[r.Mod.Path]; {
		case have == nil:
			wanted[r.Mod.Path] = &modfile.Require{Mod: r.Mod, Indirect: true}
		case semver.Compare(have.Mod.Version, r.Mod.Version) < 0:
			have.Mod = r.Mod
		}
	}
	own.SetRequireSeparateIndirect(slices.Collect(maps.Values(wanted)))

	err := own.AddReplace(generate.Library, "", "./"+VendorFolder, "")
	if goversion.Compare("go"+own.Go.Version, "go"+library.Go.Version) < 0 {
		err = errors.Join(err, own.AddGoStmt(library.Go.Version))
	}
	if library.Toolchain != nil && (own.Toolchain == nil || goversion.Compare(own.Toolchain.Name, library.Toolchain.Name) < 0) {
		err = errors.Join(err, own.AddToolchainStmt(library.Toolchain.Name))
	}
	own.Cleanup()
	return err
}

func mergeSums(checkout, root string) error {
	theirs, err := os.ReadFile(filepath.Join(checkout, "go.sum"))
	if err != nil {
		return err
	}
	ours, _ := os.ReadFile(filepath.Join(root, "go.sum")) // a new repository has none
	lines := slices.Compact(slices.Sorted(strings.Lines(string(ours) + string(theirs))))
	return writeFile(filepath.Join(root, "go.sum"), []byte(strings.Join(lines, "")))
}
