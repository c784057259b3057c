// Package starts remembers which handlers were running when the process ended. Three deaths in a row find the culprit:
//
//  1. After the first, the broker redelivers all that the process held. Redelivered messages are noted in
//     the database while they run. Others are not, so a healthy consumer pays nothing.
//  2. After the second, those whose notes are left are suspects. Each runs with no other handler beside it.
//  3. After the third, the one that was running alone has failed an attempt.
//
// Its retries are suspects from the start, so each costs one more death.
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

	leaveLine, err := w.line.Enter(ctx, suspect)
	if needsNoNote := !redelivered && !suspect; err != nil || needsNoNote {
		return leaveLine, err
	}
	leave = func() {
		w.forget(queue, batch)
		leaveLine()
	}
	if err := w.note(ctx, queue, batch, suspect); err != nil {
		leave()
		return nil, err
	}
	return leave, nil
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
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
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
