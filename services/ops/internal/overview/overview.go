// Package overview is the whole flow at a glance: its status, the same as metrics, and a live tail.
package overview

import (
	"context"
	"slices"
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
	status.Jobs = o.countJobs(ctx, s)
	status.Unreachable, status.Replicas = s.Unreachable, s.Replicas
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

func (o *Overview) countJobs(ctx context.Context, s *services.Survey) []opsapi.Jobs {
	all := []opsapi.Jobs{}
	for _, service := range o.Directory.Services {
		if s.Missed(service.Name) {
			continue
		}
		status, err := service.JobsStatus(ctx)
		if err != nil {
			s.Miss(service.Name, err)
		} else if len(status.Kinds) > 0 {
			all = append(all, opsapi.Jobs{Service: service.Name, JobsStatus: status})
		}
	}
	return all
}
