package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	// BrokerName stands for the broker among those that cannot be reached.
	BrokerName = "broker"
)

// Survey is what the services say of themselves now, filled in from memory for those that do not answer.
type Survey struct {
	Producers   []Producer
	Consumers   []*Service
	Queues      []*Queue
	Unreachable []opsapi.Unreachable
	Replicas    []opsapi.Replica
	Troubles    []opsapi.ServiceTrouble
	// Exchanges has, by service, the one that it was last known to publish to.
	Exchanges map[string]string
	// PublicFields has, by event type, the paths that its owner has declared free of personal data.
	PublicFields map[string][]string
	// LeftOver holds the bindings that were once claimed, and are not now.
	LeftOver []store.Binding

	// sendsTo has, by service, the exchanges that it was last known to send commands to.
	sendsTo map[string][]string
	broker  *queues.Broker
}

// Producer is a service with an outbox.
type Producer struct {
	*Service
	adminapi.OutboxStatus
	// Now is the clock of its database.
	Now time.Time
}

// PublishesTo reports whether its events or its commands go to the exchange.
func (p Producer) PublishesTo(exchange string) bool {
	return exchange == p.Exchange || slices.Contains(p.SendsTo, exchange)
}

// Survey asks every service at once. It fails only if ops's own database does.
func (f *Directory) Survey(ctx context.Context) (*Survey, error) {
	statuses, failures := make([]adminapi.Status, len(f.Services)), make([]error, len(f.Services))
	replicas := make([][]opsapi.Replica, len(f.Services))
	var asking sync.WaitGroup
	for i, service := range f.Services {
		asking.Go(func() { statuses[i], replicas[i], failures[i] = service.askReplicas(ctx) })
	}
	remembered, err := f.DB.ListQueues(ctx)
	asking.Wait()
	if err != nil {
		return nil, fmt.Errorf("list queues: %w", err)
	}

	s := &Survey{Unreachable: []opsapi.Unreachable{}, Replicas: slices.Concat(replicas...), broker: f.Broker}
	for _, row := range remembered {
		s.Queues = append(s.Queues, &Queue{Queue: row})
	}
	for i, service := range f.Services {
		if failures[i] != nil {
			s.Miss(service.Name, failures[i])
		} else {
			f.hear(s, service, statuses[i])
		}
	}
	if err := f.rememberQueues(ctx, s, remembered); err != nil {
		return nil, err
	}
	// A remembered queue that nobody mentions, though everybody answered, has been retired.
	s.Queues = slices.DeleteFunc(s.Queues, func(q *Queue) bool { return q.Bindings == nil && len(s.Unreachable) == 0 })
	slices.SortFunc(s.Queues, func(a, b *Queue) int { return cmp.Compare(a.Name, b.Name) })
	if err := f.rememberServices(ctx, s, statuses); err != nil {
		return nil, err
	}
	return s, f.rememberBindings(ctx, s)
}

// SurveyOf is Survey for a list of one service's things, or of all for an empty name. It shows a service whose admin API is off,
// which would otherwise seem to have none.
func (f *Directory) SurveyOf(ctx context.Context, name string) (*Survey, error) {
	matching := f.Matching(name)
	if len(matching) == 0 {
		return nil, web.Refuse(http.StatusBadRequest, "Ops knows no service %q.", name)
	}
	s, err := f.Survey(ctx)
	if err == nil {
		s.Unreachable = slices.DeleteFunc(s.Unreachable, func(u opsapi.Unreachable) bool { return named(matching, u.Service) == nil })
	}
	return s, err
}

// NotFound is a 404, unless a service that has failed to answer may have the thing.
func (s *Survey) NotFound(format string, args ...any) error {
	problem := web.Refuse(http.StatusNotFound, format, args...)
	for _, u := range s.Unreachable {
		problem = web.Refuse(http.StatusBadGateway, "%s %s cannot be reached, so it may.", problem.Detail, u.Service)
	}
	return problem
}

func (f *Directory) hear(s *Survey, service *Service, status adminapi.Status) {
	if status.Failing != nil || status.Snapshot != nil {
		s.Troubles = append(s.Troubles, opsapi.ServiceTrouble{Service: service.Name, Failing: status.Failing, Snapshot: status.Snapshot})
	}
	if status.Outbox != nil {
		s.Producers = append(s.Producers, Producer{service, *status.Outbox, status.Now})
	}
	for _, subscription := range status.Subscriptions {
		if s.Queue(subscription.Queue) == nil {
			s.Queues = append(s.Queues, f.newQueue(subscription))
		}
		s.Queue(subscription.Queue).learn(subscription, service, status)
		if subscription.Consumes && !slices.Contains(s.Consumers, service) {
			s.Consumers = append(s.Consumers, service)
		}
	}
}

// newQueue goes by the naming convention until the queue's consumer has answered once.
func (f *Directory) newQueue(subscription adminapi.Subscription) *Queue {
	q := Stray(subscription.Queue)
	q.Since = subscription.Since
	for _, service := range f.Services {
		if q.Name == subscription.Exchange+"-"+service.Name+"-queue" {
			q.Service = service.Name
		}
	}
	return q
}

// Queue returns the one with that name, or nil.
func (s *Survey) Queue(name string) *Queue {
	if i := slices.IndexFunc(s.Queues, func(q *Queue) bool { return q.Name == name }); i >= 0 {
		return s.Queues[i]
	}
	return nil
}

// QueuesWhere lists those that match.
func (s *Survey) QueuesWhere(matches func(*Queue) bool) []*Queue {
	return slices.DeleteFunc(slices.Clone(s.Queues), func(q *Queue) bool { return !matches(q) })
}

// ProducersOf lists those that publish to an exchange that the queue is bound to.
func (s *Survey) ProducersOf(q *Queue) []Producer {
	return slices.DeleteFunc(slices.Clone(s.Producers), func(p Producer) bool {
		return !slices.ContainsFunc(q.Exchanges, p.PublishesTo)
	})
}

// MissedProducerOf reports whether a service that publishes to the queue has failed to answer.
func (s *Survey) MissedProducerOf(q *Queue) bool {
	for _, u := range s.Unreachable {
		for _, exchange := range q.Exchanges {
			if exchange == s.Exchanges[u.Service] || slices.Contains(s.sendsTo[u.Service], exchange) {
				return true
			}
		}
	}
	return false
}

// Miss notes a service that has failed to answer.
func (s *Survey) Miss(service string, err error) {
	if unreachable, ok := errors.AsType[*UnreachableError](err); ok {
		err = unreachable.Err
	}
	if !s.Missed(service) {
		s.Unreachable = append(s.Unreachable, opsapi.Unreachable{Service: service, Error: err.Error()})
	}
}

// Missed reports whether a service has failed to answer.
func (s *Survey) Missed(service string) bool {
	return slices.ContainsFunc(s.Unreachable, func(u opsapi.Unreachable) bool { return u.Service == service })
}

// Measure reports whether the broker answered. One that has not is not asked again.
func (s *Survey) Measure(ctx context.Context, queue string) (_ queues.Queue, answered bool) {
	if s.Missed(BrokerName) {
		return queues.Queue{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, queues.InspectTimeout)
	defer cancel()
	measured, err := s.broker.Inspect(ctx, queue)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("no answer within %s", queues.InspectTimeout)
	}
	if err != nil {
		s.Miss(BrokerName, err)
	}
	return measured, err == nil
}
