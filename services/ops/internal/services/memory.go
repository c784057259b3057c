package services

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/services/ops/internal/store"
)

func (f *Directory) rememberQueues(ctx context.Context, s *Survey, stored []store.Queue) error {
	for _, q := range s.Queues {
		q.syncBindings(s.Missed(q.Service))
		if slices.ContainsFunc(stored, func(row store.Queue) bool { return reflect.DeepEqual(row, q.Queue) }) {
			continue
		}
		if err := f.DB.SaveQueue(ctx, store.SaveQueueParams(q.Queue)); err != nil {
			return fmt.Errorf("remember queue %s: %w", q.Name, err)
		}
	}
	return nil
}

// rememberServices stores what those that answered have said, and recalls it for the others.
func (f *Directory) rememberServices(ctx context.Context, s *Survey, statuses []adminapi.Status) error {
	rows, err := f.DB.ListServices(ctx)
	if err != nil {
		return fmt.Errorf("list services: %w", err)
	}
	stored := map[string]store.ListServicesRow{}
	for _, row := range rows {
		stored[row.Name] = row
	}
	s.Exchanges, s.sendsTo, s.PublicFields = map[string]string{}, map[string][]string{}, map[string][]string{}
	for i, service := range f.Services {
		known := stored[service.Name]
		if said := describe(service, statuses[i]); !s.Missed(service.Name) && !reflect.DeepEqual(said, known) {
			if err := f.DB.SaveService(ctx, store.SaveServiceParams(said)); err != nil {
				return fmt.Errorf("remember %s: %w", service.Name, err)
			}
			known = said
		}
		s.Exchanges[service.Name], s.sendsTo[service.Name] = known.Exchange, known.SendsTo
		var declared map[string][]string
		_ = json.Unmarshal([]byte(known.PublicFields), &declared) // with none, everything is masked
		for eventType, paths := range declared {
			s.PublicFields[eventType] = paths
		}
	}
	return nil
}

func describe(service *Service, status adminapi.Status) store.ListServicesRow {
	fields, _ := json.Marshal(status.PublicFields)
	row := store.ListServicesRow{Name: service.Name, SendsTo: []string{}, PublicFields: string(fields)}
	if status.Outbox != nil {
		row.Exchange, row.SendsTo = status.Outbox.Exchange, Union(status.Outbox.SendsTo, nil)
	}
	return row
}

// rememberBindings stores the bindings that the survey found, and notes in it the stored ones that it did not.
func (f *Directory) rememberBindings(ctx context.Context, s *Survey) error {
	stored, err := f.DB.ListBindings(ctx)
	if err != nil {
		return fmt.Errorf("list bindings: %w", err)
	}
	type key struct{ queue, exchange, pattern string }
	retryQueues, claimed := map[key][]string{}, map[key]bool{}
	for _, row := range stored {
		retryQueues[key{row.Queue, row.Exchange, row.Pattern}] = row.RetryQueues
	}
	for _, q := range s.Queues {
		for _, b := range q.Bindings {
			k := key{q.Name, b.Exchange, b.Pattern}
			claimed[k] = true
			before, known := retryQueues[k]
			now := Union(before, q.Said.RetryQueues)
			q.RetryQueues = Union(q.RetryQueues, now)
			if known && len(now) == len(before) {
				continue
			}
			row := store.SaveBindingParams{Queue: q.Name, Exchange: b.Exchange, Pattern: b.Pattern, RetryQueues: now}
			if err := f.DB.SaveBinding(ctx, row); err != nil {
				return fmt.Errorf("remember a binding of %s: %w", q.Name, err)
			}
		}
	}
	s.LeftOver = slices.DeleteFunc(stored, func(row store.Binding) bool {
		return claimed[key{row.Queue, row.Exchange, row.Pattern}]
	})
	return nil
}

// Union returns the names that are in either, sorted. It is never nil.
func Union(a, b []string) []string {
	all := append(append([]string{}, a...), b...)
	slices.Sort(all)
	return slices.Compact(all)
}
