package generate

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/orderflow/internal/manifest"
)

// eventsPackage is what pkg/events declares. It comes from the source, so it has events that are newer than this program.
type eventsPackage struct {
	declared map[string]bool
	// goTypes is by event type.
	goTypes map[string]string
	// constants holds the value of each string constant, by its name.
	constants map[string]string
}

func scanEvents(dir string) (eventsPackage, error) {
	e := eventsPackage{declared: map[string]bool{}, goTypes: map[string]string{}, constants: map[string]string{}}
	var methods []*ast.FuncDecl
	paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return e, err
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.TypeSpec:
				e.declared[node.Name.Name] = true
			case *ast.ValueSpec:
				e.declared[node.Names[0].Name] = true
				if len(node.Values) > 0 {
					e.constants[node.Names[0].Name] = e.text(node.Values[0])
				}
			case *ast.FuncDecl:
				if node.Name.Name == "EventType" && node.Recv != nil {
					methods = append(methods, node)
				}
			}
		}
	}
	for _, method := range methods {
		for node := range ast.Preorder(method.Body) {
			if returned, ok := node.(*ast.ReturnStmt); ok && len(returned.Results) == 1 {
				e.goTypes[e.text(returned.Results[0])] = types.ExprString(method.Recv.List[0].Type)
			}
		}
	}
	delete(e.goTypes, "")
	return e, nil
}

// text returns the value of a string literal or of a constant, or else "".
func (e eventsPackage) text(expression ast.Expr) string {
	if value, err := strconv.Unquote(types.ExprString(expression)); err == nil {
		return value
	}
	return e.constants[types.ExprString(expression)]
}

func (e eventsPackage) find(m manifest.Manifest, eventType string) (event Event, err error) {
	event = Event{Type: eventType, GoType: e.goTypes[eventType]}
	if event.GoType == "" {
		known := strings.Join(slices.Sorted(maps.Keys(e.goTypes)), ", ")
		return event, fmt.Errorf("%q is not a known event; those in pkg/events are %s", eventType, known)
	}
	if strings.HasPrefix(event.GoType, "*") {
		return event, fmt.Errorf("the methods of %s need value receivers", event.GoType[1:])
	}
	event.Exchange, err = m.ExchangeOf(eventType)
	for _, name := range slices.Sorted(maps.Keys(e.constants)) {
		if strings.HasSuffix(name, "Exchange") && e.constants[name] == event.Exchange {
			event.ExchangeConst = name
		}
	}
	return event, err
}
