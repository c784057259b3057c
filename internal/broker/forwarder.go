package broker

import (
	"context"
	"log/slog"
	"time"

	"example.com/orderflow/internal/retry"
	"example.com/orderflow/pkg/loop"
)

const forwardBatch = 64

// Copy is a message for a Forwarder, with what to do when the broker answers.
type Copy struct {
	Outgoing
	// Confirmed is called once. Delayed is called for each try that fails before then.
	Confirmed func()
	Delayed   func(error)
}

// Forwarder sends a consumer's retries and dead letters, and keeps trying until each is confirmed. It works
// beside the consumer's workers, so that a broker alarm which stops it does not stop them. Having the
// consumer's only free connection, it also keeps the topology declared.
type Forwarder struct {
	sender *Sender
	log    *slog.Logger
	copies chan Copy
}

// NewForwarder returns a Forwarder with room for that many unconfirmed copies.
func NewForwarder(sender *Sender, room int, log *slog.Logger) *Forwarder {
	return &Forwarder{sender: sender, log: log, copies: make(chan Copy, room)}
}

// Send hands a copy over.
func (f *Forwarder) Send(next Copy) { f.copies <- next }

// Finish says that no more copies will come.
func (f *Forwarder) Finish() { close(f.copies) }

// Run returns once it has been finished and has sent everything, or when ctx ends. It gives up when pointless
// is closed, as when the originals can no longer be acked.
func (f *Forwarder) Run(ctx context.Context, pointless <-chan struct{}) {
	defer f.sender.Close()
	redeclare := time.NewTicker(RedeclareEvery)
	defer redeclare.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-pointless:
			return
		case <-redeclare.C:
			if err := f.sender.Redeclare(ctx); err != nil && ctx.Err() == nil {
				f.log.WarnContext(ctx, "cannot check the topology", "error", err)
			}
		case first, open := <-f.copies:
			if !open {
				return
			}
			f.deliver(ctx, f.withOthers(first))
		}
	}
}

func (f *Forwarder) withOthers(first Copy) []Copy {
	batch := []Copy{first}
	for len(f.copies) > 0 && len(batch) < forwardBatch {
		batch = append(batch, <-f.copies)
	}
	return batch
}

func (f *Forwarder) deliver(ctx context.Context, batch []Copy) {
	for waits := retry.Reconnecting(); ; {
		batch = f.try(ctx, batch)
		if len(batch) == 0 || !loop.Sleep(ctx, waits.NextBackOff()) {
			return
		}
	}
}

func (f *Forwarder) try(ctx context.Context, batch []Copy) (unsent []Copy) {
	messages := make([]Outgoing, len(batch))
	for i, next := range batch {
		messages[i] = next.Outgoing
	}
	for i, err := range f.sender.Send(ctx, messages) {
		if err != nil {
			batch[i].Delayed(err)
			unsent = append(unsent, batch[i])
		} else {
			batch[i].Confirmed()
		}
	}
	return unsent
}
