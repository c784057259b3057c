package webhook_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs/jobstest"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web/webhook"
)

// endpoint counts its requests, and answers as the test says.
type endpoint struct {
	*rig
	requests atomic.Int32
}

func newEndpoint(t *testing.T, answer func(w http.ResponseWriter, age time.Duration)) *endpoint {
	e := &endpoint{rig: newRig(t)}
	began := e.Now()
	url := e.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		e.requests.Add(1)
		answer(w, e.Now().Sub(began))
	}))
	e.Runner.Handle(webhook.Sender{Allow: loopback(), Lookup: func(context.Context, string) (webhook.Endpoint, error) {
		return webhook.Endpoint{URL: url, Secrets: []webhook.Secret{webhook.NewSecret()}}, nil
	}}.Kind())
	return e
}

// sendAndWait returns how many webhooks have then not been delivered.
func (e *endpoint) sendAndWait(webhooks int, wait time.Duration) int {
	ctx := e.t.Context()
	for range webhooks {
		require.NoError(e.t, e.bus.InTx(ctx, func(tx messaging.Tx) error { return webhook.Send(ctx, tx, "acme", paid{"A-1"}) }))
	}
	require.NoError(e.t, e.Advance(ctx, wait))
	pending, err := jobstest.Pending[webhook.Delivery](ctx, e.Harness)
	require.NoError(e.t, err)
	return len(pending)
}

func TestWebhookOutlastsAWeekend(t *testing.T) {
	e := newEndpoint(t, func(w http.ResponseWriter, age time.Duration) {
		if age < 64*time.Hour {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	assert.Zero(t, e.sendAndWait(1, 72*time.Hour))
}

func TestEveryWebhookWaitsAsLongAsItsEndpointAsks(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			e := newEndpoint(t, func(w http.ResponseWriter, age time.Duration) {
				if age < 3*time.Hour {
					w.Header().Set("Retry-After", "10801")
					w.WriteHeader(status)
				}
			})
			e.sendAndWait(1, 0)
			assert.Equal(t, 51, e.sendAndWait(50, 3*time.Hour))
			assert.Equal(t, int32(1), e.requests.Load())
			assert.Zero(t, e.sendAndWait(0, time.Minute))
		})
	}
}

func TestEndpointThatIsGoneGetsNoMoreRequests(t *testing.T) {
	e := newEndpoint(t, func(w http.ResponseWriter, _ time.Duration) { w.WriteHeader(http.StatusGone) })
	e.sendAndWait(1, 0)
	assert.Equal(t, 6, e.sendAndWait(5, time.Hour))
	assert.Equal(t, int32(1), e.requests.Load())
}

func TestReceiverTakesWhatSendersReallySendAndOnlyItsOwnType(t *testing.T) {
	r, padded := newRig(t), "whsec_"+base64.StdEncoding.EncodeToString(make([]byte, 32))
	secret, err := webhook.ParseSecret(strings.TrimRight(padded, "="))
	require.NoError(t, err)
	url := r.serve(r.receiver(secret))
	post := func(id, body string) int {
		signer, _ := standard.NewWebhook(padded)
		now := time.Now()
		signature, _ := signer.Sign(id, now, []byte(body))
		return testkit.Do(t, http.MethodPost, url, body, "svix-id: "+id, fmt.Sprint("svix-timestamp: ", now.Unix()), "svix-signature: "+signature).Status
	}
	for range 2 {
		assert.Equal(t, http.StatusNoContent, post("1", `{"type": "invoice.paid", "timestamp": 1798761600, "data": {"invoice": "A-1"}}`))
	}
	assert.Equal(t, http.StatusNoContent, post("2", `{"type": "invoice.voided", "data": {"invoice": "A-1"}}`))
	assert.Equal(t, int32(1), r.handled.Load())
}
