package broker

import (
	"context"
	"log/slog"
	"time"

	"example.com/orderflow/internal/retry"
	"example.com/orderflow/pkg/loop"
)

const courierBatch = 64

// Parcel is a message for a Courier, with what to do when the broker answers.
type Parcel struct {
	Outgoing
	// Confirmed is called once. Delayed is called for each try that fails before then.
	Confirmed func()
	Delayed   func(error)
}

// Courier sends a consumer's retries and dead letters, and keeps trying until each is confirmed. It works
// beside the consumer's workers, so that a broker alarm which stops it does not stop them. Having the
// consumer's only free connection, it also keeps the topology declared.
type Courier struct {
	sender  *Sender
	log     *slog.Logger
	parcels chan Parcel
}

// NewCourier returns a Courier with room for that many unconfirmed parcels.
func NewCourier(sender *Sender, room int, log *slog.Logger) *Courier {
	return &Courier{sender: sender, log: log, parcels: make(chan Parcel, room)}
}

// Send hands a parcel over.
func (c *Courier) Send(parcel Parcel) { c.parcels <- parcel }

// Finish says that no more parcels will come.
func (c *Courier) Finish() { close(c.parcels) }

// Run returns once it has been finished and has sent everything, or when ctx ends. It gives up when pointless
// is closed, as when the originals can no longer be acked.
func (c *Courier) Run(ctx context.Context, pointless <-chan struct{}) {
	defer c.sender.Close()
	redeclare := time.NewTicker(RedeclareEvery)
	defer redeclare.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-pointless:
			return
		case <-redeclare.C:
			if err := c.sender.Redeclare(ctx); err != nil && ctx.Err() == nil {
				c.log.WarnContext(ctx, "cannot check the topology", "error", err)
			}
		case first, open := <-c.parcels:
			if !open {
				return
			}
			c.deliver(ctx, c.withOthers(first))
		}
	}
}

func (c *Courier) withOthers(first Parcel) []Parcel {
	batch := []Parcel{first}
	for len(c.parcels) > 0 && len(batch) < courierBatch {
		batch = append(batch, <-c.parcels)
	}
	return batch
}

func (c *Courier) deliver(ctx context.Context, batch []Parcel) {
	for waits := retry.Reconnecting(); ; {
		batch = c.try(ctx, batch)
		if len(batch) == 0 || !loop.Sleep(ctx, waits.NextBackOff()) {
			return
		}
	}
}

func (c *Courier) try(ctx context.Context, batch []Parcel) (unsent []Parcel) {
	messages := make([]Outgoing, len(batch))
	for i, parcel := range batch {
		messages[i] = parcel.Outgoing
	}
	for i, err := range c.sender.Send(ctx, messages) {
		if err != nil {
			batch[i].Delayed(err)
			unsent = append(unsent, batch[i])
		} else {
			batch[i].Confirmed()
		}
	}
	return unsent
}
