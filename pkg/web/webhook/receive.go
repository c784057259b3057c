// Package webhook receives and sends webhooks that are signed as the Standard Webhooks specification describes.
//
// [Receive] is a route that checks the signature, and handles each webhook once. [Send] adds a job in your transaction, and a
// [Sender] delivers it at least once. Both take several secrets, so that one can be rotated.
package webhook

import (
	"cmp"
	"log/slog"
	"net/http"
	"slices"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/idempotent"
)

// idsKept is longer than providers go on retrying.
const idsKept = 30 * 24 * time.Hour

const maxType = 255

// Receive returns a route that verifies a webhook, decodes its body, calls handle in a transaction, and answers 204. It
// ignores fields that T lacks. A webhook-id that this path has handled in the last 30 days is answered without a call. If T is
// an Event of a type that has an EventType method, so is a webhook of any other type, with a warning in the log.
func Receive[T any](keys *idempotent.Keys, secrets []Secret, handle func(r *http.Request, tx messaging.Tx, body T) error) http.HandlerFunc {
	return web.Handle(func(w http.ResponseWriter, r *http.Request) error {
		signed, err := Verify(r, secrets)
		if err != nil {
			return err
		}
		if name, isOther := otherType[T](signed); isOther {
			slog.WarnContext(r.Context(), "a webhook is of a type that its route does not take", "type", text.Bounded(name, maxType))
			w.WriteHeader(http.StatusNoContent)
			return nil
		}
		var body T
		if err := payload.Decode(signed, &body); err != nil {
			return web.Refuse(http.StatusBadRequest, "The body is not what this route takes: %v.", err)
		}
		r = web.WithCaller(r, "webhook "+r.URL.Path)
		request := idempotent.Request{Key: signingHeaders(r).Get(standard.HeaderWebhookID), KeepFor: idsKept}
		return idempotent.Serve(keys, w, r, request, idempotent.Change[struct{}]{
			Status: http.StatusNoContent,
			Do:     func(tx messaging.Tx) (struct{}, error) { return struct{}{}, handle(r, tx, body) },
		})
	})
}

// Verify returns the body if one of the secrets has signed it, with a timestamp within five minutes of now. Otherwise it
// returns a 401, or a 413 for a body over web.MaxBody.
func Verify(r *http.Request, secrets []Secret) ([]byte, error) {
	body, err := web.RawBody(r)
	if err != nil {
		return nil, err
	}
	hasSigned := func(signer *standard.Webhook) bool { return signer.Verify(body, signingHeaders(r)) == nil }
	hasEverSigned := func(signer *standard.Webhook) bool {
		return signer.VerifyIgnoringTimestamp(body, signingHeaders(r)) == nil
	}
	switch {
	case slices.ContainsFunc(signers(secrets), hasSigned):
		return body, nil
	case slices.ContainsFunc(signers(secrets), hasEverSigned):
		return nil, web.Refuse(http.StatusUnauthorized, "The webhook-timestamp is more than five minutes from now.")
	}
	return nil, web.Refuse(http.StatusUnauthorized, "The webhook-id, webhook-timestamp and webhook-signature headers are missing or do not match the body.")
}

// signingHeaders also takes the names that Svix gives them.
func signingHeaders(r *http.Request) http.Header {
	headers := http.Header{}
	for _, name := range []string{"id", "timestamp", "signature"} {
		headers.Set("webhook-"+name, cmp.Or(r.Header.Get("webhook-"+name), r.Header.Get("svix-"+name)))
	}
	return headers
}
