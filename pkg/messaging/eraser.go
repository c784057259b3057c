package messaging

import (
	"context"

	"example.com/orderflow/internal/scrub"
)

// Erased stands in place of text that has been erased. A handler or a job may be given it.
const Erased = scrub.Erased

// Eraser is a service's part in erasing one person's data. Every field is optional: with no Eraser at all, a service
// still has its outbox, held events and jobs erased.
type Eraser struct {
	// Fields lists the paths that hold personal data in the service's own events and jobs, such as "customer.email".
	// A path passes through arrays, and may begin at any depth. All services' paths are erased in all services.
	Fields []string
	// Find returns the ids of the aggregates that are about the person with this email address.
	Find func(ctx context.Context, subject string) (aggregateIDs []string, err error)
	// Erase changes the service's own tables, and returns how many rows it changed. It may be called several times,
	// also for the same aggregates. A dry run rolls tx back, so it must have no other effect.
	Erase func(ctx context.Context, tx Tx, e Erasure) (rows int64, err error)
	// Name says what those rows are, in the operator's report.
	Name string
}

// Erasure is a batch of one person's aggregates, as every service's Find has listed them. It may be empty.
type Erasure struct {
	Subject      string
	AggregateIDs []string

	fields   []string
	mentions scrub.Mentions
}

// Scrub returns a JSON document without the personal fields, and any text without the subject's address.
func (e Erasure) Scrub(stored []byte) []byte { return e.mentions.Erase(scrub.Fields(stored, e.fields)) }

// CorrelationID returns what an erased aggregate's correlation id becomes. One that a caller chose may be personal
// data, so the aggregate's id takes its place.
func (e Erasure) CorrelationID(stored, aggregateID string) string {
	correlationID, _ := scrub.Lineage(stored, "", aggregateID)
	return correlationID
}
