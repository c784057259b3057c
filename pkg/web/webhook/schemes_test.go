package webhook_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web/webhook"
)

// The secret, the body and the signature are the example in GitHub's "Validating webhook deliveries".
func TestGitHubsPublishedExampleIsAccepted(t *testing.T) {
	secrets := []webhook.Secret{{}, webhook.PlainSecret("It's a Secret to Everybody")}
	header := http.Header{}
	header.Set("X-Hub-Signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17")
	header.Set("X-GitHub-Delivery", "72d3162e")

	id, err := webhook.GitHub(header, []byte("Hello, World!"), secrets)
	require.NoError(t, err)
	assert.Equal(t, "72d3162e", id)

	_, err = webhook.GitHub(header, []byte("Hello, World?"), secrets)
	assert.ErrorContains(t, err, "does not match")
	_, err = webhook.GitHub(header, []byte("Hello, World!"), secrets[:1])
	assert.ErrorContains(t, err, "does not match")
}

// Stripe publishes no fixed example, so this header was made by its own Go library, stripe-go.
func TestASignatureFromStripesLibraryMatchesAndIsTooOld(t *testing.T) {
	header := http.Header{"Stripe-Signature": {"t=1492774577,v1=c2f890decbc5ede7c5060bb9a6d31e0626a4342bacb9aeae2adb1bcea72f9812"}}
	body := []byte("{\n  \"id\": \"evt_test_webhook\",\n  \"object\": \"event\"\n}")

	_, err := webhook.Stripe(header, body, []webhook.Secret{webhook.PlainSecret("whsec_test_secret")})
	assert.ErrorContains(t, err, "more than five minutes")
	_, err = webhook.Stripe(header, body, []webhook.Secret{webhook.PlainSecret("whsec_other")})
	assert.ErrorContains(t, err, "does not match")
}

func TestAStripeWebhookIsHandledOnce(t *testing.T) {
	r, secret := newRig(t), webhook.NewSecret()
	url := r.serve(webhook.Receive(r.keys, []webhook.Secret{secret}, func(*http.Request, messaging.Tx, struct{}) error {
		r.handled.Add(1)
		return nil
	}, webhook.Stripe))
	post := func(body, key string) int {
		now, mac := time.Now().Unix(), hmac.New(sha256.New, []byte(key))
		_, _ = fmt.Fprintf(mac, "%d.%s", now, body)
		return testkit.Do(t, http.MethodPost, url, body, fmt.Sprintf("Stripe-Signature: t=%d,v1=00,v1=%x,v0=ff", now, mac.Sum(nil))).Status
	}

	assert.Equal(t, http.StatusUnauthorized, post(`{"id": "evt_1"}`, ""))
	assert.Equal(t, http.StatusBadRequest, post(`{}`, secret.Reveal()))
	assert.Equal(t, http.StatusNoContent, post(`{"id": "evt_1", "pending_webhooks": 2}`, secret.Reveal()))
	assert.Equal(t, http.StatusNoContent, post(`{"id": "evt_1", "pending_webhooks": 1}`, secret.Reveal()))
	assert.Equal(t, int32(1), r.handled.Load())
}
