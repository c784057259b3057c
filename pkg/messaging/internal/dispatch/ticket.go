package dispatch

import (
	"time"

	"github.com/cenkalti/backoff/v5"

	"example.com/orderflow/internal/retry"
)

// Item is a message, as far as dispatching goes.
type Item interface{ Ticket() *Ticket }

// Ticket is an item's place in the line. A worker may change it while it has the item.
type Ticket struct {
	// ID keeps two copies of a message out of one batch.
	ID        string
	Aggregate string
	// Alone keeps a message that is likely to fail from rolling others back.
	Alone bool
	// Suspect messages are likely to take their whole timeout, so they get at most half of the workers.
	Suspect bool

	arrived   time.Time
	notBefore time.Time
	waits     *backoff.ExponentialBackOff
	// ranAsSuspect is Suspect as it was when a worker took the item.
	ranAsSuspect bool
}

func (t *Ticket) nextWait() time.Duration {
	if t.waits == nil {
		t.waits = retry.Reconnecting()
	}
	return t.waits.NextBackOff()
}
