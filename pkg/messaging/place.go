package messaging

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// reportEvery is how often a busy consumer says where it is. One that has held a delivery for this long is behind.
const reportEvery = time.Second

// placeReporter lets reconciliation tell a slow consumer from a lost message. The broker's counts cannot: they
// leave out whatever it has handed over.
type placeReporter struct {
	*subscriber
	// stream is nil between connections.
	stream  *atomic.Pointer[broker.Stream]
	process uuid.UUID
	// busy means that the last report said that it holds something.
	busy bool
}

func (p *placeReporter) report(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	queries, stream := p.db.queries(), p.stream.Load()

	place := store.ReportPlaceParams{Queue: p.queue, Process: p.process}
	if stream != nil {
		place.Received, place.HoldsFrom = stream.TakePlace()
	}
	if place.HoldsFrom == nil && !p.busy {
		return false, nil
	}
	err = queries.ReportPlace(ctx, place)
	p.busy = place.HoldsFrom != nil || err != nil
	if stream != nil && stream.Progress().Oldest >= reportEvery {
		err = errors.Join(err, queries.MarkBehind(ctx, p.queue))
	}
	return false, err
}

// signOff says that a replica which has stopped holds nothing. Otherwise it would be waited for, like one that was killed.
func (p *placeReporter) signOff(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportEvery)
	defer cancel()
	_, _ = p.report(ctx)
}
