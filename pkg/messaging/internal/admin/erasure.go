package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

const atWorkPoll = 20 * time.Millisecond

var errDryRun = errors.New("a dry run")

// erasure is a request for a batch of one person's aggregates.
type erasure struct {
	adminapi.Erase
	person scrub.Person
}

func (a api) find(ctx context.Context, request adminapi.Subject) (adminapi.Holdings, error) {
	if err := checkSubject(request.Subject); err != nil {
		return adminapi.Holdings{}, err
	}
	return a.Find(ctx, request.Subject)
}

func checkSubject(subject string) error {
	if broker.CheckName("", subject) != nil {
		return web.Refuse(http.StatusUnprocessableEntity, "Name a subject.")
	}
	return nil
}

func (a api) erase(ctx context.Context, request adminapi.Erase) (erased adminapi.Erased, err error) {
	if err := checkSubject(request.Subject); err != nil {
		return erased, err
	}
	e := erasure{Erase: request, person: scrub.NewPerson(request.Subject, a.Name, request.AggregateIDs, request.Owners)}
	if e.person.Fields = request.Fields; !request.DryRun {
		if err := a.stopArrivals(ctx, e); err != nil {
			return erased, err
		}
	}
	err = a.inTx(ctx, func(tx *transaction.Handle) (err error) {
		if erased.Rows, err = a.eraseStored(ctx, tx, e); err == nil && request.DryRun {
			return errDryRun
		}
		return err
	})
	if errors.Is(err, errDryRun) {
		err = nil
	}
	return erased, err
}

// stopArrivals has consumers scrub these aggregates' messages from now on. It then waits for the transactions that
// began before, since those may still store what they were sent.
func (a api) stopArrivals(ctx context.Context, e erasure) error {
	for _, id := range e.AggregateIDs {
		note := store.NoteErasedParams{AggregateID: id, Fields: append([]string{}, e.Fields...), Owners: e.Owners[id]}
		if err := a.queries.NoteErased(ctx, note); err != nil {
			return err
		}
	}
	earlier, err := a.queries.ConsumersAtWork(ctx)
	for err == nil && len(earlier) > 0 {
		loop.Sleep(ctx, atWorkPoll)
		var now []string
		now, err = a.queries.ConsumersAtWork(ctx)
		earlier = slices.DeleteFunc(earlier, func(id string) bool { return !slices.Contains(now, id) })
	}
	return err
}

// eraseStored does the service's own rows first. That waits for a change under way, whose event is then seen too.
func (a api) eraseStored(ctx context.Context, tx *transaction.Handle, e erasure) (map[string]int64, error) {
	counts, err := a.EraseOwn(ctx, tx, e.Erase, e.person)
	if err != nil {
		return nil, err
	}
	for _, id := range e.AggregateIDs {
		rewrite := rewriter{erasure: e, queries: store.New(tx.Own()), counts: counts}
		if err := errors.Join(rewrite.events(ctx, id), rewrite.held(ctx, id), rewrite.errors(ctx, id)); err != nil {
			return nil, fmt.Errorf("erase the messages of %s: %w", id, err)
		}
	}
	return counts, eraseKeys(ctx, store.New(tx.Own()), e, counts)
}

// eraseKeys forgets the business keys that name the subject.
func eraseKeys(ctx context.Context, queries *store.Queries, e erasure, counts map[string]int64) error {
	keys, err := queries.ListKeysNaming(ctx, e.Subject)
	for _, key := range keys {
		_, isTheirAggregate := e.person.Owners[key.AggregateID]
		if mentions := e.person.Mentions; mentions.In([]byte(key.Key)) || isTheirAggregate && mentions.InKey(key.Key) {
			counts["business keys"]++
			err = cmp.Or(err, queries.DeleteKey(ctx, store.DeleteKeyParams{Queue: key.Queue, Type: key.Type, Key: key.Key}))
		}
	}
	return err
}

// rewriter scrubs the library's own rows of one aggregate, and counts those that change.
type rewriter struct {
	erasure
	queries *store.Queries
	counts  map[string]int64
}

func (r rewriter) events(ctx context.Context, aggregateID string) error {
	rows, err := r.queries.LockEventsOf(ctx, aggregateID)
	for _, row := range rows {
		if !r.person.Has(aggregateID, lineage.DecodeHeaders(row.Headers)[broker.HeaderOwner], row.Body) {
			continue
		}
		clean := store.RewriteEventParams{MessageID: row.MessageID, Body: r.person.Scrub(row.Body), Headers: scrub.Headers(row.Headers)}
		clean.CorrelationID, clean.CausationID = scrub.Lineage(row.CorrelationID, row.CausationID, aggregateID)
		if !reflect.DeepEqual(clean, store.RewriteEventParams(row)) {
			r.counts["outbox rows"]++
			err = cmp.Or(err, r.queries.RewriteEvent(ctx, clean))
		}
	}
	return err
}

func (r rewriter) held(ctx context.Context, aggregateID string) error {
	rows, err := r.queries.LockHeldOf(ctx, aggregateID)
	for _, row := range rows {
		message := broker.Message{CorrelationID: row.CorrelationID, Headers: lineage.DecodeHeaders(row.Headers)}
		if !r.person.Has(aggregateID, message.Owner(), row.Body) {
			continue
		}
		message.EraseOrigin(aggregateID)
		clean := store.RewriteHeldParams{
			Queue: row.Queue, MessageID: row.MessageID, Body: r.person.Scrub(row.Body),
			Headers: lineage.EncodeHeaders(message.Headers), CorrelationID: message.CorrelationID,
		}
		if !reflect.DeepEqual(clean, store.RewriteHeldParams(row)) {
			r.counts["held events"]++
			err = cmp.Or(err, r.queries.RewriteHeld(ctx, clean))
		}
	}
	return err
}

func (r rewriter) errors(ctx context.Context, aggregateID string) error {
	rows, err := r.queries.LockErrorsOf(ctx, store.LockErrorsOfParams{AggregateID: aggregateID, Erased: scrub.Erased})
	for _, row := range rows {
		if r.person.Has(aggregateID, row.AggregateOwner, []byte(row.LastError)) {
			r.counts["inbox errors"]++
			err = cmp.Or(err, r.queries.RewriteError(ctx, store.RewriteErrorParams{MessageID: row.MessageID, Queue: row.Queue, LastError: scrub.Erased}))
		}
	}
	return err
}
