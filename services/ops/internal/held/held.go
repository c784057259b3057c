// Package held is about the events that ordered subscribers are holding: it lists them, skips the gaps they wait for,
// and fills those that it can.
package held

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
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
	if more {
		last := list.Items[len(list.Items)-1]
		list.NextCursor = new(last.Queue + "/" + last.AggregateID)
	}
	return list, nil
}

// Skip gives up on the events that an aggregate waits for, and returns how it stood.
func (d *Desk) Skip(ctx context.Context, by audit.Actor, request opsapi.Skip) (opsapi.Held, error) {
	if strings.TrimSpace(request.Reason) == "" || request.AggregateID == "" {
		return opsapi.Held{}, web.Refuse(http.StatusUnprocessableEntity, "Name an aggregate and give a reason: a skipped event is never handled.")
	}
	s, err := d.Directory.Survey(ctx)
	if err != nil {
		return opsapi.Held{}, err
	}
	q := s.Queue(request.Queue)
	if q == nil || !q.Said.InOrder {
		return opsapi.Held{}, web.Refuse(http.StatusNotFound, "No service that answers takes the queue %q in order.", request.Queue)
	}
	var page web.Page[adminapi.Held]
	for _, id := range text.Spellings(request.AggregateID) {
		if page, err = q.Consumer.Held(ctx, q.Name, id, "", 1); err != nil {
			return opsapi.Held{}, err
		}
		if len(page.Items) > 0 {
			break
		}
	}
	if len(page.Items) == 0 || page.Items[0].FirstHeld <= page.Items[0].WaitsFor {
		return opsapi.Held{}, web.Refuse(http.StatusNotFound, "No event of %q waits for a missing one in %s.", request.AggregateID, q.Name)
	}
	held := page.Items[0]
	skipped, err := d.skip(ctx, by, q, held, held.FirstHeld-1)
	if err == nil && !skipped {
		err = web.Refuse(http.StatusConflict, "Number %d has just been handled or skipped. Look again.", held.WaitsFor)
	}
	return opsapi.Held{Service: q.Service, Held: held}, err
}

func (d *Desk) skip(ctx context.Context, by audit.Actor, q *services.Queue, held adminapi.Held, through int64) (bool, error) {
	skipped, err := q.Consumer.Skip(ctx, adminapi.Skip{
		Queue: q.Name, AggregateID: held.AggregateID, From: held.WaitsFor, Through: through,
	})
	if !skipped {
		return false, err
	}
	by.Reason = fmt.Sprintf("numbers %d to %d: %s", held.WaitsFor, through, by.Reason)
	return true, by.Record(context.WithoutCancel(ctx), d.Directory.DB.Queries, "skip", q.Name, []string{held.AggregateID})
}
