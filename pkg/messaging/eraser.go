package messaging

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/internal/transaction"
)

// Erased is the text that replaces an erased value. A handler or a job may find it in an event's personal fields.
const Erased = scrub.Erased

// Eraser tells the library how to erase one person's data from a service's own tables. Every field is optional. The
// library erases the outbox, held events, jobs and workflows without one.
type Eraser struct {
	// Fields lists the paths that hold personal data in the service's own events and jobs, such as "customer.email".
	// A path passes through arrays, and may begin at any depth. All services' paths are erased in all services.
	Fields []string
	// Find returns the ids of the aggregates that are about the person with this email address.
	Find func(ctx context.Context, subject string) (aggregateIDs []string, err error)
	// Owner is the Config.Name of the service that made the aggregates which Find returns. The default is this service.
	// Another service's aggregate of the same id is someone else's, unless the id is a UUID.
	Owner string
	// Erase changes the service's own tables, and returns how many rows it changed. It may be called several times,
	// also for the same aggregates. A dry run rolls tx back, so it must have no other effect.
	Erase func(ctx context.Context, tx Tx, e Erasure) (rows int64, err error)
	// Name says what those rows are, in the operator's report.
	Name string
}

// Erasure is a batch of one person's aggregates. It may be empty.
type Erasure struct {
	Subject string
	// AggregateIDs has those that any service's Find has listed. In a service that has a Find, it leaves out other owners'
	// ids that are not UUIDs, since they could be taken for the service's own.
	AggregateIDs []string

	person scrub.Person
}

// IDsOf lists the aggregates that the named service has made.
func (e Erasure) IDsOf(owner string) []string {
	return slices.DeleteFunc(e.person.AggregateIDs(), func(id string) bool { return !e.person.Has(id, owner) })
}

// Scrub returns a JSON document without the personal fields, and any text without the subject's address.
func (e Erasure) Scrub(stored []byte) []byte { return e.person.Scrub(stored) }

// CorrelationID returns what an erased aggregate's correlation id becomes. One that a caller chose may be personal
// data, so the aggregate's id takes its place.
func (e Erasure) CorrelationID(stored, aggregateID string) string {
	correlationID, _ := scrub.Lineage(stored, "", aggregateID)
	return correlationID
}

// AddEraser includes the service's own tables when an operator runs "orderctl erase". Call it before Run.
func (b *Bus) AddEraser(eraser Eraser) { b.erasers = append(b.erasers, eraser) }

func (b *Bus) findHoldings(ctx context.Context, subject string) (adminapi.Holdings, error) {
	found := adminapi.Holdings{AggregateIDs: []string{}, Fields: []string{}}
	for _, eraser := range b.erasers {
		found.Fields = append(found.Fields, eraser.Fields...)
		if eraser.Find == nil {
			continue
		}
		ids, err := eraser.Find(ctx, subject)
		if err != nil {
			return found, fmt.Errorf("find a subject's aggregates: %w", err)
		}
		for _, id := range ids {
			found.Add(id, cmp.Or(eraser.Owner, b.config.Name))
		}
	}
	return found, nil
}

func (b *Bus) eraseOwnRows(ctx context.Context, handle *transaction.Handle, request adminapi.Erase, person scrub.Person) (_ map[string]int64, err error) {
	ctx = scrub.WithPerson(ctx, person)
	counts := map[string]int64{}
	for _, eraser := range slices.Backward(b.erasers) {
		if eraser.Erase == nil {
			continue
		}
		e := Erasure{Subject: request.Subject, AggregateIDs: request.AggregateIDs, person: person}
		if hasAggregates := slices.ContainsFunc(b.erasers, func(e Eraser) bool { return e.Find != nil }); hasAggregates {
			e.AggregateIDs = e.IDsOf(eraser.Owner)
		}
		rows, err := eraser.Erase(ctx, b.Wrap(handle), e)
		if err != nil {
			return nil, fmt.Errorf("erase %s: %w", eraser.Name, err)
		}
		counts[cmp.Or(eraser.Name, "rows of its own")] += rows
	}
	if jobs := b.db.wiring.Jobs; jobs != nil {
		counts["jobs"], err = jobs.Erase(ctx, b.Wrap(handle).Wiring(), person)
	}
	return counts, err
}
