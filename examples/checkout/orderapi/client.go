// Package orderapi pays and cancels orders through the Order API, as any client would. Each write names the version that
// was looked at, so it never applies to an order that has changed since.
package orderapi

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/examples/checkout/messages"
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

// Client calls the Order API. Its errors are those of a job.
type Client struct {
	URL   Address `env:"ORDER_URL,notEmpty"`
	Token string  `env:"API_TOKEN"`
}

// Address is a URL with a host.
type Address string

// UnmarshalText refuses any other.
func (a *Address) UnmarshalText(text []byte) error {
	if u, err := url.Parse(string(text)); err != nil || u.Host == "" {
		return errors.New("ORDER_URL must be a URL such as http://127.0.0.1:8080")
	}
	*a = Address(text)
	return nil
}

// Pay is the call that pays an order.
type Pay struct {
	messages.About
	Basket Basket `json:"basket"`
	PayKey string `json:"pay_key"`
	// OnlyAsk finds out whether the order was paid under the key, and never pays it.
	OnlyAsk bool `json:"only_ask,omitempty"`
}

// Cancel is the call that cancels an order.
type Cancel struct{ messages.About }

// CancelOf returns that call for an order.
func CancelOf(orderID string) Cancel { return Cancel{messages.About{OrderID: orderID}} }

// JobKind is "pay-order".
func (Pay) JobKind() string { return "pay-order" }

// JobKind is "cancel-order".
func (Cancel) JobKind() string { return "cancel-order" }

// PayKey makes an idempotency key from the id of the order's first event. No customer sees that id, and it is the same if
// the event is sent again after a restore.
func PayKey(messageID string) string {
	return "checkout-pay-" + uuid.NewSHA1(uuid.NameSpaceURL, []byte(messageID)).String()
}

// pay pays the order if it still holds the basket. If it cannot, it says why. It uses spareKey if someone else has
// used up the job's.
func (o Client) pay(ctx context.Context, job Pay, spareKey string) (obstacle string, err error) {
	key := job.PayKey
	for {
		order, err := o.get(ctx, job.OrderID)
		if err != nil {
			return "", err
		}
		if obstacle = job.Basket.Obstacle(order); job.OnlyAsk {
			obstacle = cmp.Or(obstacle, TimedOut)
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
		case obstacle == PaidElsewhere && time.Since(order.CreatedAt) > keyIsSafe:
			return "", messaging.Permanent(errors.New("the order is paid, and it is too late to learn whether by this checkout"))
		case obstacle != "":
			return obstacle, nil
		}
	}
}

// cancel leaves an order that someone else has paid as it is.
func (o Client) cancel(ctx context.Context, job Cancel) error {
	id := job.OrderID
	for {
		order, err := o.get(ctx, id)
		if err != nil || order.Status != events.Created {
			return err
		}
		if moved, err := o.move(ctx, id, "cancel", rand.Text(), order.Version); moved || err != nil {
			return err
		}
	}
}

func (o Client) get(ctx context.Context, id string) (events.Order, error) {
	order, err := web.Get[events.Order](ctx, o.client(http.Header{}), "/orders/"+url.PathEscape(id))
	return order, jobs.FromHTTP(err)
}

// move reports false if the order is no longer at that version.
func (o Client) move(ctx context.Context, id, move, key string, version int64) (bool, error) {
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

func (o Client) client(header http.Header) web.Client {
	if o.Token != "" {
		header.Set("Authorization", "Bearer "+o.Token)
	}
	return web.Client{BaseURL: string(o.URL), Header: header, Direct: true}
}
