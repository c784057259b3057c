package main

import (
	"context"
	"net/http"
	"net/url"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow"
)

type (
	moveOrder struct {
		OrderID string        `json:"order_id"`
		To      events.Status `json:"to"`
	}
	orderMoved struct{}
)

func (moveOrder) JobKind() string       { return "move-order" }
func (m moveOrder) AggregateID() string { return m.OrderID }

type orderAPI struct{ url, token string }

func (o orderAPI) caller() workflow.Caller { return workflow.Do(o.move, jobs.Options{}) }

// move ships before it delivers, because the two calls may run in either order.
func (o orderAPI) move(ctx context.Context, a jobs.Attempt[moveOrder]) (workflow.Message, error) {
	err := o.post(ctx, a.Job.OrderID, "ship")
	if err == nil && a.Job.To == events.Delivered {
		err = o.post(ctx, a.Job.OrderID, "deliver")
	}
	return orderMoved{}, jobs.FromHTTP(err)
}

// post takes a refusal for an answer: the order has gone further already, or has been cancelled.
func (o orderAPI) post(ctx context.Context, id, move string) error {
	header := http.Header{"Idempotency-Key": {"fulfilment-" + move + "-" + id}, "Authorization": {"Bearer " + o.token}}
	client := web.Client{BaseURL: o.url, Header: header, Direct: true}
	_, err := web.Exchange[struct{}](ctx, client, http.MethodPost, "/orders/"+url.PathEscape(id)+"/"+move, nil)
	if web.HasStatus(err, http.StatusConflict) {
		return nil
	}
	return err
}
