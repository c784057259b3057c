// Package progress records how far each replica has got in a queue, so that reconciliation can tell a slow consumer
// from a lost message. The broker's counts cannot, because they leave out the messages that it has handed over.
package progress

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/store"
)

// reportEvery is how often a busy consumer reports.
const reportEvery = time.Second

type reporter struct {
	queries *store.Queries
	queue   string
	stream  *atomic.Pointer[broker.Stream]
	process uuid.UUID
	// busy means that the last report said that the consumer holds a message.
	busy bool
}

// Report goes on until ctx ends. stream holds nil between connections.
func Report(ctx context.Context, log *slog.Logger, queries *store.Queries, queue string, stream *atomic.Pointer[broker.Stream]) {
	r := &reporter{queries: queries, queue: queue, stream: stream, process: uuid.New()}
	loop.Job{Name: "backlog report", Log: log, Every: reportEvery, Step: r.report}.Run(ctx)

	// Without a last report, a replica that has stopped would be waited for like one that was killed.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportEvery)
	defer cancel()
	_, _ = r.report(ctx)
}

func (r *reporter) report(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, transaction.QueryTimeout)
	defer cancel()
	place := store.ReportPlaceParams{Queue: r.queue, Process: r.process}
	if stream := r.stream.Load(); stream != nil {
		place.Received, place.HoldsFrom = stream.TakePlace()
	}
	if place.HoldsFrom == nil && !r.busy {
		return false, nil
	}
	err = r.queries.ReportPlace(ctx, place)
	r.busy = place.HoldsFrom != nil || err != nil
	return false, err
}
