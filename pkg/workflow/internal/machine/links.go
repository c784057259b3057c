package machine

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"example.com/orderflow/internal/text"
)

const (
	// maxLinks is how many aliases a workflow can have, and how many labels.
	maxLinks     = 100
	maxLinkName  = 40
	maxLinkValue = 200
)

// Link is an alias or a label.
type Link struct {
	Name  string `json:"link"`
	Value string `json:"is"`
}

func (l Link) String() string { return l.Name + "=" + l.Value }

// Check refuses one that could not be stored, or searched for.
func (l Link) Check() error {
	switch {
	case l.Name == "" || len(l.Name) > maxLinkName || strings.Contains(l.Name, "=") || !text.Storable(l.Name):
		return fmt.Errorf("the name of an alias or a label must be text of 1 to %d bytes, with no equals sign", maxLinkName)
	case l.Value == "" || len(l.Value) > maxLinkValue || !text.Storable(l.Value):
		return fmt.Errorf("the value of %s must be text of 1 to %d bytes", l.Name, maxLinkValue)
	}
	return nil
}

// WaitingID is the id under which messages wait for an alias that no workflow has yet. That row never starts, so they are
// listed, reviewed and erased as any others that wait for a start.
func (l Link) WaitingID() string { return "alias " + l.String() }

// Route is a type of message that finds its workflow by an alias.
type Route struct {
	Alias   string
	Message reflect.Type
	Value   func(message any) string
}

// AliasOf returns the alias that a message is addressed to, if its type has a Route.
func (d *Definition) AliasOf(message any) (_ Link, hasRoute bool) {
	for _, route := range d.Routes {
		if route.Message == reflect.TypeOf(message) {
			return Link{route.Alias, route.Value(message)}, true
		}
	}
	return Link{}, false
}

func (t *Turn) link(what string, link Link, kept, added *[]Link) {
	switch err := link.Check(); {
	case err != nil:
		t.fail("%w", err)
	case slices.Contains(*kept, link):
		return
	case len(*kept) >= maxLinks:
		t.fail("it gives the workflow more than %d of them, with the %s %s", maxLinks, what, link.Name)
	}
	*kept, *added = append(slices.Clip(*kept), link), append(*added, link)
	t.Note("took the " + what + " " + link.String())
}

// Alias claims a name by which messages find the workflow.
func (t *Turn) Alias(alias Link) { t.link("alias", alias, &t.instance.Aliases, &t.effects.Aliases) }

// Label adds one by which lists find it.
func (t *Turn) Label(label Link) { t.link("label", label, &t.instance.Labels, &t.effects.Labels) }

// aliasShared has no rule, so it goes to review.
const aliasShared = "alias-shared"

// AliasShared is the message for each of two running workflows that claim one alias.
func AliasShared(alias Link, with Ref) Message {
	body, _ := json.Marshal(alias)
	return Message{Name: aliasShared, Body: body, Source: FromAliases, From: &with}
}

// Release takes from the instance all the messages that wait for an alias.
func (i *Instance) Release() (waiting []Message) {
	waiting, i.Early, i.Overdue = i.Early, nil, false
	return waiting
}
