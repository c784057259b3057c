// Package held is about the events that ordered subscribers are holding: it lists them, skips the gaps they wait for,
// and fills those that it can.
package held

import (
	"context"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/reconcile"
	"example.com/orderflow/services/ops/internal/services"
)

// Desk is where an operator deals with them.
type Desk struct {
	Directory   *services.Directory
	DeadLetters *deadletters.Store
	Reconciler  *reconcile.Reconciler
}

// ordered lists the queues whose consumers take them in order, and have answered.
func ordered(s *services.Survey) []*services.Queue {
	return s.QueuesWhere(func(q *services.Queue) bool { return q.Said.InOrder })
}

// List lists a page of the aggregates whose events are held.
func (d *Desk) List(ctx context.Context, page endpoint.Page) (list opsapi.HeldList, err error) {
	s, err := d.Directory.Survey(ctx)
	if err != nil {
		return list, err
	}
	var sources []services.Source[opsapi.Held]
	for _, q := range ordered(s) {
		read := func(page endpoint.Page) (held web.Page[opsapi.Held], err error) {
			own, err := q.Consumer.Held(ctx, q.Name, "", page.Cursor, page.Limit)
			for _, item := range own.Items {
				held.Items = append(held.Items, opsapi.Held{Service: q.Service, Held: item})
			}
			held.NextCursor = own.NextCursor
			return held, err
		}
		sources, list.Events = append(sources, services.Source[opsapi.Held]{Name: q.Name, Service: q.Service, Read: read}), list.Events+q.Said.Held
	}
	list.List, err = services.List(s, page, sources)
	return list, err
}
