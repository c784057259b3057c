// Package idempotent makes an HTTP route safe to repeat. A request's key is stored in the same transaction as its change,
// and a repeat gets the first answer.
//
//	router.Post("/subscriptions", idempotent.JSON(keys, http.StatusCreated, subscribe))
//
// Each caller has keys of its own, so one can neither use up nor read another's. web.WithCaller says who is calling.
package idempotent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/idempotent/internal/store"
)

// ErrKeyReused is wrapped in the 422 for a key that belongs to a different request.
var ErrKeyReused = errors.New("idempotency key reused")

// errRepeat ends the transaction of a request whose key is already stored.
var errRepeat = errors.New("the key is in use")

// JSON returns a route that decodes its body, calls do in a transaction, and answers with what do returns. The
// Idempotency-Key header is optional. do may run more than once, so it must have no effect outside tx.
func JSON[In, Out any](keys *Keys, status int, do func(r *http.Request, tx messaging.Tx, in In) (Out, error)) http.HandlerFunc {
	return web.Handle(func(w http.ResponseWriter, r *http.Request) error {
		in, request, err := Read[In](r)
		if err != nil {
			return err
		}
		return Serve(keys, w, r, request, Change[Out]{Status: status, Do: func(tx messaging.Tx) (Out, error) { return do(r, tx, in) }})
	})
}

// Change is what a request does, and how it is answered.
type Change[Out any] struct {
	// Do makes the change, and returns the answer's body. If Out has an AggregateID() string method, the stored answer is
	// erased with that aggregate. Otherwise it is erased if it holds the person's address.
	Do func(tx messaging.Tx) (Out, error)
	// Status defaults to 200.
	Status int
	// Header, if set, adds headers to the answer, and to each repeat of it.
	Header func(out Out, header http.Header)
	// SharedTx runs Do as in [messaging.Bus.InSharedTx]. A repeat then runs it too, and is rolled back.
	SharedTx bool
}

// Serve makes the change unless the request is a repeat, and writes the answer. A repeat that arrives while the first is running
// waits for it. A request that fails does not use up its key.
func Serve[Out any](keys *Keys, w http.ResponseWriter, r *http.Request, request Request, change Change[Out]) error {
	ctx, id := r.Context(), identify(r, request.Key)
	out, answer, err := change.commit(ctx, keys, id, request)
	// A repeat can fail in any way, since its first run has changed things. The key outranks all of them.
	if mayBeRepeat := err != nil && request.Key != "" && !postgres.Unavailable(err); mayBeRepeat {
		if out, answer, err = firstAnswer[Out](ctx, keys, id, request, err); err == nil {
			w.Header().Set("Idempotent-Replayed", "true")
		}
	}
	if err != nil {
		return err
	}

	if change.Header != nil {
		change.Header(out, w.Header())
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(cmp.Or(change.Status, http.StatusOK))
	_, _ = w.Write(answer) // net/http leaves it out of a 204
	return nil
}

func (c Change[Out]) commit(ctx context.Context, keys *Keys, id identity, request Request) (out Out, answer []byte, err error) {
	inTx := keys.bus.InTx
	if c.SharedTx {
		inTx = keys.bus.InSharedTx
	}
	err = inTx(ctx, func(tx messaging.Tx) (err error) {
		if request.Key != "" && !c.SharedTx {
			if err := awaitTurn(ctx, tx, id); err != nil {
				return err
			}
		}
		if out, err = c.Do(tx); err != nil {
			return err
		}
		if answer, err = payload.EncodeAnswer(out); err != nil || request.Key == "" {
			return err
		}
		return store.New(tx.Deferred()).Insert(ctx, store.InsertParams{
			Key: id.Key, Caller: id.Caller, Credentials: id.credentials, Fingerprint: append([]byte{}, request.Fingerprint...), Answer: answer,
			AggregateID: aggregateOf(out), Longer: max(request.KeepFor-keys.ttl, 0),
		})
	})
	return out, answer, err
}

// awaitTurn locks before it looks. A look alone would let two simultaneous requests both through.
func awaitTurn(ctx context.Context, tx messaging.Tx, id identity) error {
	if err := store.New(tx.Deferred()).Lock(ctx, store.LockParams{Key: id.Key, Caller: id.Caller, Unnamed: id.Unnamed}); err != nil {
		return err
	}
	if _, err := store.New(tx).Get(ctx, id.GetParams); !errors.Is(err, pgx.ErrNoRows) {
		return cmp.Or(err, errRepeat)
	}
	return nil
}

// firstAnswer returns failure if the request is not a repeat.
func firstAnswer[Out any](ctx context.Context, keys *Keys, id identity, request Request, failure error) (out Out, answer []byte, err error) {
	first, err := keys.queries.Get(ctx, id.GetParams)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return out, nil, failure
	case err != nil:
		return out, nil, fmt.Errorf("look up an idempotency key: %w", err)
	case id.Unnamed && first.Credentials != nil && *first.Credentials != *id.credentials:
		keys.log.ErrorContext(ctx, "an idempotency key came again with other credentials, and was refused; "+
			"call web.WithCaller in your authentication, so that a repeat can be told from someone else's request")
		problem := web.Refuse(http.StatusUnprocessableEntity, "This Idempotency-Key was used with other credentials. Nothing was done.")
		return out, nil, fmt.Errorf("%w: %w", ErrKeyReused, problem)
	case !bytes.Equal(first.Fingerprint, request.Fingerprint):
		problem := web.Refuse(http.StatusUnprocessableEntity, "This Idempotency-Key was used with another method, path or body.")
		return out, nil, fmt.Errorf("%w: %w", ErrKeyReused, problem)
	}
	_ = payload.Decode(first.Answer, &out) // only for its headers: an answer of an earlier release is still sent as it was
	return out, first.Answer, nil
}

func aggregateOf[Out any](out Out) string {
	if about, ok := any(out).(interface{ AggregateID() string }); ok {
		return about.AggregateID()
	}
	return ""
}
