package webhook

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/orderflow/internal/payload"
	"example.com/orderflow/pkg/web"
)

// Scheme is a provider's way of signing. It checks that one of the secrets has signed the body, and returns the id that every
// copy of this webhook shares. Its error should be a 401 from web.Refuse. [Secret.HasSigned] helps you to write your own.
type Scheme func(header http.Header, body []byte, secrets []Secret) (id string, err error)

// Standard is the [Scheme] of the Standard Webhooks specification, whose timestamp must be within five minutes of now. It also
// takes the names that Svix gives the headers.
func Standard(header http.Header, body []byte, secrets []Secret) (id string, err error) {
	signing := http.Header{}
	for _, name := range []string{"id", "timestamp", "signature"} {
		signing.Set("webhook-"+name, cmp.Or(header.Get("webhook-"+name), header.Get("svix-"+name)))
	}
	hasSigned := func(signer *standard.Webhook) bool { return signer.Verify(body, signing) == nil }
	hasEverSigned := func(signer *standard.Webhook) bool { return signer.VerifyIgnoringTimestamp(body, signing) == nil }
	switch {
	case slices.ContainsFunc(signers(secrets), hasSigned):
		return signing.Get(standard.HeaderWebhookID), nil
	case slices.ContainsFunc(signers(secrets), hasEverSigned):
		return "", web.Refuse(http.StatusUnauthorized, "The webhook-timestamp is more than five minutes from now.")
	}
	return "", web.Refuse(http.StatusUnauthorized, "The webhook-id, webhook-timestamp and webhook-signature headers are missing or do not match the body.")
}

// Stripe is the [Scheme] of the Stripe-Signature header, whose timestamp must be within five minutes of now. The id is the body's.
func Stripe(header http.Header, body []byte, secrets []Secret) (id string, err error) {
	const tolerance = 5 * time.Minute
	parts := map[string][]string{}
	for part := range strings.SplitSeq(header.Get("Stripe-Signature"), ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(part), "=")
		parts[name] = append(parts[name], value)
	}
	timestamp := strings.Join(parts["t"], ",")
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	signed := slices.Concat([]byte(timestamp+"."), body)
	if err != nil || !slices.ContainsFunc(secrets, func(s Secret) bool { return s.HasSigned(signed, parts["v1"]...) }) {
		return "", web.Refuse(http.StatusUnauthorized, "The Stripe-Signature header is missing or does not match the body.")
	}
	if time.Since(time.Unix(seconds, 0)).Abs() > tolerance {
		return "", web.Refuse(http.StatusUnauthorized, "The time in the Stripe-Signature header is more than five minutes from now.")
	}
	var event struct {
		ID string `json:"id"`
	}
	if err := payload.Decode(body, &event); err != nil {
		return "", web.Refuse(http.StatusBadRequest, "The body is not an event with an id: %v.", err)
	}
	return event.ID, nil
}

// GitHub is the [Scheme] of the X-Hub-Signature-256 header. The id is the X-GitHub-Delivery header. GitHub signs neither that nor
// a time, so whoever has seen a webhook can send it again under a new id. Receive it over HTTPS only.
func GitHub(header http.Header, body []byte, secrets []Secret) (id string, err error) {
	signature, _ := strings.CutPrefix(header.Get("X-Hub-Signature-256"), "sha256=")
	if !slices.ContainsFunc(secrets, func(s Secret) bool { return s.HasSigned(body, signature) }) {
		return "", web.Refuse(http.StatusUnauthorized, "The X-Hub-Signature-256 header is missing or does not match the body.")
	}
	return header.Get("X-GitHub-Delivery"), nil
}

// HasSigned reports whether one of the signatures is the HMAC-SHA256 of the content, in hex, with the secret's whole text as
// the key. It compares in constant time. The zero Secret has signed nothing.
func (s Secret) HasSigned(content []byte, signatures ...string) bool {
	mac := hmac.New(sha256.New, []byte(s.Reveal()))
	mac.Write(content)
	want := mac.Sum(nil)
	return s.Reveal() != "" && slices.ContainsFunc(signatures, func(signature string) bool {
		given, err := hex.DecodeString(signature)
		return err == nil && hmac.Equal(given, want)
	})
}
