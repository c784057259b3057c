// Package dispatch decides which messages run together, and when.
//
// Messages share a batch because one commit for many is several times quicker than one each. Those of one
// aggregate run in the order they came, and never in two batches at once.
package dispatch

import (
	"context"
	"time"

	"example.com/orderflow/pkg/loop"
)

// Limits bound the work in progress.
type Limits struct {
	// Workers is how many batches run at once, and MaxBatch how many messages one may hold.
	Workers, MaxBatch int
}

// Outcome is what a worker made of its batch.
type Outcome int

const (
	// Done means that the batch needs no more running.
	Done Outcome = iota
	// Again runs each of its messages alone, as soon as there is a worker.
	Again
	// Later is Again after a growing wait, during which the worker takes other messages.
	Later
	// Pause is Again after a growing wait, for trouble that other messages would meet too. The worker rests.
	Pause
)

// report is a worker's word on its batch.
type report[T Item] struct {
	batch   []T
	outcome Outcome
	took    time.Duration
}

// Run passes batches of the incoming items to work until ctx ends, and returns once its workers have.
func Run[T Item](ctx context.Context, limits Limits, incoming <-chan T, work func(batch []T) Outcome) {
	line := newLine[T](limits)
	reports := make(chan report[T])
	alarm := time.NewTimer(time.Hour)
	defer alarm.Stop()

	for ctx.Err() == nil {
		batch, wait := line.take(time.Now())
		if batch != nil {
			go func() { reports <- runBatch(ctx, batch, work) }()
			continue
		}
		if wait > 0 {
			alarm.Reset(wait)
		}
		select {
		case item := <-incoming:
			line.add(item, time.Now())
			for range len(incoming) {
				line.add(<-incoming, time.Now())
			}
		case r := <-reports:
			line.finish(r, time.Now())
		case <-alarm.C:
		case <-ctx.Done():
		}
	}
	for range line.running {
		<-reports
	}
}

func runBatch[T Item](ctx context.Context, batch []T, work func([]T) Outcome) report[T] {
	began := time.Now()
	outcome := work(batch)
	took := time.Since(began)
	if outcome == Pause {
		loop.Sleep(ctx, batch[0].Ticket().nextWait())
	}
	return report[T]{batch: batch, outcome: outcome, took: took}
}
