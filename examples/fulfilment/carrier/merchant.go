package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"example.com/orderflow/pkg/web"
)

const (
	retryEvery = 50 * time.Millisecond
	giveUpAt   = 10 * time.Minute
)

// merchant is who the carrier tells of each scan, in webhooks that are signed as Stripe's are.
type merchant struct{ url, secret string }

// tellScans says that the parcel has been collected, and then that it has been delivered.
func (m merchant) tellScans(tracking string) {
	ctx, cancel := context.WithTimeout(context.Background(), giveUpAt)
	defer cancel()
	for _, delivered := range []bool{false, true} {
		const scan = `{"id": "evt_%s_%t", "type": "parcel.scanned", "data": {"tracking_number": %[1]q, "delivered": %[2]t}}`
		for ctx.Err() == nil && m.post(ctx, fmt.Appendf(nil, scan, tracking, delivered)) != nil {
			time.Sleep(retryEvery)
		}
	}
}

func (m merchant) post(ctx context.Context, body []byte) error {
	now, mac := time.Now().Unix(), hmac.New(sha256.New, []byte(m.secret))
	_, _ = fmt.Fprintf(mac, "%d.%s", now, body)
	header := http.Header{"Stripe-Signature": {fmt.Sprintf("t=%d,v1=%x", now, mac.Sum(nil))}}
	_, err := web.Exchange[struct{}](ctx, web.Client{BaseURL: m.url, Header: header, Direct: true}, http.MethodPost, "/webhooks/carrier", body)
	return err
}
