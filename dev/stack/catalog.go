package stack

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/orderflow"
	"example.com/orderflow/internal/manifest"
)

// Entry is one program of the system.
type Entry = manifest.Service

// Manifest returns the manifest of the repository that the current folder is in, or else the case study's.
func Manifest() (manifest.Manifest, error) {
	m, err := manifest.Find()
	if errors.Is(err, fs.ErrNotExist) {
		return CaseStudy(), nil
	}
	return m, err
}

// CaseStudy returns the manifest of Orderflow's own services.
func CaseStudy() manifest.Manifest {
	m, err := manifest.Parse(orderflow.Manifest)
	if err != nil {
		panic(err)
	}
	return m
}

// Program returns what the system knows of a program. An unlisted name gets an entry with nothing else set.
func (s *System) Program(name string) Entry {
	if i := slices.IndexFunc(s.Programs, func(e Entry) bool { return e.Name == name }); i >= 0 {
		return s.Programs[i]
	}
	return Entry{Name: name}
}

// FindBin returns the folder that holds the service binaries: the one this program is in, bin under root, or one on PATH.
func (s *System) FindBin(root string) (string, error) {
	self, _ := os.Executable()
	for _, dir := range append([]string{filepath.Dir(self), filepath.Join(root, "bin")}, filepath.SplitList(os.Getenv("PATH"))...) {
		if !slices.ContainsFunc(s.Names(), func(name string) bool {
			_, err := exec.LookPath(filepath.Join(dir, name))
			return err != nil
		}) {
			return filepath.Abs(dir)
		}
	}
	return "", fmt.Errorf("the programs %s are not beside devctl, in bin or on PATH; run make build", strings.Join(s.Names(), ", "))
}

// Names lists their names.
func (s *System) Names() (names []string) {
	for _, entry := range s.Programs {
		names = append(names, entry.Name)
	}
	return names
}
