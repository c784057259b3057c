// Package starts keeps, for messages, the notes by which package guard finds a handler that ends the process. Only a
// redelivered message is noted, so a healthy consumer pays nothing. A culprit's retries are suspects from the start.
package starts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/internal/store"
)

const (
	queryTimeout = 10 * time.Second
	// forgetTimeout fits inside a shutdown, which must not pass for a death.
	forgetTimeout = time.Second
	// ackTime lets the ack of a message's last attempt reach the broker before its next ends the process.
	ackTime = 250 * time.Millisecond
)

// ErrSuspect refuses a batch, because one of its messages must run alone.
var ErrSuspect = errors.New("a message in the batch was running when a process ended")

// Message is a delivery that is about to run.
type Message struct {
	ID          string
	Attempt     int32
	Redelivered bool
}

// Watch covers all the handlers of one bus.
type Watch struct {
	queries *store.Queries
	process uuid.UUID
	line    *guard.Line
}

// NewWatch returns a Watch for a process that has just started.
func NewWatch(db store.DBTX, gate *guard.Gate) *Watch {
	return &Watch{queries: store.New(db), process: uuid.New(), line: gate.NewLine()}
}

// Enter waits until the batch may run. If it returns nil, call leave once the handlers have.
func (w *Watch) Enter(ctx context.Context, queue string, batch []Message) (leave func(), err error) {
	redelivered := slices.ContainsFunc(batch, func(m Message) bool { return m.Redelivered })
	retried := slices.ContainsFunc(batch, func(m Message) bool { return m.Attempt > 1 })
	suspect := false
	if redelivered || retried {
		if suspect, err = w.examine(ctx, queue, batch); err != nil {
			return nil, err
		}
	}

	if needsNoNote := !redelivered && !suspect; needsNoNote {
		return w.line.Enter(ctx, false, nil)
	}
	leaveLine, err := w.line.Enter(ctx, suspect, func(ctx context.Context) error { return w.note(ctx, queue, batch, suspect) })
	if err != nil {
		w.forget(queue, batch) // the note may have been written all the same
		return nil, err
	}
	return func() {
		w.forget(queue, batch)
		leaveLine()
	}, nil
}

// examine reads the notes that other processes have left on the batch.
func (w *Watch) examine(ctx context.Context, queue string, batch []Message) (suspect bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	notes, err := w.queries.ListUnfinishedStarts(ctx, store.ListUnfinishedStartsParams{
		Queue: queue, MessageIds: ids(batch), Process: w.process,
	})
	switch {
	case err != nil:
		return false, fmt.Errorf("look for unfinished handlers: %w", err)
	case len(notes) == 0:
		return false, nil
	case len(batch) > 1:
		return false, ErrSuspect
	}

	m := batch[0]
	thisAttemptDied := slices.Contains(notes, store.ListUnfinishedStartsRow{Attempt: m.Attempt, Alone: true})
	if m.Redelivered && thisAttemptDied {
		return false, guard.ErrCulprit
	}
	if m.Attempt > 1 {
		loop.Sleep(ctx, ackTime)
	}
	return true, nil
}

func (w *Watch) note(ctx context.Context, queue string, batch []Message, alone bool) error {
	params := store.NoteStartsParams{Queue: queue, MessageIds: ids(batch), Process: w.process, Alone: alone}
	for _, m := range batch {
		params.Attempts = append(params.Attempts, m.Attempt)
	}
	if err := w.queries.NoteStarts(ctx, params); err != nil {
		return fmt.Errorf("note the start of handlers: %w", err)
	}
	return nil
}

// forget may fail. This process passes over its own notes; to another they cost the message one attempt at most.
func (w *Watch) forget(queue string, batch []Message) {
	ctx, cancel := context.WithTimeout(context.Background(), forgetTimeout)
	defer cancel()
	_ = w.queries.ForgetStarts(ctx, store.ForgetStartsParams{Queue: queue, MessageIds: ids(batch)})
}

func ids(batch []Message) []string {
	all := make([]string, len(batch))
	for i, m := range batch {
		all[i] = m.ID
	}
	return all
}
