package opsapi

import (
	"fmt"
	"strings"
)

// Unclaimed is what the broker still has of a queue, and no running service asks for.
type Unclaimed struct {
	Queue string `json:"queue"`
	// Whole means that nobody claims the queue itself, and not just these bindings.
	Whole    bool      `json:"whole"`
	Bindings []Binding `json:"bindings"`
	// Ready and Consumers are the queue's, and null if the broker did not answer.
	Ready     *int `json:"ready"`
	Consumers *int `json:"consumers"`
}

// Binding routes an exchange's matching events to a queue.
type Binding struct {
	Exchange string `json:"exchange"`
	Pattern  string `json:"pattern"`
}

// Remove asks for what is unclaimed of one queue to be removed.
type Remove struct {
	Queue string `json:"queue,omitempty" arg:"" optional:"" help:"A queue from the list."`
	Intent
}

// Text names it.
func (u Unclaimed) Text() string {
	if u.Whole {
		return fmt.Sprintf("the queue %s, which holds %s messages", u.Queue, Figure(u.Ready))
	}
	var bindings []string
	for _, b := range u.Bindings {
		bindings = append(bindings, b.Pattern+" on "+b.Exchange)
	}
	return fmt.Sprintf("the binding of %s to %s", u.Queue, strings.Join(bindings, " and "))
}
