package console

import (
	"cmp"
	"net/http"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
)

const latestActions = 4

type homePage struct {
	opsapi.Status
	Attention  []opsapi.Concern
	Flows      []flow
	Parked     int64
	Recent     []opsapi.AuditEntry
	Operations []opsapi.Operation
}

// flow is one publisher and its exchange. Outbox is nil if it is down.
type flow struct {
	Service, Exchange string
	Outbox            *opsapi.Producer
}

func (c console) home(r *http.Request) (p homePage, err error) {
	status, attention, err := c.Attention.Look(r.Context())
	if err != nil {
		return p, err
	}
	p.Status, p.Attention = status, attention.Items
	for _, down := range p.Down {
		p.Flows = append(p.Flows, flow{Service: down.Service, Exchange: down.Exchange})
	}
	for _, up := range p.Producers {
		p.Flows = append(p.Flows, flow{Service: up.Service, Exchange: up.Exchange, Outbox: &up})
	}
	for _, count := range p.DeadLetters {
		p.Parked += count
	}
	recent, auditErr := c.Audit.List(r.Context(), opsapi.AuditFilter{Page: endpoint.Page{Limit: latestActions}})
	operations, err := c.Operations.Recent(r.Context())
	p.Recent, p.Operations = recent.Items, operations.Items
	return p, cmp.Or(auditErr, err)
}
