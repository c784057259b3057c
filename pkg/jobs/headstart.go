package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/jobs/internal/slots"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
)

// An idle worker puts its claim at the end of the transaction that adds a job, so the job starts as soon as that commits.
// That halves its wait. It is the ordinary claim, narrowed to that job, and only a row that it returns is run.

// dueJob is the notice of a job that may be due now. Its transaction may since have rolled it back or cancelled it.
type dueJob struct {
	id                uuid.UUID
	kind, destination string
}

// newTimer is the notice of a job that is due soon.
type newTimer struct{}

func (dueJob) IsNotice()   {}
func (newTimer) IsNotice() {}

// workerFor is nil unless Run is carrying out jobs of that kind.
func (r *Runner) workerFor(job dueJob) *worker {
	if c := r.crew.Load(); c != nil {
		return c.workers[job.kind]
	}
	return nil
}

// added hears of each job that commits in this process and is due now or soon.
func (r *Runner) added(notice transaction.Notice) {
	switch notice := notice.(type) {
	case newTimer:
		r.rescheduled.Notify()
	case dueJob:
		if w := r.workerFor(notice); w != nil {
			w.noteDue(notice)
		} else {
			r.kinds[notice.kind].wake.Notify() // for RunDue; it does nothing for a kind that is not handled here
		}
	}
}

func (w *worker) noteDue(job dueJob) {
	w.slots.NoteDue() // so that no later job gets a head start on it
	// A claim for a destination that is down would only read past all of its jobs. The clock finds this one later.
	if !w.pauses.holdsAll(job.destination) {
		w.wake.Notify()
	}
}

// claimAtCommit declines unless the worker has a free slot, no backlog, and no limit to count the job against.
func (r *Runner) claimAtCommit(notices []transaction.Notice, batch *pgx.Batch) (ended func(committed bool)) {
	job, isSole := transaction.Sole[dueJob](notices)
	w := r.workerFor(job)
	if !isSole || w == nil || w.needsGate() || w.pauses.isTroubled(job.destination) || w.running.Err() != nil {
		return nil
	}
	outcome, began := make(chan []store.ClaimRow, 1), time.Now()
	if !w.slots.TryGo(slots.Job{ID: job.id, Destination: job.destination}, func() { w.runClaimed(outcome, began) }) {
		return nil
	}

	var claimed []store.ClaimRow
	batch.Queue(postgres.PlanByIndex)
	params := w.claimOf(slots.Room{Jobs: 1, Saturated: []string{}})
	params.Wanted = []uuid.UUID{job.id}
	_, _ = store.New(postgres.Queuing{Batch: batch}).Claim(context.Background(), params)
	postgres.ReadLast(batch, &claimed)
	return func(committed bool) {
		if !committed {
			claimed = nil
		}
		outcome <- claimed
		if len(claimed) == 0 { // it may be large, or have committed by another way
			w.noteDue(job)
		}
		if slices.Contains(notices, transaction.Notice(newTimer{})) {
			r.rescheduled.Notify()
		}
	}
}

// runClaimed is the work of a slot that waits for a commit.
func (w *worker) runClaimed(outcome <-chan []store.ClaimRow, began time.Time) {
	waiting, stop := loop.Linger(w.running, w.grace)
	defer stop()
	select {
	case <-waiting.Done():
	case claimed := <-outcome:
		for _, job := range claimed {
			if l := (&lease{job: job, worker: w, claimed: began, started: func() {}}); w.leases.freshen(waiting, l) {
				w.run(w.running, l)
			}
		}
	}
}
