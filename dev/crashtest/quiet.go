package crashtest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/loop"
)

const (
	lookEvery = 30 * time.Millisecond
	// A run that has ended right need only be quiet for a moment. Any other gets longer, for work that no table shows.
	shortQuiet, longQuiet = 100 * time.Millisecond, 1500 * time.Millisecond
)

// hurry brings forward what would otherwise be sat out: leases, waits for a retry, and timers of up to a minute. It counts
// the work that is then due. The library's tables that the service does not have are left out.
var hurry = map[string]string{
	"messaging_outbox": `UPDATE messaging_outbox SET next_attempt_at = least(next_attempt_at, now()) WHERE published_at IS NULL AND parked_at IS NULL`,
	"messaging_held":   `UPDATE messaging_held SET due_at = least(due_at, now()) WHERE due_at IS NOT NULL`,
	"messaging_jobs": `WITH probed AS (UPDATE messaging_job_pauses SET probe_at = now(), probed_at = now() - interval '1 minute', not_before = now()),
		woken AS (UPDATE messaging_job_lanes SET next_at = least(next_at, now()))
		UPDATE messaging_jobs SET due_at = least(due_at, now()), not_before = NULL
		WHERE ended_at IS NULL AND state <> 'parked' AND first_due_at <= created_at + interval '61 seconds'`,
}

// settle waits until nothing is on its way, and nothing has happened for that long.
func (w *World) settle(ctx context.Context, quiet time.Duration) error {
	for {
		waitingFor, err := w.findWork(ctx, quiet)
		switch {
		case waitingFor == "" && err == nil:
			return nil
		case !loop.Sleep(ctx, lookEvery):
			return fmt.Errorf("The flow never comes to rest: %s.", cmp.Or(waitingFor, fmt.Sprint(err))) //nolint:staticcheck,revive // it ends a story
		}
	}
}

// findWork looks in turn at each place where work can be. Work that moves behind it shows on the tape.
func (w *World) findWork(ctx context.Context, quiet time.Duration) (where string, err error) {
	for _, replica := range w.system.Replicas() {
		if slices.Contains(w.system.Names(), replica.Name) && !replica.Running() {
			return replica.Name + " keeps exiting", replica.Start(ctx)
		}
	}
	began := time.Now()
	if where := w.tape.busySince(began.Add(-max(quiet, lookEvery))); where != "" {
		return where, nil
	}
	if where, err = w.findInTables(ctx); where == "" && err == nil {
		where, err = w.findInQueues()
	}
	return cmp.Or(where, w.tape.busySince(began)), err
}

func (t *tape) busySince(since time.Time) (why string) {
	t.locked(func() {
		if len(t.open) > 0 {
			why = "an exchange is still open on " + slices.Min(slices.Collect(maps.Keys(t.open)))
		} else if t.moved.After(since) {
			why = "its services keep working, most recently at `" + t.latest + "`"
		}
	})
	return why
}

func (w *World) findInTables(ctx context.Context) (where string, err error) {
	for service, conn := range w.databases {
		for table, sql := range hurry {
			due, err := conn.Exec(ctx, sql)
			if err != nil && !postgres.HasCode(err, pgerrcode.UndefinedTable) {
				return "", err
			}
			if due.RowsAffected() > 0 {
				where = fmt.Sprintf("%s has work left in %s", service, table)
			}
		}
	}
	return where, nil
}

// findInQueues looks at those that have had a consumer, and at their retry queues.
func (w *World) findInQueues() (where string, err error) {
	channel, err := w.broker.Channel()
	if err != nil {
		return "", err
	}
	defer func() { _ = channel.Close() }()
	queues := w.tape.declaredQueues()
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(queues))) { // a retry queue comes before its work queue
		if work, _, _ := strings.Cut(name, ".retry."); !queues[work] {
			continue
		}
		queue, err := channel.QueueDeclarePassive(name, true, false, false, false, nil)
		if lostItsConsumer := queues[name] && queue.Consumers == 0; err != nil || queue.Messages > 0 || lostItsConsumer {
			return name + " is not consumed to its end", err
		}
	}
	return "", nil
}

func (t *tape) declaredQueues() (queues map[string]bool) {
	t.locked(func() { queues = maps.Clone(t.queues) })
	return queues
}

// takeDeadLetters adds them to the tape, each once however often it has come.
func (w *World) takeDeadLetters() error {
	if _, usesBroker := w.tape.declaredQueues()[broker.DeadLetterQueue]; !usesBroker {
		return nil
	}
	channel, err := w.broker.Channel()
	if err != nil {
		return err
	}
	defer func() { _ = channel.Close() }()
	for {
		letter, found, err := channel.Get(broker.DeadLetterQueue, true)
		if !found {
			return err
		}
		w.tape.noteKey("dead letters of "+cmp.Or(letter.Type, letter.RoutingKey), letter.MessageId)
	}
}

// purge empties the queues of what a failed run has left.
func (w *World) purge() {
	if channel, err := w.broker.Channel(); err == nil {
		for name := range w.tape.declaredQueues() {
			_, _ = channel.QueuePurge(name, false)
		}
		_ = channel.Close()
	}
}

// awaitEnding does not believe a difference until the world has been quiet for longer.
func (w *World) awaitEnding(ctx context.Context, clean ending) (e ending, err error) {
	for _, quiet := range []time.Duration{shortQuiet, longQuiet} {
		if err := cmp.Or(w.settle(ctx, quiet), w.takeDeadLetters()); err != nil {
			return nil, err
		}
		if e, err = w.readEnding(ctx); err != nil || clean != nil && e.differenceFrom(clean) == "" {
			break
		}
	}
	return e, err
}
