package messaging

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/google/uuid"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging/internal/admin"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

// AdminHandler serves the API that the ops service calls to trace, reconcile, re-send and erase. Its routes are under
// /messaging/, and under /jobs/ if the bus has a jobs.Runner. Serve it on a private port. Requests must carry token as
// a bearer token, and an empty token turns the API off.
func (b *Bus) AdminHandler(token string) http.Handler {
	if token == "" {
		return web.NewRouter()
	}
	// The first request comes after the bus has been given its subscribers, which this call may not.
	handler := sync.OnceValue(func() http.Handler { return admin.Handler(token, b.describe()) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler().ServeHTTP(w, r) })
}

func (b *Bus) describe() admin.Service {
	topology := b.config.topology(func(Subscription) bool { return true })
	service := admin.Service{
		Name:           b.config.Name,
		DB:             b.db.DB,
		Subscriptions:  topology.Bindings,
		MaxLength:      func(queue string) int { return b.dialer.MaxLength(topology, queue) },
		InboxRetention: b.config.InboxRetention,
		PublicFields:   b.config.PublicFields,
		Consumers:      map[string]admin.Consumer{},
		Jobs:           b.db.wiring.Jobs,
		Headline:       b.headline,
		Failing:        b.db.wiring.Requests.Failing,
		Find:           b.findHoldings,
		EraseOwn:       b.eraseOwnRows,
	}
	for _, c := range b.consumers {
		service.Consumers[c.queue] = admin.Consumer{
			RetryQueues: c.topology.RetryQueues(),
			InOrder:     c.options.InOrder,
			Refillable:  c.options.Refillable,
			ReleaseHeld: c.turnCame.Notify,
		}
	}
	if b.publisher != nil {
		service.Outbox = &admin.Outbox{
			Exchange:  b.config.Exchange,
			SendsTo:   b.config.SendsTo,
			Optional:  b.config.OptionalEvents,
			Retention: b.config.OutboxRetention,
			Sender:    b.publisher.sender,
			Health:    &b.publisher.health,
			WakeRelay: b.db.wakeRelay.Notify,
			States:    b.states,
		}
	}
	return service
}

// OfferHeadline lets an aggregate's trace open with a few words on how it stands, such as "Paid". describe returns "" for an id
// that is not one of this service's aggregates. Operators see the words, so leave personal data out. Call it before Run.
func (b *Bus) OfferHeadline(describe func(ctx context.Context, aggregateID string) (string, error)) {
	b.headline = describe
}

// StateQuery asks the function given to [Bus.OfferState] for a batch of aggregates, in any fixed order.
type StateQuery struct {
	// After is the id of the last aggregate of the previous batch. It is empty for the first batch.
	After string
	// Only, if set, is the id of the one aggregate that is wanted.
	Only string
	// Limit is the most to return. Fewer will do, because only an empty batch ends the list.
	Limit int
}

// OfferState lets an operator send each aggregate's current state to a subscriber, long after its events have been
// pruned. list returns one event for each aggregate, which must say all that a subscriber needs. Call it before Run.
func (b *Bus) OfferState(list func(context.Context, StateQuery) ([]Event, error)) {
	b.states = func(ctx context.Context, request adminapi.SendState) ([]admin.State, error) {
		events, err := list(ctx, StateQuery{After: request.After, Only: request.AggregateID, Limit: request.Limit})
		if err != nil {
			return nil, err
		}
		states := make([]admin.State, len(events))
		for i, event := range events {
			if states[i].Row, err = newOutboxRow(ctx, b.db, event, nil); err != nil {
				return nil, err
			}
			if numbered, ok := event.(sequenced); ok {
				number, _ := numbered.Sequence()
				states[i].Number = &number
			}
		}
		return states, nil
	}
}

const maxAuditReason = 1000

// AuditEntry is something that a person has done by hand, such as an override or a manual credit.
type AuditEntry struct {
	// Actor says who did it, and Action names what they did, such as "credit".
	Actor, Action string
	// AggregateID, if set, puts the entry in that aggregate's trace.
	AggregateID string
	// Reason says why, in at most 1,000 bytes.
	Reason string
}

// Audit writes an entry for the operators' audit log in tx, so that it is kept if and only if the change is. Ops collects
// it from there. An entry that lacks an actor, an action or a reason is refused with a permanent error.
func Audit(ctx context.Context, tx Tx, entry AuditEntry) error {
	for _, field := range []struct {
		name, value string
		limit       int
		optional    bool
	}{
		{"actor", entry.Actor, broker.MaxName, false},
		{"action", entry.Action, broker.MaxName, false},
		{"aggregate id", entry.AggregateID, broker.MaxName, true},
		{"reason", entry.Reason, maxAuditReason, false},
	} {
		missing := strings.TrimSpace(field.value) == "" && !field.optional
		if missing || len(field.value) > field.limit || !text.Storable(field.value) {
			return Permanent(fmt.Errorf("messaging: an audit entry's %s must be text of 1 to %d bytes", field.name, field.limit))
		}
	}
	return store.New(tx.Deferred()).AddAuditEntry(ctx, store.AddAuditEntryParams{
		ID: uuid.Must(uuid.NewV7()), Actor: entry.Actor, Action: entry.Action, AggregateID: entry.AggregateID, Reason: entry.Reason,
	})
}
