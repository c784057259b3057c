// Command openapi writes most of api/ops.yaml and api/admin.yaml, from the tables of routes that both the servers and their
// clients use. Run it from the top of the repository.
package main

import (
	"cmp"
	"errors"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
)

// A file is written by hand up to the first marker, and from the line "components:" up to the second.
const (
	pathsMarker   = "  # make generate writes the rest of the paths, from the tables in internal/opsapi and internal/adminapi.\n"
	schemasMarker = "    # make generate writes the rest, from the Go types in internal/opsapi and internal/adminapi.\n"
)

// document has the types that its hand-written routes refer to. renamed has those whose schemas are not named as in Go.
type document struct {
	file    string
	routes  endpoint.Table
	types   []reflect.Type
	renamed map[reflect.Type]string
	// hasOperations says that a route which acts may answer with an Operation.
	hasOperations bool
}

func documents() []document {
	return []document{{
		file: "api/ops.yaml", routes: opsapi.API, hasOperations: true, types: []reflect.Type{reflect.TypeFor[opsapi.Event]()},
		renamed: map[reflect.Type]string{
			reflect.TypeFor[opsapi.Problem](): "Stop", reflect.TypeFor[adminapi.Schedule](): "ScheduleOfService",
		},
	}, {file: "api/admin.yaml", routes: adminapi.API}}
}

func main() {
	for _, d := range documents() {
		content, err := d.render(".")
		if err == nil {
			err = os.WriteFile(d.file, content, 0o644)
		}
		if err != nil {
			log.Fatalf("%s: %v", d.file, err)
		}
	}
}

// render returns the file as it should be.
func (d document) render(root string) ([]byte, error) {
	old, err := os.ReadFile(filepath.Join(root, d.file))
	if err != nil {
		return nil, err
	}
	head, rest, _ := strings.Cut(string(old), pathsMarker)
	_, rest, _ = strings.Cut(rest, "\ncomponents:")
	components, _, found := strings.Cut(rest, schemasMarker)
	if !found {
		return nil, errors.New("it lacks one of the lines that say what make generate writes")
	}
	comments, err := readComments(filepath.Join(root, "internal/opsapi"), filepath.Join(root, "internal/adminapi"))
	if err != nil {
		return nil, err
	}
	schemas, err := d.schemas(comments)
	if err != nil {
		return nil, err
	}
	paths, pathsErr := indented(d.paths(), "  ")
	types, err := indented(schemas, "    ")
	return []byte(head + pathsMarker + paths + "components:" + components + schemasMarker + types), cmp.Or(pathsErr, err)
}

func indented[T any](value T, indent string) (lines string, err error) {
	var tree yaml.Node
	if err := tree.Encode(value); err != nil {
		return "", err
	}
	flatten(&tree, 0)
	var encoded strings.Builder
	encoder := yaml.NewEncoder(&encoded)
	encoder.SetIndent(2)
	err = cmp.Or(encoder.Encode(&tree), encoder.Close())
	for line := range strings.Lines(encoded.String()) {
		lines += indent + line
	}
	return lines, err
}

// flatten puts each property, and each list, on one line.
func flatten(node *yaml.Node, depth int) {
	const propertyDepth = 3
	if node.Kind == yaml.SequenceNode || node.Kind == yaml.MappingNode && depth == propertyDepth {
		node.Style = yaml.FlowStyle
	}
	for _, child := range node.Content {
		flatten(child, depth+1)
	}
}
