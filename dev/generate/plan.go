// Package generate writes a new service into a repository that has an orderflow.yaml.
package generate

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"example.com/orderflow/internal/manifest"
)

const (
	// Library is the path of Orderflow's module.
	Library = "example.com/orderflow"

	word = `[a-z][a-z0-9]*(-[a-z0-9]+)*`
	// maxName leaves room in PostgreSQL's 63-byte names for a prefix and a suffix.
	maxName = 40
)

// Request says what a new service does.
type Request struct {
	Name string
	// On lists the event types that it handles. With none, it gets a route and handles its own event.
	On []string
	// Emits is a new event type, and Job a kind of job. Both are optional.
	Emits, Job string
	// Workflow asks for a service that runs a workflow, in place of handlers.
	Workflow bool
}

// Plan is everything that the templates need to know about a new service.
type Plan struct {
	Module, Name string
	Port         int
	On           []Event
	// Job is the kind of the service's job, if it has one.
	Job string
	// Emits is nil for a service whose handlers emit nothing.
	Emits *Event
	// Own is set for a service that publishes the event that it handles.
	Own      *Event
	Workflow bool
	root     string
}

// Event is an event type, such as parcel.scanned.
type Event struct {
	Type, GoType, Exchange string
	// ExchangeConst is the exchange's name in package events. It is empty if that package has none.
	ExchangeConst string
}

// ExchangeIn is the exchange as Go code, with the given prefix before a constant.
func (e Event) ExchangeIn(prefix string) string {
	if e.ExchangeConst == "" {
		return strconv.Quote(e.Exchange)
	}
	return prefix + e.ExchangeConst
}

// NewPlan checks a request against a repository. It changes nothing.
func NewPlan(m manifest.Manifest, request Request) (Plan, error) {
	p := Plan{Name: request.Name, Job: request.Job, Workflow: request.Workflow, Port: m.FreePort(), root: m.Root}
	gomod, err := os.ReadFile(filepath.Join(p.root, "go.mod"))
	if err != nil {
		return p, err
	}
	p.Module = modfile.ModulePath(gomod)
	events, err := scanEvents(filepath.Join(p.root, "pkg", "events"))
	if err != nil {
		return p, err
	}

	for _, eventType := range request.On {
		event, err := events.find(m, eventType)
		if err != nil {
			return p, err
		}
		if !slices.Contains(p.On, event) {
			p.On = append(p.On, event)
		}
	}
	if err := cmp.Or(CheckName(p.Name), p.checkJob(), p.checkFree(m, events)); err != nil {
		return p, err
	}
	switch {
	case p.Workflow:
	case len(p.On) == 0:
		p.Own, err = p.newEvent(m, events, p.Name+".created")
		if err == nil {
			p.On = []Event{*p.Own}
		}
	case request.Emits != "":
		p.Emits, err = p.newEvent(m, events, request.Emits)
	}
	return p, err
}

// Library is for the templates.
func (Plan) Library() string { return Library }

// Queue follows the convention by which ops recognizes a queue's service.
func (p Plan) Queue() string { return p.On[0].Exchange + "-" + p.Name + "-queue" }

// AdminPort goes with Port.
func (p Plan) AdminPort() int { return p.Port + manifest.AdminOffset }

// QueueConst is the queue's name in package events.
func (p Plan) QueueConst() string { return goName(p.Name) + "Queue" }

// JobType is the Go type of its job.
func (p Plan) JobType() string { return goName(p.Job) }

// Database is also the name of its role.
func (p Plan) Database() string { return "orderflow_" + strings.ReplaceAll(p.Name, "-", "_") }

// Env starts the names of the service's port settings.
func (p Plan) Env() string { return strings.ToUpper(strings.ReplaceAll(p.Name, "-", "_")) }

func goName(name string) (joined string) {
	for _, part := range strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '.' }) {
		joined += strings.ToUpper(part[:1]) + part[1:]
	}
	return joined
}

// Publishes is nil for a service that only consumes.
func (p Plan) Publishes() *Event { return cmp.Or(p.Emits, p.Own) }
