// Package webhook receives and sends webhooks that are signed as the Standard Webhooks specification describes. It also
// receives those that are signed by another [Scheme], such as [Stripe] or [GitHub].
//
// [Receive] is a route that checks the signature, and handles each webhook once. [Send] adds a job in your transaction, and a
// [Sender] delivers it at least once. Both take several secrets, so that one can be rotated.
package webhook

import (
	"log/slog"
	"net/http"
	"time"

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
// ignores fields that T lacks. An id that this path has handled in the last 30 days is answered without a call. If T is
// an Event of a type that has an EventType method, so is a webhook of any other type, with a warning in the log.
//
// The webhook must be signed by one of the schemes. The default is [Standard].
func Receive[T any](
	keys *idempotent.Keys, secrets []Secret, handle func(r *http.Request, tx messaging.Tx, body T) error, schemes ...Scheme,
) http.HandlerFunc {
	return web.Handle(func(w http.ResponseWriter, r *http.Request) error {
		signed, id, err := verify(r, secrets, schemes)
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
		request := idempotent.Request{Key: id, KeepFor: idsKept}
		return idempotent.Serve(keys, w, r, request, idempotent.Change[struct{}]{
			Status: http.StatusNoContent,
			Do:     func(tx messaging.Tx) (struct{}, error) { return struct{}{}, handle(r, tx, body) },
		})
	})
}

// Verify returns the body if one of the secrets has signed it, by one of the schemes or else by [Standard]. Otherwise it
// returns a 401, or a 413 for a body over web.MaxBody.
func Verify(r *http.Request, secrets []Secret, schemes ...Scheme) ([]byte, error) {
	body, _, err := verify(r, secrets, schemes)
	return body, err
}

func verify(r *http.Request, secrets []Secret, schemes []Scheme) (body []byte, id string, err error) {
	if body, err = web.RawBody(r); err != nil {
		return nil, "", err
	}
	if len(schemes) == 0 {
		schemes = []Scheme{Standard}
	}
	for _, scheme := range schemes {
		if id, err = scheme(r.Header, body, secrets); err == nil {
			break
		}
	}
	switch {
	case err != nil:
		return nil, "", err
	case id == "":
		return nil, "", web.Refuse(http.StatusBadRequest, "The webhook has no id, by which a copy of it would be known.")
	}
	return body, id, nil
}
