package messaging

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/pkg/messaging/internal/store"
)

// reportEvery is how often a busy consumer says where it is. One that has held a delivery for this long is behind.
const reportEvery = time.Second

// placeReporter lets reconciliation tell a slow consumer from a lost message. The broker's counts cannot: they
// leave out whatever it has handed over.
type placeReporter struct {
	consumer *consumer
	process  uuid.UUID
	// busy means that the last report said that it holds something.
	busy bool
}

func (p *placeReporter) report(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	c, queries := p.consumer, store.New(p.consumer.db.pool)

	place := store.ReportPlaceParams{Queue: c.queue, Process: p.process}
	if stream := c.stream.Load(); stream != nil {
		place.Received, place.HoldsFrom = stream.TakePlace()
	}
	if place.HoldsFrom == nil && !p.busy {
		return false, nil
	}
	err = queries.ReportPlace(ctx, place)
	p.busy = place.HoldsFrom != nil || err != nil
	if c.oldest() >= reportEvery {
		err = errors.Join(err, queries.MarkBehind(ctx, c.queue))
	}
	return false, err
}
