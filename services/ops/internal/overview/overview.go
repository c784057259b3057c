// Package overview is the whole flow at a glance: its status, and a live tail.
package overview

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/reconcile"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/unclaimed"
)

// Overview measures everything anew each time that it is asked.
type Overview struct {
	Directory   *services.Directory
	DeadLetters *deadletters.Store
	Reconciler  *reconcile.Reconciler

	mu        sync.Mutex
	downSince map[string]time.Time
}

// Status reports backlogs, queue depths and dead letters.
func (o *Overview) Status(ctx context.Context) (opsapi.Status, error) {
	status := opsapi.Status{At: time.Now(), Producers: []opsapi.Producer{}, Queues: []opsapi.Queue{}}
	s, err := o.Directory.Survey(ctx)
	if err != nil {
		return status, err
	}
	for _, p := range s.Producers {
		status.Producers = append(status.Producers, opsapi.Producer{Service: p.Name, OutboxStatus: p.OutboxStatus})
	}
	status.Down = downProducers(s)
	for _, q := range s.Queues {
		status.Queues = append(status.Queues, describeQueue(ctx, s, q))
	}
	if dead, answered := s.Measure(ctx, queues.DeadLetterQueue); answered && dead.Exists {
		status.DLQ = &dead.Ready
	}
	status.Unclaimed = unclaimed.In(ctx, s)
	status.Jobs = o.Directory.CountJobs(ctx, s)
	o.date(s.Unreachable)
	status.Unreachable, status.Replicas, status.Troubles = s.Unreachable, s.Replicas, s.Troubles
	if status.DeadLetters, err = o.DeadLetters.Count(ctx); err != nil {
		return status, err
	}
	status.Restores, err = o.Reconciler.Restores(ctx, s)
	for i, restore := range status.Restores {
		status.Restores[i] = restore.Brief()
	}
	return status, err
}

// downProducers goes by the naming convention for a service that has never answered.
func downProducers(s *services.Survey) []opsapi.DownProducer {
	down := []opsapi.DownProducer{}
	for _, u := range s.Unreachable {
		exchange := s.Exchanges[u.Service]
		boundToIt := func(q *services.Queue) bool { return slices.Contains(q.Exchanges, u.Service) }
		if exchange == "" && slices.ContainsFunc(s.Queues, boundToIt) {
			exchange = u.Service
		}
		if exchange != "" {
			down = append(down, opsapi.DownProducer{Service: u.Service, Exchange: exchange})
		}
	}
	return down
}

// date notes when each of those that cannot be reached was first found so.
func (o *Overview) date(unreachable []opsapi.Unreachable) {
	o.mu.Lock()
	defer o.mu.Unlock()
	since := map[string]time.Time{}
	for i, u := range unreachable {
		since[u.Service] = cmp.Or(o.downSince[u.Service], time.Now())
		unreachable[i].Since = since[u.Service]
	}
	o.downSince = since
}
