package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/web"
)

// neverCurrent is an If-Match that no order has.
const neverCurrent = 0

// orderAPI changes orders as any client would. Each write names the version that was looked at, so it never
// applies to an order that has changed since.
type orderAPI struct{ url, token string }

// pay pays the order if it still holds the basket. If it cannot, it says why.
func (o orderAPI) pay(ctx context.Context, id string, charged basket) (obstacle string, err error) {
	for {
		order, err := o.get(ctx, id)
		if err != nil {
			return "", err
		}
		// An order that is paid may be so by an earlier attempt of ours. Its key is checked before If-Match, so
		// a request that cannot match changes nothing, and tells us whether it was.
		version := order.Version
		if obstacle = charged.obstacle(order); obstacle != "" {
			version = neverCurrent
		}
		moved, err := o.move(ctx, id, "pay", version)
		switch {
		case moved || err != nil:
			return "", err
		case obstacle != "":
			return obstacle, nil
		}
	}
}

// cancelIfUnpaid leaves an order that someone else has paid as it is.
func (o orderAPI) cancelIfUnpaid(ctx context.Context, id string) (events.Status, error) {
	for {
		order, err := o.get(ctx, id)
		if err != nil || order.Status != events.Created {
			return order.Status, err
		}
		if moved, err := o.move(ctx, id, "cancel", order.Version); moved || err != nil {
			return events.Cancelled, err
		}
	}
}

func (o orderAPI) get(ctx context.Context, id string) (events.Order, error) {
	order, err := web.Get[events.Order](ctx, o.client(http.Header{}), "/orders/"+url.PathEscape(id))
	return order, jobs.FromHTTP(err)
}

// move reports false if the order is no longer at that version.
func (o orderAPI) move(ctx context.Context, id, move string, version int64) (bool, error) {
	client := o.client(http.Header{
		"Idempotency-Key": {"checkout-" + move + "-" + id},
		"If-Match":        {fmt.Sprintf(`"%d"`, version)},
	})
	_, err := web.Exchange[struct{}](ctx, client, http.MethodPost, "/orders/"+url.PathEscape(id)+"/"+move, nil)
	if web.HasStatus(err, http.StatusPreconditionFailed) {
		return false, nil
	}
	return err == nil, jobs.FromHTTP(err)
}

func (o orderAPI) client(header http.Header) web.Client {
	if o.token != "" {
		header.Set("Authorization", "Bearer "+o.token)
	}
	return web.Client{BaseURL: o.url, Header: header, Direct: true}
}
