package reconcile

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/services"
)

// A queue is foreign if its consumer is none of the services, as one in another language may be. Ops can send to it, and cannot
// see what it has handled.

func (h *Reconciler) isForeign(s *services.Survey, q *services.Queue) bool {
	mayBeTheirs := len(s.Unreachable) > 0 && q.Service == q.Name // a service that has never answered has never claimed its queue
	return q.Consumer == nil && h.directory.Service(q.Service) == nil && !mayBeTheirs
}

// unlistedQueue describes a queue that no service lists. unfiltered means that nothing is known of its bindings.
func (h *Reconciler) unlistedQueue(ctx context.Context, s *services.Survey, name string, patterns []string) (_ *services.Queue, unfiltered bool, err error) {
	measured, err := h.directory.Broker.Inspect(ctx, name)
	if err != nil {
		return nil, false, err
	}
	if !measured.Exists || name == "" {
		return nil, false, web.Refuse(http.StatusNotFound, "No service subscribes with the queue %q, and the broker has none of that name.", name)
	}
	if len(patterns) == 0 && h.Management != nil {
		bindings, err := h.Management.Bindings(ctx)
		return services.Unlisted(name, bindings[name]), false, err
	}
	if unfiltered = len(patterns) == 0; unfiltered {
		patterns = []string{"#"}
	}
	var bindings []opsapi.Binding
	for _, exchange := range s.Exchanges {
		for _, pattern := range patterns {
			bindings = append(bindings, opsapi.Binding{Exchange: exchange, Pattern: pattern})
		}
	}
	return services.Unlisted(name, slices.DeleteFunc(bindings, func(b opsapi.Binding) bool { return b.Exchange == "" })), unfiltered, nil
}

// setAsideForeign takes the foreign queues out of the pass, and returns a note on each.
func (p *pass) setAsideForeign(ctx context.Context) (notes []string) {
	foreign := names(p.survey.QueuesWhere(func(q *services.Queue) bool { return p.isForeign(p.survey, q) }))
	if p.Management != nil && !p.unattended {
		all, err := p.Management.Bindings(ctx)
		if err != nil {
			notes = append(notes, fmt.Sprintf("Queues that no service lists were not looked for: %v.", err))
		}
		for name, bindings := range all {
			if p.survey.Queue(name) == nil && len(p.survey.ProducersOf(services.Unlisted(name, bindings))) > 0 {
				foreign = append(foreign, name)
			}
		}
	}
	p.survey.Queues = p.survey.QueuesWhere(func(q *services.Queue) bool { return !slices.Contains(foreign, q.Name) })
	for _, name := range slices.Sorted(slices.Values(foreign)) {
		notes = append(notes, fmt.Sprintf("%s was not checked: ops cannot see what its consumer has handled. orderctl resend can send to it.", name))
	}
	return notes
}
