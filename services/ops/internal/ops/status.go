package ops

import (
	"context"
	"net/http"
	"time"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/messaging/operator"
	"example.com/orderflow/pkg/web"
)

const brokerName = "broker"

// measure notes a broker that does not answer, and does not ask it again.
func (o *Ops) measure(ctx context.Context, s *survey, queue string) operator.Queue {
	if s.missed(brokerName) {
		return operator.Queue{}
	}
	measured, err := o.broker.Inspect(ctx, queue)
	if err != nil {
		s.miss(brokerName, err)
	}
	return measured
}

// Status reports backlogs, queue depths and dead letters.
func (o *Ops) Status(ctx context.Context) (opsapi.Status, error) {
	status := opsapi.Status{Producers: []opsapi.Producer{}, Queues: []opsapi.Queue{}, DeadLetters: map[string]int64{}}
	s, err := o.survey(ctx)
	if err != nil {
		return status, err
	}
	for _, p := range s.producers {
		status.Producers = append(status.Producers, opsapi.Producer{Service: p.Name, OutboxStatus: p.OutboxStatus})
	}
	for _, q := range s.queues {
		measured := o.measure(ctx, s, q.Name)
		shown := opsapi.Queue{
			Queue: q.Name, Service: q.Service, Patterns: []string{}, Bindings: []opsapi.Binding{},
			Ready: measured.Ready, Consumers: measured.Consumers,
			MaxLength: int(q.MaxLength), HandledPerSecond: q.handledPerSecond, Held: q.held,
		}
		for _, b := range q.bindings {
			shown.Exchange, shown.Patterns = b.exchange, append(shown.Patterns, b.pattern)
			shown.Bindings = append(shown.Bindings, opsapi.Binding{Exchange: b.exchange, Pattern: b.pattern})
		}
		for _, retryQueue := range q.retryQueues {
			shown.Retrying += o.measure(ctx, s, retryQueue).Ready
		}
		status.Queues = append(status.Queues, shown)
	}
	status.DLQ = o.measure(ctx, s, operator.DeadLetterQueue).Ready
	status.Unclaimed = o.unclaimed(ctx, s)
	status.Jobs = o.countJobs(ctx, s)
	status.Unreachable = s.unreachable
	counts, err := o.queries.CountLetters(ctx)
	for _, row := range counts {
		status.DeadLetters[row.Reason] = row.Count
	}
	return status, err
}

func (o *Ops) countJobs(ctx context.Context, s *survey) []opsapi.Jobs {
	all := []opsapi.Jobs{}
	for _, service := range o.services {
		if s.missed(service.Name) {
			continue
		}
		status, err := service.JobsStatus(ctx)
		if err != nil {
			s.miss(service.Name, err)
		} else if len(status.Kinds) > 0 {
			all = append(all, opsapi.Jobs{Service: service.Name, JobsStatus: status})
		}
	}
	return all
}

// Tail passes events on as they are published, until ctx ends or see fails. It may miss some.
func (o *Ops) Tail(ctx context.Context, listening func(), see func(opsapi.Event) error) error {
	s, err := o.survey(ctx)
	if err != nil {
		return err
	}
	var subscriptions []messaging.Subscription
	for _, q := range s.queues {
		for _, b := range q.bindings {
			subscriptions = append(subscriptions, messaging.Subscription{Exchange: b.exchange, Pattern: b.pattern})
		}
	}
	if subscriptions == nil {
		return web.Refuse(http.StatusServiceUnavailable, "No service has said what it subscribes to.")
	}
	err = o.broker.Tail(ctx, subscriptions, listening, func(m operator.Message) error {
		return see(opsapi.Event{At: time.Now(), Type: m.Type, MessageID: m.ID, AggregateID: m.AggregateID(), CorrelationID: m.CorrelationID})
	})
	return web.Refuse(http.StatusServiceUnavailable, "The tail ended: %v.", err)
}
