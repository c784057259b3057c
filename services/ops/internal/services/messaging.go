package services

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/web"
)

// Status asks the service about itself.
func (s *Service) Status(ctx context.Context) (adminapi.Status, error) {
	return get[adminapi.Status](ctx, s, "/messaging/status")
}

// FindOutbox finds events by message, aggregate or correlation id.
func (s *Service) FindOutbox(ctx context.Context, id string) ([]adminapi.OutboxRow, error) {
	return get[[]adminapi.OutboxRow](ctx, s, "/messaging/outbox?id="+url.QueryEscape(id))
}

// Span narrows a reading of an outbox. A zero field matches all.
type Span struct {
	AggregateID string
	From, To    time.Time
}

// Has reports whether the event is in the span.
func (s Span) Has(e adminapi.OutboxRow) bool {
	rightAggregate := s.AggregateID == "" || e.AggregateID == s.AggregateID
	tooLate := !s.To.IsZero() && e.CreatedAt.After(s.To)
	return rightAggregate && !e.CreatedAt.Before(s.From) && !tooLate
}

// Published reads a batch of events in the order they were published.
func (s *Service) Published(ctx context.Context, after int64, span Span) ([]adminapi.OutboxRow, error) {
	query := url.Values{"cursor": {fmt.Sprint(after)}, "aggregate_id": {span.AggregateID}}
	for name, t := range map[string]time.Time{"from": span.From, "to": span.To} {
		if !t.IsZero() {
			query.Set(name, t.Format(time.RFC3339Nano))
		}
	}
	return get[[]adminapi.OutboxRow](ctx, s, "/messaging/outbox/published?"+query.Encode())
}

// Known returns those of the ids that the outbox holds.
func (s *Service) Known(ctx context.Context, ids []string) ([]string, error) {
	known, err := post[adminapi.MessageIDs](ctx, s, readTimeout, "/messaging/outbox/known", adminapi.MessageIDs{MessageIDs: ids})
	return known.MessageIDs, err
}

// Keep holds back the pruning of what was published since from.
func (s *Service) Keep(ctx context.Context, from time.Time) error {
	_, err := emptyIfAbsent(post[struct{}](ctx, s, readTimeout, "/messaging/outbox/keep", adminapi.Keep{From: from}))
	return err
}

// Resend has the service send its events to one queue.
func (s *Service) Resend(ctx context.Context, queue string, ids []string) (adminapi.Resent, error) {
	return post[adminapi.Resent](ctx, s, writeTimeout, "/messaging/outbox/resend", adminapi.Resend{Queue: queue, MessageIDs: ids})
}

// SendState has the service send a batch of its aggregates' states to one queue.
func (s *Service) SendState(ctx context.Context, request adminapi.SendState) (adminapi.StateSent, error) {
	return post[adminapi.StateSent](ctx, s, writeTimeout, "/messaging/state", request)
}

// SearchInbox reads inbox rows.
func (s *Service) SearchInbox(ctx context.Context, search adminapi.InboxSearch) ([]adminapi.InboxRow, error) {
	return post[[]adminapi.InboxRow](ctx, s, readTimeout, "/messaging/inbox/search", search)
}

// Inbox returns what one queue's consumer knows of the messages, by id.
func (s *Service) Inbox(ctx context.Context, queue string, ids []string) (map[string]adminapi.InboxRow, error) {
	rows, err := s.SearchInbox(ctx, adminapi.InboxSearch{MessageIDs: ids})
	found := map[string]adminapi.InboxRow{}
	for _, row := range rows {
		if row.Queue == queue {
			found[row.MessageID] = row
		}
	}
	return found, err
}

// ListInbox reads a batch of one queue's inbox rows, in the order of their ids.
func (s *Service) ListInbox(ctx context.Context, queue, after string) ([]adminapi.InboxRow, error) {
	query := url.Values{"queue": {queue}, "cursor": {after}}
	return emptyIfAbsent(get[[]adminapi.InboxRow](ctx, s, "/messaging/inbox?"+query.Encode()))
}

// NoteDiscards reports whether the service is of a release that can.
func (s *Service) NoteDiscards(ctx context.Context, discards adminapi.Discards) (bool, error) {
	return found(post[struct{}](ctx, s, readTimeout, "/messaging/inbox/discards", discards))
}

// MoveBookmark returns the zero Bookmark for a release that has none.
func (s *Service) MoveBookmark(ctx context.Context, request adminapi.MoveBookmark) (adminapi.Bookmark, error) {
	return emptyIfAbsent(post[adminapi.Bookmark](ctx, s, readTimeout, "/messaging/bookmark", request))
}

// EventIDs lists the events' message ids.
func EventIDs(events []adminapi.OutboxRow) []string {
	ids := make([]string, len(events))
	for i, e := range events {
		ids[i] = e.MessageID
	}
	return ids
}

// Held reads a page of the aggregates whose events a queue's consumer holds. An empty aggregateID means all.
func (s *Service) Held(ctx context.Context, queue, aggregateID, cursor string, limit int) (web.Page[adminapi.Held], error) {
	query := url.Values{"queue": {queue}, "aggregate_id": {aggregateID}, "cursor": {cursor}, "limit": {fmt.Sprint(limit)}}
	return get[web.Page[adminapi.Held]](ctx, s, "/messaging/held?"+query.Encode())
}

// Skip reports whether the aggregate was still waiting for those numbers.
func (s *Service) Skip(ctx context.Context, skip adminapi.Skip) (bool, error) {
	return found(post[struct{}](ctx, s, writeTimeout, "/messaging/held/skip", skip))
}

// Headline asks how one of the service's aggregates stands.
func (s *Service) Headline(ctx context.Context, aggregateID string) (string, error) {
	headline, err := emptyIfAbsent(get[adminapi.Headline](ctx, s, "/messaging/headline?id="+url.QueryEscape(aggregateID)))
	return headline.Text, err
}

// CollectAudit has the service forget the entries that ops has stored, and returns the next.
func (s *Service) CollectAudit(ctx context.Context, stored []uuid.UUID) ([]adminapi.AuditEntry, error) {
	return emptyIfAbsent(post[[]adminapi.AuditEntry](ctx, s, readTimeout, "/messaging/audit/collect", adminapi.CollectAudit{Stored: stored}))
}
