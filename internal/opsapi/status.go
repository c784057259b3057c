// Package opsapi is the wire format between the ops service and orderctl. The requests' tags also make orderctl's flags.
package opsapi

import (
	"fmt"
	"time"

	"example.com/orderflow/internal/adminapi"
)

// Status is the whole flow at one moment. A figure that could not be measured is null, and Unreachable or Unknown says why.
type Status struct {
	At        time.Time  `json:"at"`
	Producers []Producer `json:"producers"`
	// Down lists the publishers that did not answer.
	Down   []DownProducer `json:"down"`
	Queues []Queue        `json:"queues"`
	// DLQ is the depth of the broker's dead-letter queue, and DeadLetters counts the parking lot by reason.
	DLQ         *int             `json:"dlq"`
	DeadLetters map[string]int64 `json:"dead_letters"`
	Unreachable []Unreachable    `json:"unreachable"`
	Unclaimed   []Unclaimed      `json:"unclaimed"`
	Restores    []Restore        `json:"restores"`
	// Jobs leaves out the services that have answered that they have none.
	Jobs []Jobs `json:"jobs"`
	// Troubles has the services that are failing their requests, or whose database is held back by an old snapshot.
	Troubles []ServiceTrouble `json:"troubles,omitempty"`
	// Replicas lists those of the services that are named with dns+.
	Replicas []Replica `json:"replicas,omitempty"`
}

// ServiceTrouble is what a service says is wrong with it.
type ServiceTrouble struct {
	Service  string                    `json:"service"`
	Failing  *adminapi.FailingRequests `json:"failing,omitempty"`
	Snapshot *adminapi.OldSnapshot     `json:"snapshot,omitempty"`
}

// Replica is one address of a service.
type Replica struct {
	Service string `json:"service"`
	URL     string `json:"url"`
	// Problem says why it did not answer, or cannot publish.
	Problem string `json:"problem,omitempty"`
}

// Producer is a service with an outbox.
type Producer struct {
	Service string `json:"service"`
	adminapi.OutboxStatus
}

// DownProducer is a service that is known to publish, and of which nothing else is.
type DownProducer struct {
	Service  string `json:"service"`
	Exchange string `json:"exchange"`
}

// Queue is a work queue and its subscriber.
type Queue struct {
	Queue            string   `json:"queue"`
	Service          string   `json:"service"`
	Exchange         string   `json:"exchange"`
	Patterns         []string `json:"patterns"`
	Ready            *int     `json:"ready"`
	MaxLength        int      `json:"max_length"`
	Retrying         *int     `json:"retrying"`
	Consumers        *int     `json:"consumers"`
	HandledPerSecond *float64 `json:"handled_per_second"`
	// Bindings has all its exchanges, where Exchange has one.
	Bindings []Binding `json:"bindings"`
	// Held counts the events that an ordered subscriber is holding.
	Held *int64 `json:"held"`
	// Behind is when the oldest event that its consumer has not finished was written, if the consumer has said.
	Behind time.Time `json:"behind,omitzero"`
	// Unknown says why, by its name, each figure that is null is.
	Unknown map[string]string `json:"unknown,omitempty"`
}

// PatternsOn lists the queue's patterns on one exchange.
func (q Queue) PatternsOn(exchange string) (patterns []string) {
	for _, b := range q.Bindings {
		if b.Exchange == exchange {
			patterns = append(patterns, b.Pattern)
		}
	}
	return patterns
}

// Unreachable is a service, or the broker, that did not answer.
type Unreachable struct {
	Service string `json:"service"`
	Error   string `json:"error"`
	// Since is when this replica of ops first found it so, if that is known.
	Since time.Time `json:"since,omitzero"`
}

// Figure writes a figure of the status as a whole number, or as "unknown".
func Figure[N int | int64 | float64](n *N) string {
	if n == nil {
		return "unknown"
	}
	return fmt.Sprintf("%.0f", float64(*n))
}
