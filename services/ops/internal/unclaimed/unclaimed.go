// Package unclaimed finds the queues and bindings that no running service asks for, and removes them.
package unclaimed

import (
	"context"
	"net/http"
	"slices"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// Desk is where an operator deals with them.
type Desk struct{ Directory *services.Directory }

// In groups the survey's left-over bindings by queue.
func In(ctx context.Context, s *services.Survey) []opsapi.Unclaimed {
	all := []opsapi.Unclaimed{}
	for _, row := range s.LeftOver {
		if len(all) == 0 || all[len(all)-1].Queue != row.Queue {
			q := s.Queue(row.Queue)
			found := opsapi.Unclaimed{Queue: row.Queue, Whole: q == nil || q.Bindings == nil}
			if measured, answered := s.Measure(ctx, row.Queue); answered {
				found.Ready, found.Consumers = &measured.Ready, &measured.Consumers
			}
			all = append(all, found)
		}
		last := &all[len(all)-1]
		last.Bindings = append(last.Bindings, opsapi.Binding{Exchange: row.Exchange, Pattern: row.Pattern})
	}
	return all
}

// List lists the queues and bindings that a service once asked for, and that none does now.
func (d *Desk) List(ctx context.Context, _ endpoint.None) (opsapi.UnclaimedList, error) {
	s, err := d.Directory.Survey(ctx)
	if err != nil {
		return opsapi.UnclaimedList{}, err
	}
	items := In(ctx, s)
	return opsapi.UnclaimedList{Items: items, Unreachable: s.Unreachable}, nil
}

// RemoveAction deletes a queue's unclaimed bindings or, if nobody claims the queue, all of it with its messages.
func (d *Desk) RemoveAction() operations.Action[opsapi.Remove] {
	return operations.Whole(opsapi.RemoveUnclaimed, "remove", d.remove, func(_ opsapi.Remove, u opsapi.Unclaimed) []string { return []string{"What goes: " + u.Text() + "."} })
}

func (d *Desk) remove(ctx context.Context, by audit.Actor, request opsapi.Remove, dryRun bool) (opsapi.Unclaimed, error) {
	s, err := d.Directory.Survey(ctx)
	if err != nil {
		return opsapi.Unclaimed{}, err
	}
	var target opsapi.Unclaimed
	for _, found := range In(ctx, s) {
		if found.Queue == request.Queue {
			target = found
		}
	}
	switch {
	case len(s.Unreachable) > 0:
		return target, web.Refuse(http.StatusBadGateway, "%s cannot be reached, so nothing is known to be unclaimed. Start it, or take it out of OPS_SERVICES.", s.Unreachable[0].Service)
	case target.Queue == "":
		return target, web.Refuse(http.StatusNotFound, "Nothing of the queue %q is unclaimed.", request.Queue)
	case target.Whole && *target.Consumers > 0:
		return target, web.Refuse(http.StatusConflict, "Something that is not in OPS_SERVICES is consuming %s.", target.Queue)
	case dryRun:
		return target, nil
	}

	rows := slices.DeleteFunc(s.LeftOver, func(row store.Binding) bool { return row.Queue != target.Queue })
	var bindings []string
	for _, b := range target.Bindings {
		bindings = append(bindings, b.Exchange+" "+b.Pattern)
	}
	if target.Whole {
		by = by.Because("%s (the whole queue, with %d messages)", by.Reason, *target.Ready)
	}
	return target, by.Before(ctx, d.Directory.DB.Queries, "remove", target.Queue, bindings, func() ([]string, error) {
		if err := d.removeFromBroker(ctx, rows, target.Whole); err != nil {
			return nil, err
		}
		return bindings, d.Directory.DB.InTx(ctx, func(ctx context.Context, queries *store.Queries) error { return forget(ctx, queries, target) })
	})
}

func (d *Desk) removeFromBroker(ctx context.Context, rows []store.Binding, whole bool) error {
	var queues []string
	for _, row := range rows {
		if err := d.Directory.Broker.Unbind(ctx, messaging.Subscription{Queue: row.Queue, Exchange: row.Exchange, Pattern: row.Pattern}); err != nil {
			return err
		}
		queues = services.Union(queues, append(row.RetryQueues, row.Queue))
	}
	if !whole {
		return nil
	}
	return d.Directory.Broker.Delete(ctx, queues...)
}

func forget(ctx context.Context, queries *store.Queries, target opsapi.Unclaimed) error {
	for _, b := range target.Bindings {
		if err := queries.ForgetBinding(ctx, store.ForgetBindingParams{Queue: target.Queue, Exchange: b.Exchange, Pattern: b.Pattern}); err != nil {
			return err
		}
	}
	if !target.Whole {
		return nil
	}
	return queries.ForgetQueue(ctx, target.Queue)
}
