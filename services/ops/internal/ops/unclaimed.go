package ops

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/store"
)

// rememberBindings stores the bindings that the survey found, and notes in it the stored ones that it did not.
func (o *Ops) rememberBindings(ctx context.Context, s *survey) error {
	stored, err := o.queries.ListBindings(ctx)
	if err != nil {
		return fmt.Errorf("list bindings: %w", err)
	}
	type key struct{ queue, exchange, pattern string }
	retryQueues, claimed := map[key][]string{}, map[key]bool{}
	for _, row := range stored {
		retryQueues[key{row.Queue, row.Exchange, row.Pattern}] = row.RetryQueues
	}
	for _, q := range s.queues {
		for _, b := range q.bindings {
			k := key{q.Name, b.exchange, b.pattern}
			claimed[k] = true
			before, known := retryQueues[k]
			now := union(before, q.retryQueues)
			if known && len(now) == len(before) {
				continue
			}
			row := store.SaveBindingParams{Queue: q.Name, Exchange: b.exchange, Pattern: b.pattern, RetryQueues: now}
			if err := o.queries.SaveBinding(ctx, row); err != nil {
				return fmt.Errorf("remember a binding of %s: %w", q.Name, err)
			}
		}
	}
	s.leftOver = slices.DeleteFunc(stored, func(row store.Binding) bool {
		return claimed[key{row.Queue, row.Exchange, row.Pattern}]
	})
	return nil
}

func union(a, b []string) []string {
	all := append(append([]string{}, a...), b...)
	slices.Sort(all)
	return slices.Compact(all)
}

// unclaimed groups the survey's left-over bindings by queue.
func (o *Ops) unclaimed(ctx context.Context, s *survey) []opsapi.Unclaimed {
	all := []opsapi.Unclaimed{}
	for _, row := range s.leftOver {
		if len(all) == 0 || all[len(all)-1].Queue != row.Queue {
			q, measured := s.queue(row.Queue), o.measure(ctx, s, row.Queue)
			all = append(all, opsapi.Unclaimed{
				Queue: row.Queue, Whole: q == nil || q.bindings == nil, Ready: measured.Ready, Consumers: measured.Consumers,
			})
		}
		last := &all[len(all)-1]
		last.Bindings = append(last.Bindings, opsapi.Binding{Exchange: row.Exchange, Pattern: row.Pattern})
	}
	return all
}

// Unclaimed lists the queues and bindings that a service once asked for, and that none does now.
func (o *Ops) Unclaimed(ctx context.Context) (opsapi.UnclaimedList, error) {
	s, err := o.survey(ctx)
	if err != nil {
		return opsapi.UnclaimedList{}, err
	}
	items := o.unclaimed(ctx, s)
	return opsapi.UnclaimedList{Items: items, Unreachable: s.unreachable}, nil
}

// Remove deletes a queue's unclaimed bindings or, if nobody claims the queue, all of it with its messages.
func (o *Ops) Remove(ctx context.Context, by Actor, request opsapi.Remove) (opsapi.Unclaimed, error) {
	s, err := o.survey(ctx)
	if err != nil {
		return opsapi.Unclaimed{}, err
	}
	target := first(o.unclaimed(ctx, s), func(u opsapi.Unclaimed) bool { return u.Queue == request.Queue })
	switch {
	case len(s.unreachable) > 0:
		return target, web.Refuse(http.StatusBadGateway,
			"%s cannot be reached, so nothing is known to be unclaimed. Start it, or take it out of OPS_SERVICES.", s.unreachable[0].Service)
	case target.Queue == "":
		return target, web.Refuse(http.StatusNotFound, "Nothing of the queue %q is unclaimed.", request.Queue)
	case target.Whole && target.Consumers > 0:
		return target, web.Refuse(http.StatusConflict, "Something that is not in OPS_SERVICES is consuming %s.", target.Queue)
	case request.DryRun:
		return target, nil
	}

	rows := slices.DeleteFunc(s.leftOver, func(row store.Binding) bool { return row.Queue != target.Queue })
	if err := o.removeFromBroker(ctx, rows, target.Whole); err != nil {
		return target, err
	}
	return target, o.inTx(context.WithoutCancel(ctx), func(ctx context.Context, queries *store.Queries) error {
		return recordRemoval(ctx, queries, by, target)
	})
}

func (o *Ops) removeFromBroker(ctx context.Context, rows []store.Binding, whole bool) error {
	var queues []string
	for _, row := range rows {
		if err := o.broker.Unbind(ctx, messaging.Subscription{Queue: row.Queue, Exchange: row.Exchange, Pattern: row.Pattern}); err != nil {
			return err
		}
		queues = union(queues, append(row.RetryQueues, row.Queue))
	}
	if !whole {
		return nil
	}
	return o.broker.Delete(ctx, queues...)
}

func recordRemoval(ctx context.Context, queries *store.Queries, by Actor, target opsapi.Unclaimed) error {
	var removed []string
	for _, b := range target.Bindings {
		removed = append(removed, b.Exchange+" "+b.Pattern)
		forget := store.ForgetBindingParams{Queue: target.Queue, Exchange: b.Exchange, Pattern: b.Pattern}
		if err := queries.ForgetBinding(ctx, forget); err != nil {
			return err
		}
	}
	if target.Whole {
		by.Reason = strings.TrimSpace(fmt.Sprintf("%s (the whole queue, with %d messages)", by.Reason, target.Ready))
		if err := queries.ForgetQueue(ctx, target.Queue); err != nil {
			return err
		}
	}
	return by.record(ctx, queries, "remove", target.Queue, removed)
}
