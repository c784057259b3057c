package services

import (
	"context"
	"errors"
	"net/http"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/pkg/web"
)

// Status asks the service about itself. All that it waits for is its database, so that is named if the process itself answers.
func (s *Service) Status(ctx context.Context) (adminapi.Status, error) {
	status, err := Ask(ctx, s, adminapi.GetStatus, endpoint.None{})
	if silent, ok := errors.AsType[*UnreachableError](err); ok && errors.Is(silent.Err, context.DeadlineExceeded) {
		ctx, cancel := context.WithTimeout(ctx, time.Second/2)
		defer cancel()
		if _, err := web.Get[endpoint.None](ctx, s.client, "/healthz"); err == nil {
			silent.Err = errors.New("it is running, but its database does not answer")
		}
	}
	return status, err
}

// Inbox returns what one queue's consumer knows of the messages, by id.
func (s *Service) Inbox(ctx context.Context, queue string, ids []string) (map[string]adminapi.InboxRow, error) {
	rows, err := Ask(ctx, s, adminapi.SearchInbox, adminapi.InboxSearch{MessageIDs: ids})
	found := map[string]adminapi.InboxRow{}
	for _, row := range rows {
		if row.Queue == queue {
			found[row.MessageID] = row
		}
	}
	return found, err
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
	return Ask(ctx, s, adminapi.ListHeld, adminapi.HeldFilter{Queue: queue, AggregateID: aggregateID, Page: endpoint.Page{Limit: limit, Cursor: cursor}})
}

// Skip reports whether the aggregate was still waiting for those numbers.
func (s *Service) Skip(ctx context.Context, skip adminapi.Skip) (bool, error) {
	err := Tell(ctx, s, adminapi.SkipGap, skip)
	if web.HasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return err == nil, err
}
