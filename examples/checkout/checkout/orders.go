package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

const (
	// neverCurrent is an If-Match that no order has.
	neverCurrent = 0
	// The Order API remembers a key for a day. Past that, it can no longer tell us that we had paid.
	keyIsSafe = 23 * time.Hour
)

// orderAPI changes orders as any client would. Each write names the version that was looked at, so it never
// applies to an order that has changed since.
type orderAPI struct{ url, token string }

// pay pays the order if it still holds the basket. If it cannot, it says why. It uses spareKey if someone else has
// used up the job's.
func (o orderAPI) pay(ctx context.Context, job payJob, spareKey string) (obstacle string, err error) {
	key := cmp.Or(job.PayKey, "checkout-pay-"+job.OrderID) // for a checkout that was stored with none
	for {
		order, err := o.get(ctx, job.OrderID)
		if err != nil {
			return "", err
		}
		if obstacle = job.Basket.obstacle(order); job.OnlyAsk {
			obstacle = cmp.Or(obstacle, timedOut)
		}
		// An order that is paid may be so by an earlier attempt of ours. Its key is checked before If-Match, so
		// a request that cannot match changes nothing, and tells us whether it was.
		version := order.Version
		if obstacle != "" {
			version = neverCurrent
		}
		moved, err := o.move(ctx, job.OrderID, "pay", key, version)
		switch {
		case web.HasStatus(err, http.StatusUnprocessableEntity) && key != spareKey:
			key = spareKey
		case moved || err != nil:
			return "", err
		case obstacle == paidElsewhere && time.Since(order.CreatedAt) > keyIsSafe:
			return "", messaging.Permanent(errors.New("the order is paid, and it is too late to learn whether by this checkout"))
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
		if moved, err := o.move(ctx, id, "cancel", rand.Text(), order.Version); moved || err != nil {
			return events.Cancelled, err
		}
	}
}

func (o orderAPI) get(ctx context.Context, id string) (events.Order, error) {
	order, err := web.Get[events.Order](ctx, o.client(http.Header{}), "/orders/"+url.PathEscape(id))
	return order, jobs.FromHTTP(err)
}

// move reports false if the order is no longer at that version.
func (o orderAPI) move(ctx context.Context, id, move, key string, version int64) (bool, error) {
	client := o.client(http.Header{
		"Idempotency-Key": {key},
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
