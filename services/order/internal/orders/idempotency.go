package orders

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/services/order/internal/store"
)

const (
	expireBatch   = 1000
	expireTimeout = 10 * time.Second
)

// ErrKeyReused means that an idempotency key belongs to a different request.
var ErrKeyReused = errors.New("idempotency key reused")

// Key is an idempotency key, with a hash of the request it came on.
type Key struct {
	Name        string
	RequestHash []byte
}

// Result is the answer to a write.
type Result struct {
	Order events.Order
	// FirstAnswer is set for a repeat. It is the body that the first request with the key got, which a later
	// release would not write in quite the same way.
	FirstAnswer []byte
}

// once runs write in a transaction that also takes the key, so a key is used up exactly when a change
// commits. It tries first and looks second: a look first would let two simultaneous requests both through.
func (b *Book) once(ctx context.Context, key *Key, write func(messaging.Tx) (events.Order, error)) (Result, error) {
	var order events.Order
	err := b.bus.InSharedTx(ctx, func(tx messaging.Tx) (err error) {
		if order, err = write(tx); err != nil || key == nil {
			return err
		}
		response, err := JSON(order)
		if err != nil {
			return err
		}
		return store.New(tx.Deferred()).InsertKey(ctx, store.InsertKeyParams{Key: key.Name, RequestHash: key.RequestHash, Response: response})
	})
	if err == nil || key == nil || service.Unavailable(err) {
		return Result{Order: order}, err
	}

	// A repeat can fail in any way, since its first run changed the order. The key outranks all of them.
	first, lookupErr := b.queries.GetKey(ctx, key.Name)
	switch {
	case errors.Is(lookupErr, pgx.ErrNoRows):
		return Result{}, err
	case lookupErr != nil:
		return Result{}, fmt.Errorf("look up an idempotency key: %w", lookupErr)
	case !bytes.Equal(first.RequestHash, key.RequestHash):
		return Result{}, ErrKeyReused
	}
	result := Result{FirstAnswer: first.Response}
	err = json.Unmarshal(first.Response, &result.Order)
	return result, err
}

// ExpireKeys forgets one batch of old keys.
func (b *Book) ExpireKeys(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, expireTimeout)
	defer cancel()
	expired, err := b.queries.PruneKeys(ctx, store.PruneKeysParams{Ttl: b.keyTTL, MaxRows: expireBatch})
	return expired == expireBatch, err
}
