// Package held is about the events that ordered subscribers are holding: it lists them, skips the gaps they wait for,
// and fills those that it can.
package held

import (
	"context"
	"strings"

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

// List lists a page of the aggregates whose events are held. The cursor is written queue/aggregate.
func (d *Desk) List(ctx context.Context, paging web.Paging[string]) (opsapi.HeldList, error) {
	s, err := d.Directory.Survey(ctx)
	if err != nil {
		return opsapi.HeldList{}, err
	}
	fromQueue, after, _ := strings.Cut(paging.Cursor, "/")
	var found []opsapi.Held
	more := false
	for _, q := range ordered(s) {
		if q.Name < fromQueue || more {
			continue
		}
		if q.Name != fromQueue {
			after = ""
		}
		page, err := q.Consumer.Held(ctx, q.Name, "", after, paging.Limit)
		if err != nil {
			s.Miss(q.Service, err)
		}
		for _, held := range page.Items {
			found = append(found, opsapi.Held{Service: q.Service, Held: held})
		}
		more = page.NextCursor != nil || len(found) > paging.Limit
	}
	list := opsapi.HeldList{Items: append([]opsapi.Held{}, found[:min(len(found), paging.Limit)]...), Unreachable: s.Unreachable}
	for _, q := range ordered(s) {
		list.Events += q.Said.Held
	}
	if more {
		last := list.Items[len(list.Items)-1]
		list.NextCursor = new(last.Queue + "/" + last.AggregateID)
	}
	return list, nil
}
