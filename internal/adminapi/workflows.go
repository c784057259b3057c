package adminapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/orderflow/internal/endpoint"
)

// Workflow is one workflow in a list. State is empty if messages are waiting for it to start.
type Workflow struct {
	// Service is filled in by ops.
	Service string `json:"service,omitempty"`
	Kind    string `json:"kind"`
	ID      string `json:"id"`
	// State is empty until the workflow starts.
	State string `json:"state"`
	// Review says why it waits for a person.
	Review    string    `json:"review,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// WorkflowDetail is a workflow's story, and what can happen to it next.
type WorkflowDetail struct {
	Workflow
	Finished bool `json:"finished"`
	// Headline is how it stands in its own words, if its definition has any.
	Headline string `json:"headline,omitempty"`
	// States and Moves are its definition's diagram.
	States []string       `json:"states,omitempty"`
	Moves  []WorkflowMove `json:"moves,omitempty"`
	// WaitsFor names the messages that can change its state.
	WaitsFor []string         `json:"waits_for"`
	Calls    []string         `json:"calls"`
	Timers   []WorkflowTimer  `json:"timers"`
	Actions  []WorkflowAction `json:"actions"`
	History  []WorkflowStep   `json:"history"`
	// Parent is set for a child. Children has the first 100 that it has started, and ChildrenRunning counts all that have not ended.
	Parent          *WorkflowName  `json:"parent,omitempty"`
	Children        []WorkflowName `json:"children,omitempty"`
	ChildrenRunning int            `json:"children_running,omitempty"`
	// Aliases and Labels are each written name=value.
	Aliases []string `json:"aliases,omitempty"`
	Labels  []string `json:"labels,omitempty"`
}

// WorkflowName names a workflow.
type WorkflowName struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

// IsKnownAs reports whether the id is its own, or the value of one of its aliases.
func (w WorkflowDetail) IsKnownAs(id string) bool {
	return w.ID == id || slices.ContainsFunc(w.Aliases, func(alias string) bool {
		_, value, _ := strings.Cut(alias, "=")
		return value == id
	})
}

// Standing is its headline, or else its state in a sentence.
func (w WorkflowDetail) Standing() string {
	if w.State == "" {
		return "the " + w.Kind + " is waiting for its start"
	}
	return cmp.Or(w.Headline, "the "+w.Kind+" is in the state "+w.State)
}

// Waits says in sentences which calls, timers and children it waits for.
func (w WorkflowDetail) Waits() (waits []string) {
	for _, call := range w.Calls {
		waits = append(waits, "The call "+call+" is under way.")
	}
	for _, timer := range w.Timers {
		waits = append(waits, "The timer "+timer.Name+" is due at "+timer.Due.UTC().Format(time.DateTime)+" UTC.")
	}
	if w.ChildrenRunning > 0 {
		waits = append(waits, fmt.Sprintf("It waits for %d of its children to end.", w.ChildrenRunning))
	}
	return waits
}

// WorkflowMove is an arrow of a diagram. From is empty for a start.
type WorkflowMove struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Messages []string `json:"messages"`
}

// WorkflowCount is how many workflows of a kind are in a state, and have not finished.
type WorkflowCount struct {
	Kind       string    `json:"kind"`
	State      string    `json:"state"`
	Unfinished int64     `json:"unfinished"`
	InReview   int64     `json:"in_review"`
	Oldest     time.Time `json:"oldest"`
}

// WorkflowTimer is a timer that is set.
type WorkflowTimer struct {
	Name string    `json:"name"`
	Due  time.Time `json:"due"`
}

// WorkflowAction is something that an operator can send it now.
type WorkflowAction struct {
	Name string `json:"name"`
	// Help says what it does, and when to take it.
	Help   string          `json:"help,omitempty"`
	Fields []WorkflowField `json:"fields"`
}

// WorkflowField is something that an operator fills in. Type is text, number or boolean.
type WorkflowField struct {
	Name     string `json:"name"`
	Type     string `json:"type" enum:"text number boolean"`
	Required bool   `json:"required"`
}

// WorkflowStep is one line of history.
type WorkflowStep struct {
	At        time.Time `json:"at"`
	MessageID string    `json:"message_id,omitempty"`
	State     string    `json:"state"`
	What      string    `json:"what"`
}

// WorkflowFilter picks workflows. A field left at zero matches all.
type WorkflowFilter struct {
	Kind      string `json:"kind" help:"Only this kind, such as checkout."`
	State     string `json:"state" help:"Only those in this state."`
	Review    bool   `json:"review" help:"Only those that wait for a person."`
	Running   bool   `json:"running" help:"Only those that have not finished."`
	Unstarted bool   `json:"unstarted" help:"Only those in which messages wait for the start."`
	Label     string `json:"label" placeholder:"NAME=VALUE" help:"Only those with this label, such as seller=acme."`
	Search    string `json:"search" placeholder:"ID" help:"Only those with this id or alias."`
	endpoint.Page
}

// WorkflowAct takes an action.
type WorkflowAct struct {
	Kind   string            `json:"kind"`
	ID     string            `json:"id"`
	Action string            `json:"action"`
	Fields map[string]string `json:"fields,omitempty"`
	Reason string            `json:"reason"`
	// By is filled in by ops.
	By string `json:"by,omitempty"`
	// Operation is written in the history as the message's id, which shows whether the action was taken.
	Operation string `json:"operation,omitempty"`
	// DryRun only checks that the action would be taken.
	DryRun bool `json:"dry_run,omitempty"`
}

// Filled writes the fields for a person to read, each with a space after it.
func (a WorkflowAct) Filled() (filled string) {
	for _, name := range slices.Sorted(maps.Keys(a.Fields)) {
		filled += name + "=" + a.Fields[name] + " "
	}
	return filled
}
