package generate

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/orderflow/internal/manifest"
)

func isName(name string) bool {
	return regexp.MustCompile("^"+word+"$").MatchString(name) && len(name) <= maxName
}

// CheckName refuses a name that cannot be a service's.
func CheckName(name string) error {
	isVersion := regexp.MustCompile(`^v\d+$`).MatchString(name)
	switch {
	case !isName(name):
		return fmt.Errorf("%q is not a service name: use up to %d lower-case letters, digits and single hyphens, starting with a letter", name, maxName)
	case isVersion || slices.Contains([]string{"internal", "vendor", "testdata", "localhost"}, name):
		return fmt.Errorf("%q has a meaning of its own to Go or the network; choose another name", name)
	case slices.Contains([]string{"messaging", "jobs", "workflow", "orderctl", "devctl"}, name):
		return fmt.Errorf("the name %q is taken", name)
	}
	return nil
}

func (p Plan) checkJob() error {
	clashes := func(e Event) bool { return "On"+e.GoType == p.JobType() }
	if p.Job != "" && (!isName(p.Job) || slices.ContainsFunc(p.On, clashes)) {
		return fmt.Errorf("%q is not a job name: write what it does, such as book-courier", p.Job)
	}
	return nil
}

func (p Plan) checkFree(m manifest.Manifest, events eventsPackage) error {
	compose := p.read(composeFile) + p.read(clusterFile)
	inCompose := func(text string) bool { return strings.Contains(compose, text) }
	hasFolder := func(parent string) bool { return p.exists(parent, p.Name) }
	taken := events.declared[p.QueueConst()] ||
		slices.ContainsFunc(m.All(), func(s manifest.Service) bool { return s.Name == p.Name }) ||
		slices.ContainsFunc([]string{"services", "cmd", kubernetesFolder, "db/migrations", "db/queries"}, hasFolder) ||
		slices.ContainsFunc([]string{"\n  " + p.Name + ":", "{" + p.Env() + "_PORT:", "{" + p.Env() + "_ADMIN_PORT:"}, inCompose)
	if taken {
		return fmt.Errorf("the name %q is taken", p.Name)
	}
	return nil
}

// newEvent plans an event type that the service publishes, on a new exchange that is named for the type's first word.
func (p Plan) newEvent(m manifest.Manifest, events eventsPackage, eventType string) (*Event, error) {
	exchange, happened, _ := strings.Cut(eventType, ".")
	if !isName(exchange) || !isName(happened) {
		return nil, fmt.Errorf("%q is not an event type: write a thing and what happened to it, such as shipment.created", eventType)
	}
	event := &Event{Type: eventType, GoType: goName(eventType), Exchange: exchange, ExchangeConst: goName(exchange) + "Exchange"}
	hasOwner := slices.ContainsFunc(m.Services, func(s manifest.Service) bool { return s.Exchange == exchange })
	reserved := exchange == "dlx" || exchange == "amq"
	if hasOwner || reserved || events.declared[event.ExchangeConst] || p.exists("pkg", "events", exchange+".go") {
		return nil, fmt.Errorf("the exchange %q is taken; each has one service that publishes to it", exchange)
	}
	if events.declared[event.GoType] || event.GoType == p.QueueConst() || event.GoType == event.ExchangeConst {
		return nil, fmt.Errorf("the name %s is taken in pkg/events", event.GoType)
	}
	return event, nil
}

func (p Plan) exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(p.root, filepath.Join(path...)))
	return err == nil
}

// read returns "" for a file that the repository lacks.
func (p Plan) read(path string) string {
	content, _ := os.ReadFile(filepath.Join(p.root, path))
	return string(content)
}
