package drill

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

const (
	// OrderedQueue takes each counter's events in order.
	OrderedQueue = "drill-ordered-queue"
	counters     = 5
	// One attempt in this many fails, of the ordered handler's first and of the job's.
	failEvery = 10
	callTime  = 30 * time.Millisecond
)

// Counted is an event of one of a few counters, each of which many steps raise.
type Counted struct {
	Counter, Step string
	Number        int64
	Began         time.Time
}

// EventType is "drill.count.raised".
func (Counted) EventType() string { return "drill.count.raised" }

// AggregateID is the counter's name.
func (c Counted) AggregateID() string { return c.Counter }

// Sequence is the counter's value.
func (c Counted) Sequence() (int64, time.Time) { return c.Number, c.Began }

// Call is the job that each Counted leads to.
type Call struct{ Step string }

// JobKind is "call".
func (Call) JobKind() string { return "call" }

func count(ctx context.Context, tx messaging.Tx, step string) error {
	event := Counted{Counter: string(rune('a' + rand.N(counters))), Step: step}
	err := tx.QueryRow(ctx, `INSERT INTO counters AS c VALUES ($1, 1, now())
		ON CONFLICT (name) DO UPDATE SET value = c.value + 1 RETURNING value, began`, event.Counter).Scan(&event.Number, &event.Began)
	if err != nil {
		return err
	}
	return messaging.Enqueue(ctx, tx, event)
}

func see(ctx context.Context, tx messaging.Tx, m messaging.Message[Counted]) error {
	if m.Attempt == 1 && rand.N(failEvery) == 0 {
		return errors.New("not yet")
	}
	const insert = "INSERT INTO seen (counter, number, step) VALUES ($1, $2, $3)"
	if _, err := tx.Exec(ctx, insert, m.Event.Counter, m.Event.Number, m.Event.Step); err != nil {
		return err
	}
	// With no key, so that a handler that ran twice would show as a job that finished twice.
	return jobs.Add(ctx, tx, Call{m.Event.Step})
}

func call(ctx context.Context, a jobs.Attempt[Call]) error {
	time.Sleep(callTime)
	if rand.N(failEvery) == 0 {
		return errors.New("not yet")
	}
	return a.Finish(ctx, func(tx messaging.Tx) error {
		_, err := tx.Exec(ctx, "INSERT INTO finished VALUES ($1)", a.Job.Step)
		return err
	})
}
