package webhook_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/jobs/jobstest"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/idempotent"
	"example.com/orderflow/pkg/web/webhook"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type paid struct {
	Invoice string `json:"invoice"`
}

func (paid) EventType() string     { return "invoice.paid" }
func (p paid) AggregateID() string { return p.Invoice }

type rig struct {
	*jobstest.Harness
	t       *testing.T
	bus     *messaging.Bus
	keys    *idempotent.Keys
	handled atomic.Int32
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	pool := testkit.NewSystemWithoutBroker(t).DB("app")
	bus, err := messaging.New(pool, messaging.Config{Name: "app"})
	require.NoError(t, err)
	h, err := jobstest.New(t.Context(), pool, bus, time.Now())
	require.NoError(t, err)
	return &rig{Harness: h, t: t, bus: bus, keys: idempotent.New(pool, bus, idempotent.Config{})}
}

func (r *rig) receiver(secrets ...webhook.Secret) http.Handler {
	return webhook.Receive(r.keys, secrets, func(_ *http.Request, _ messaging.Tx, e webhook.Event[paid]) error {
		assert.Equal(r.t, "A-1", e.Data.Invoice)
		r.handled.Add(1)
		return nil
	})
}

func (r *rig) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	r.t.Cleanup(server.Close)
	return server.URL
}

// send sends a webhook to each URL, lets a minute pass, and returns those that have not been delivered.
func (r *rig) send(allow []netip.Prefix, secrets []webhook.Secret, urls ...string) []jobstest.Entry[webhook.Delivery] {
	ctx := r.t.Context()
	r.Runner.Handle(webhook.Sender{Allow: allow, Lookup: func(_ context.Context, id string) (webhook.Endpoint, error) {
		return webhook.Endpoint{URL: urls[len(id)-1], Secrets: secrets}, nil
	}}.Kind())
	for i := range urls {
		require.NoError(r.t, r.bus.InTx(ctx, func(tx messaging.Tx) error { return webhook.Send(ctx, tx, strings.Repeat("x", i+1), paid{"A-1"}) }))
	}
	require.NoError(r.t, r.Advance(ctx, time.Minute))
	pending, err := jobstest.Pending[webhook.Delivery](ctx, r.Harness)
	require.NoError(r.t, err)
	return pending
}

func loopback() []netip.Prefix { return []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")} }

func TestWebhookWhoseAnswerIsLostIsHandledOnceUnderEitherSecret(t *testing.T) {
	r, old, current := newRig(t), webhook.NewSecret(), webhook.NewSecret()
	var attempts atomic.Int32
	url := r.serve(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if attempts.Add(1) == 1 {
			r.receiver(old).ServeHTTP(httptest.NewRecorder(), request)
			panic(http.ErrAbortHandler)
		}
		r.receiver(webhook.NewSecret(), current).ServeHTTP(w, request)
	}))
	assert.Empty(t, r.send(loopback(), []webhook.Secret{old, current}, url))
	assert.Equal(t, int32(2), attempts.Load())
	assert.Equal(t, int32(1), r.handled.Load())
}

func TestPrivateAddressIsRefusedHoweverItIsWritten(t *testing.T) {
	r, secret := newRig(t), webhook.NewSecret()
	url := r.serve(r.receiver(secret)) + "/?token=hunter2"
	pending := r.send(nil, []webhook.Secret{secret}, url, strings.Replace(url, "127.0.0.1", "localhost", 1), strings.Replace(url, "127.0.0.1", "[::ffff:127.0.0.1]", 1))
	require.Len(t, pending, 3)
	for _, job := range pending {
		assert.Equal(t, jobs.Parked, job.State)
		assert.Contains(t, job.LastError, "not public")
	}
	assert.Zero(t, r.handled.Load())
}

func TestSenderFollowsNoRedirectAndKeepsNothingOfTheURLOrTheAnswer(t *testing.T) {
	r, secret := newRig(t), webhook.NewSecret()
	redirecting := r.serve(http.RedirectHandler(r.serve(r.receiver(secret)), http.StatusTemporaryRedirect))
	endless := r.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusInternalServerError)
		for err := error(nil); err == nil; {
			_, err = fmt.Fprint(w, "hunter2")
		}
	}))
	cutting := r.serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	pending := r.send(loopback(), []webhook.Secret{secret}, redirecting, endless, cutting+"/hunter2")
	require.Len(t, pending, 3)
	for _, job := range pending {
		assert.Greater(t, job.Attempts, 1)
		assert.NotContains(t, job.LastError, "hunter2")
	}
	assert.Zero(t, r.handled.Load())
}

func TestReceiverRefusesWhatIsNotSignedJustNow(t *testing.T) {
	r, secret := newRig(t), webhook.NewSecret()
	const body = `{"type": "invoice.paid", "data": {"invoice": "A-1", "more": true}}`
	post := func(url string, by webhook.Secret, at time.Time, sent string) int {
		signer, _ := standard.NewWebhook(by.Reveal())
		signature, _ := signer.Sign("msg_1", at, []byte(body))
		return testkit.Do(t, http.MethodPost, url, sent, "webhook-id: msg_1", fmt.Sprint("webhook-timestamp: ", at.Unix()), "webhook-signature: "+signature).Status
	}
	url := r.serve(r.receiver(secret))
	assert.Equal(t, http.StatusUnauthorized, post(url, webhook.NewSecret(), time.Now(), body))
	assert.Equal(t, http.StatusUnauthorized, post(url, secret, time.Now().Add(-time.Hour), body))
	assert.Equal(t, http.StatusUnauthorized, post(url, secret, time.Now(), body+" "))
	assert.Equal(t, http.StatusUnauthorized, post(r.serve(r.receiver(webhook.Secret{})), secret, time.Now(), body))
	assert.Equal(t, http.StatusRequestEntityTooLarge, post(url, secret, time.Now(), strings.Repeat(" ", web.MaxBody+1)))
	assert.Zero(t, r.handled.Load())
	assert.Equal(t, http.StatusNoContent, post(url, secret, time.Now(), body))
}

func TestSecretNeverShows(t *testing.T) {
	secret := webhook.NewSecret()
	endpoint := webhook.Endpoint{Secrets: []webhook.Secret{secret}}
	var shown bytes.Buffer
	fmt.Fprintf(&shown, "%v %+v %#v %s", secret, struct{ e webhook.Endpoint }{endpoint}, endpoint, secret)
	slog.New(slog.NewJSONHandler(&shown, nil)).Info("", "secret", secret, "endpoint", endpoint)
	assert.NotContains(t, shown.String(), secret.Reveal()[6:20])
	_, err := json.Marshal(endpoint)
	assert.Error(t, err)
	for _, weak := range []string{"", "whsec_", "whsec_c2hvcnQ=", "not base64, although long enough"} {
		_, err := webhook.ParseSecret(weak)
		assert.Error(t, err, weak)
	}
}
