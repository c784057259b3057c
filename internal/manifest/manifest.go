// Package manifest reads orderflow.yaml, the list of a repository's services.
package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// File is the manifest's name, at the top of a repository.
const File = "orderflow.yaml"

// AdminOffset is how far above a service's port its admin port is.
const AdminOffset = 1000

// Manifest is what the tools know of a repository.
type Manifest struct {
	// Mail asks for a local mail server.
	Mail bool `yaml:"mail"`
	Flow `yaml:",inline"`
	// Flows has what differs in each example's flow.
	Flows    map[string]Flow      `yaml:"flows"`
	Services []Service            `yaml:"services"`
	Examples map[string][]Service `yaml:"examples"`
	// Root is the folder that the manifest was found in.
	Root string `yaml:"-"`
}

// Flow is the request that devctl dev suggests, and that devctl crashtest puts through every fault.
type Flow struct {
	Try Request `yaml:"try"`
	// Then has the requests that follow it. In their paths, IDOfTry stands for the id in its answer.
	Then []Request `yaml:"then"`
	// Before has the requests that prepare for it, and Without the programs that it does not need.
	Before  []Request `yaml:"before"`
	Without []string  `yaml:"without"`
	// Ignore has the tables, and the columns written as table.column, that differ from one run to the next.
	Ignore []string `yaml:"ignore"`
}

// IDOfTry is for the paths of Flow.Then.
const IDOfTry = "$ID"

// Request is a request to one service. Its method is POST unless it names another.
type Request struct{ Service, Method, Path, Body string }

// Service is one program.
type Service struct {
	Name string `yaml:"name"`
	Port int    `yaml:"port"`
	// Package is its main package. The default is ./services/ and its name.
	Package string `yaml:"package"`
	// Exchange is where it publishes the event types in Emits.
	Exchange string   `yaml:"exchange"`
	Emits    []string `yaml:"emits"`
	// Calls maps each setting that takes another service's URL to that service's name.
	Calls map[string]string `yaml:"calls"`
	// Env has the settings that it runs with locally, unless the environment gives others.
	Env map[string]string `yaml:"env"`
	// Standalone means that it has no database and no admin port.
	Standalone bool `yaml:"standalone"`
}

// Parse reads a manifest, and refuses one that no system could run from.
func Parse(content []byte) (m Manifest, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	if err := decoder.Decode(&m); err != nil && !errors.Is(err, io.EOF) {
		return m, err
	}
	if len(m.Services) == 0 {
		return m, errors.New("it lists no services")
	}
	err = check(m.Services)
	for _, programs := range m.Examples { // two examples may each list the same program
		err = cmp.Or(err, check(slices.Concat(m.Services, programs)))
	}
	return m, err
}

func check(system []Service) error {
	isName := regexp.MustCompile(`^[a-z][a-z0-9-]*$`).MatchString
	names := map[string]bool{}
	for _, s := range system {
		switch {
		case !isName(s.Name):
			return fmt.Errorf("%q is not a service name: use lower-case letters, digits and hyphens", s.Name)
		case names[s.Name]:
			return fmt.Errorf("it lists %s twice", s.Name)
		case s.Port < 1 || s.Port > math.MaxUint16-AdminOffset:
			return fmt.Errorf("%s needs a port from 1 to %d", s.Name, math.MaxUint16-AdminOffset)
		case len(s.Emits) > 0 && s.Exchange == "":
			return fmt.Errorf("%s emits events, so it needs an exchange", s.Name)
		}
		names[s.Name] = true
	}
	return nil
}

// Read reads the manifest at a path.
func Read(path string) (Manifest, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return Manifest{}, err
	}
	m, err := Parse(content)
	if err != nil {
		return m, fmt.Errorf("%s: %w", path, err)
	}
	m.Root = filepath.Dir(path)
	return m, nil
}

// Find reads the manifest in the current folder, or the nearest above it. With none, its error wraps fs.ErrNotExist.
func Find() (Manifest, error) {
	dir, err := os.Getwd()
	if err != nil {
		return Manifest{}, err
	}
	for {
		m, err := Read(filepath.Join(dir, File))
		if !errors.Is(err, fs.ErrNotExist) {
			return m, err
		}
		if dir == filepath.Dir(dir) {
			return m, fmt.Errorf("run this in a repository that has an %s: %w", File, fs.ErrNotExist)
		}
		dir = filepath.Dir(dir)
	}
}

// All lists the services and then the examples' programs.
func (m Manifest) All() []Service {
	all := slices.Clone(m.Services)
	for _, name := range slices.Sorted(maps.Keys(m.Examples)) {
		all = append(all, m.Examples[name]...)
	}
	return all
}

// Example lists the programs that an example adds. An empty name adds none.
func (m Manifest) Example(name string) ([]Service, error) {
	programs, known := m.Examples[name]
	if !known && name != "" {
		return nil, fmt.Errorf("there is no example %q; %s has %q", name, File, slices.Sorted(maps.Keys(m.Examples)))
	}
	return programs, nil
}

// FlowOf returns an example's flow, or the system's for an empty name.
func (m Manifest) FlowOf(example string) Flow {
	own := m.Flows[example]
	return Flow{
		Try:     cmp.Or(own.Try, m.Try),
		Then:    slices.Concat(m.Then, own.Then),
		Before:  slices.Concat(m.Before, own.Before),
		Without: slices.Concat(m.Without, own.Without),
		Ignore:  slices.Concat(m.Ignore, own.Ignore),
	}
}

// ExchangeOf returns the exchange of the service that lists the event type, or else of the only service that publishes.
func (m Manifest) ExchangeOf(eventType string) (string, error) {
	exchanges := map[string]bool{}
	for _, s := range m.Services {
		if slices.Contains(s.Emits, eventType) {
			return s.Exchange, nil
		}
		if s.Exchange != "" {
			exchanges[s.Exchange] = true
		}
	}
	if len(exchanges) == 1 {
		return slices.Collect(maps.Keys(exchanges))[0], nil
	}
	return "", fmt.Errorf("no service emits %s: in %s, add it to the emits of the service that publishes it", eventType, File)
}

// FreePort returns a port that no program has, either as its own or as its admin port.
func (m Manifest) FreePort() int {
	taken := map[int]bool{}
	for _, s := range m.All() {
		taken[s.Port], taken[s.Port+AdminOffset] = true, true
	}
	port := 8080
	for taken[port] || taken[port+AdminOffset] {
		port++
	}
	return port
}
