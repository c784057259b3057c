package opsapi

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/text"
)

const namedDestinations = 5

// PauseGroup is the pauses of one service that have the same kinds of job and the same cause. Its Pause is the oldest of them,
// with the jobs of all.
type PauseGroup struct {
	adminapi.Pause
	ID, Service  string
	Destinations []string
}

// particular finds what differs between two destinations that fail in the same way: hosts, addresses and numbers. Its first
// group is a status code, which is part of the cause.
var particular = regexp.MustCompile(`((?:answered|status) \d{3})|[\w-]+(?:\.[\w-]+)+(?::\d+)?|\d+`)

// PauseGroups is what attention, the console and orderctl all show in place of the pauses.
func (j Jobs) PauseGroups() (groups []PauseGroup) {
	places := map[string]int{}
	for _, p := range j.Pauses {
		cause := p.Reason
		if p.Destination != "" {
			cause = particular.ReplaceAllString(strings.ReplaceAll(text.FirstLine(cause), p.Destination, ""), "$1")
		}
		sum := sha256.Sum256(fmt.Appendln(nil, j.Service, p.Kind, p.Kinds, p.By, p.Destination == "", cause))
		id := fmt.Sprintf("%x", sum[:4])
		at, isKnown := places[id]
		if !isKnown {
			places[id], groups = len(groups), append(groups, PauseGroup{Pause: p, ID: id, Service: j.Service, Destinations: []string{p.Destination}})
			continue
		}
		g := &groups[at]
		g.Destinations, g.Jobs = append(g.Destinations, p.Destination), g.Jobs+p.Jobs
		if p.Since.Before(g.Since) {
			g.Since = p.Since
		}
	}
	return groups
}

// IsOutage reports that its destinations are down, and that no operator has paused them.
func (g PauseGroup) IsOutage() bool { return g.Kind == "" }

// Text says what is paused, by whom and why.
func (g PauseGroup) Text() string {
	named := strings.Join(g.Destinations[:min(len(g.Destinations), namedDestinations)], ", ")
	if more := len(g.Destinations) - namedDestinations; more > 0 {
		named += fmt.Sprintf(" and %d more", more)
	}
	switch reason := text.FirstLine(g.Reason); {
	case g.IsOutage() && len(g.Destinations) == 1:
		return fmt.Sprintf("%s has paused %s, which is down or refuses it: %s", g.Service, named, reason)
	case g.IsOutage():
		return fmt.Sprintf("%s has paused %d destinations of its %s jobs, which are down or refuse it (%s): %s",
			g.Service, len(g.Destinations), strings.Join(g.Kinds, " and "), named, reason)
	case g.Destination == "":
		return fmt.Sprintf("%s has paused the %s jobs of %s: %s", g.By, g.Kind, g.Service, reason)
	default:
		return fmt.Sprintf("%s has paused the %s jobs of %s for %s: %s", g.By, g.Kind, g.Service, named, reason)
	}
}
