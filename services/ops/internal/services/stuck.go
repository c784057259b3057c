package services

import (
	"context"
	"fmt"
	"net/url"
	"strconv"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

// Source is one of the places in a service where work gets stuck.
type Source int

// The sources, in the order that they are listed.
const (
	Outbox Source = iota
	Jobs
)

// Sources lists them all.
func Sources() []Source { return []Source{Outbox, Jobs} }

// Stuck is an item with its place in its source.
type Stuck struct {
	opsapi.Stuck
	Source Source
	// Cursor continues the source's list after this item.
	Cursor string
	// Orphaned is a job that no replica can run.
	Orphaned bool
}

// ListStuck reads the next batch of a source. It is empty at the end.
func (s *Service) ListStuck(ctx context.Context, source Source, cursor string) ([]Stuck, error) {
	query := fmt.Sprint("?limit=", web.MaxLimit, "&cursor=", url.QueryEscape(cursor))
	if source == Outbox {
		return s.parkedRows(ctx, query)
	}
	page, err := get[web.Page[adminapi.Job]](ctx, s, "/jobs/stuck"+query)
	items := make([]Stuck, len(page.Items))
	for i, job := range page.Items {
		items[i] = Stuck{Source: Jobs, Cursor: job.ID, Orphaned: job.Orphaned, Stuck: opsapi.Stuck{
			Kind: job.Kind, Service: s.Name, ID: job.ID, AggregateID: job.AggregateID,
			Attempts: job.Attempts, Error: job.Error, Unknown: job.Unknown,
		}}
	}
	return emptyIfAbsent(items, err)
}

func (s *Service) parkedRows(ctx context.Context, query string) ([]Stuck, error) {
	rows, err := emptyIfAbsent(get[[]adminapi.OutboxRow](ctx, s, "/messaging/outbox/parked"+query))
	items := make([]Stuck, len(rows))
	for i, row := range rows {
		items[i] = Stuck{Source: Outbox, Cursor: strconv.FormatInt(row.Position, 10), Stuck: opsapi.Stuck{
			Kind: "outbox", Service: s.Name, ID: row.MessageID, AggregateID: row.AggregateID,
			Attempts: row.Attempts, Error: row.LastError,
		}}
	}
	return items, err
}

// Resolve has the service "retry" or "discard" a stuck item.
func (s *Service) Resolve(ctx context.Context, source Source, id, verb string) error {
	list := "/messaging/outbox/parked/"
	if source == Jobs {
		list = "/jobs/stuck/"
	}
	_, err := ask[struct{}](ctx, s, list+url.PathEscape(id)+"/"+verb, struct{}{})
	return err
}
