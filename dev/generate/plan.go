// Package generate adds a service to the repository.
package generate

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
)

const (
	word = `[a-z][a-z0-9]*(-[a-z0-9]+)*`
	// maxName leaves room in PostgreSQL's 63-byte names for a prefix and a suffix.
	maxName   = 40
	firstPort = 8080
)

// Plan is everything that the templates need to know about a new service.
type Plan struct {
	Module, Name string
	Port         int
	On           []Event
	// Job is the kind of the service's job, if it has one.
	Job string
	// Emits is nil for a service that only consumes.
	Emits *Event
	// Own is set for a repository's first service, which publishes the event that it handles.
	Own  *Event
	root string
}

// Event is an event type, such as parcel.scanned.
type Event struct{ Type, GoType string }

// Exchange is the part of the type before the dot.
func (e Event) Exchange() string { return strings.Split(e.Type, ".")[0] }

// ExchangeConst is the exchange's name in package events.
func (e Event) ExchangeConst() string { return goName(e.Exchange()) + "Exchange" }

// Queue follows the convention by which ops recognizes a queue's service.
func (p Plan) Queue() string { return p.On[0].Exchange() + "-" + p.Name + "-queue" }

// QueueConst is the queue's name in package events.
func (p Plan) QueueConst() string { return goName(p.Name) + "Queue" }

// JobType is the Go type of its job.
func (p Plan) JobType() string { return goName(p.Job) }

// Database is also the name of its role.
func (p Plan) Database() string { return "orderflow_" + strings.ReplaceAll(p.Name, "-", "_") }

// Env starts the names of the service's port settings.
func (p Plan) Env() string { return strings.ToUpper(strings.ReplaceAll(p.Name, "-", "_")) }

// AdminPort is 1000 above Port.
func (p Plan) AdminPort() int { return p.Port + 1000 }

func goName(name string) (joined string) {
	for _, part := range strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '.' }) {
		joined += strings.ToUpper(part[:1]) + part[1:]
	}
	return joined
}

// NewPlan checks a request against the repository that dir is in. It changes nothing.
func NewPlan(dir, name string, on []string, emits, job string) (Plan, error) {
	if len(on) == 0 {
		return Plan{}, errors.New("name an event for it to handle")
	}
	return newPlan(dir, name, on, emits, job)
}

// NewFirstPlan is for a repository that has no event yet.
func NewFirstPlan(dir, name string) (Plan, error) {
	p, err := newPlan(dir, name, nil, name+".created", "")
	if err == nil {
		p.Port, p.On, p.Own, p.Emits = firstPort, []Event{*p.Emits}, p.Emits, nil
	}
	return p, err
}

// Publishes is nil for a service that only consumes.
func (p Plan) Publishes() *Event { return cmp.Or(p.Emits, p.Own) }

func newPlan(dir, name string, on []string, emits, job string) (p Plan, err error) {
	p.Name, p.Job = name, job
	for p.root = dir; !p.exists(subscriptionsFile); p.root = filepath.Dir(p.root) {
		if p.root == filepath.Dir(p.root) {
			return p, fmt.Errorf("run this in a checkout: no folder from %s up has %s", dir, subscriptionsFile)
		}
	}
	read := func(path string) string {
		content, readErr := os.ReadFile(filepath.Join(p.root, path))
		err = cmp.Or(err, readErr)
		return string(content)
	}
	p.Module = modfile.ModulePath([]byte(read("go.mod")))
	compose, catalog := read(composeFile)+read(clusterFile), read(catalogFile)
	events, declared, scanErr := scanEvents(filepath.Join(p.root, "pkg", "events"))
	if err = cmp.Or(err, scanErr); err != nil {
		return p, err
	}
	for _, match := range regexp.MustCompile(`{"[^"]+", (\d+)}`).FindAllStringSubmatch(catalog, -1) {
		port, _ := strconv.Atoi(match[1])
		p.Port = max(p.Port, port+1)
	}

	for _, eventType := range on {
		event := Event{eventType, events[eventType]}
		switch {
		case event.GoType == "":
			return p, fmt.Errorf("%q is not a known event; those in pkg/events are %s", eventType, strings.Join(slices.Sorted(maps.Keys(events)), ", "))
		case !declared[event.ExchangeConst()]:
			return p, fmt.Errorf("pkg/events has no constant %s for the exchange of %s", event.ExchangeConst(), eventType)
		case !slices.Contains(p.On, event):
			p.On = append(p.On, event)
		}
	}
	isName := regexp.MustCompile("^" + word + "$").MatchString
	clashes := func(e Event) bool { return "On"+e.GoType == p.JobType() }
	switch {
	case job != "" && (!isName(job) || len(job) > maxName || slices.ContainsFunc(p.On, clashes)):
		return p, fmt.Errorf("%q is not a job name: write what it does, such as book-courier", job)
	case !isName(name) || len(name) > maxName:
		return p, fmt.Errorf("%q is not a service name: use up to %d lower-case letters, digits and single hyphens, starting with a letter", name, maxName)
	case slices.Contains([]string{"internal", "vendor", "testdata", "localhost"}, name) || regexp.MustCompile(`^v\d+$`).MatchString(name):
		return p, fmt.Errorf("%q has a meaning of its own to Go or the network; choose another name", name)
	case p.exists("services", name) || p.exists("cmd", name) || p.exists("deploy", "kubernetes", name) || p.exists("db", "migrations", name) || p.exists("db", "queries", name) || declared[p.QueueConst()] ||
		strings.Contains(compose, "\n  "+name+":") || strings.Contains(compose, "{"+p.Env()+"_PORT:") || strings.Contains(compose, "{"+p.Env()+"_ADMIN_PORT:"):
		return p, fmt.Errorf("the name %q is taken", name)
	case emits == "":
		return p, nil
	case !regexp.MustCompile("^"+word+`\.`+word+"$").MatchString(emits) || len(emits) > 2*maxName:
		return p, fmt.Errorf("%q is not an event type: write a thing and what happened to it, such as shipment.created", emits)
	}
	p.Emits = &Event{emits, goName(emits)}
	if exchange := p.Emits.Exchange(); exchange == "dlx" || exchange == "amq" || declared[p.Emits.ExchangeConst()] || p.exists("pkg", "events", exchange+".go") {
		return p, fmt.Errorf("the exchange %q is taken; each has one service that publishes to it", exchange)
	}
	if declared[p.Emits.GoType] || p.Emits.GoType == p.QueueConst() || p.Emits.GoType == p.Emits.ExchangeConst() {
		return p, fmt.Errorf("the name %s is taken in pkg/events", p.Emits.GoType)
	}
	return p, nil
}

func (p Plan) exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(p.root, filepath.Join(path...)))
	return err == nil
}

// scanEvents reads the source, not the compiled package, so it knows events that are newer than this program.
// It returns the Go type of each event type, and every name that the package declares.
func scanEvents(dir string) (events map[string]string, declared map[string]bool, err error) {
	events, declared = map[string]string{}, map[string]bool{}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, nil, err
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.TypeSpec:
				declared[node.Name.Name] = true
			case *ast.ValueSpec:
				declared[node.Names[0].Name] = true
			case *ast.FuncDecl:
				if node.Name.Name != "EventType" || node.Recv == nil {
					continue
				}
				for inner := range ast.Preorder(node.Body) {
					if literal, ok := inner.(*ast.BasicLit); ok {
						events[strings.Trim(literal.Value, `"`)] = fmt.Sprint(node.Recv.List[0].Type)
					}
				}
			}
		}
	}
	return events, declared, nil
}
