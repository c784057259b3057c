package jobs

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/jobs/internal/slots"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
)

// An idle worker puts its claim at the end of the transaction that adds a job, so the job starts as soon as that commits.
// That halves its wait. It is the ordinary claim, and only a row that it returns is run.

// Added has the commit wake the runner in this process. Other replicas find the job by polling.
func (p part) Added(tx *wiring.Tx, job wiring.Job) {
	added, hasHeadStart := time.Now(), false
	if job.Kind == "" {
		tx.OnCommit(p.rescheduled.Notify)
		return
	}
	c := p.workerSet.Load()
	if c == nil || c.workers[job.Kind] == nil {
		tx.OnCommit(p.kinds[job.Kind].wake.Notify) // for RunDue; it does nothing for a kind that is not handled here
		return
	}
	w := c.workers[job.Kind]
	tx.ClaimAtCommit(func(batch *pgx.Batch) func(bool) { return w.claimAtCommit(job, batch, &hasHeadStart) })
	tx.OnCommit(func() {
		if !hasHeadStart {
			w.slots.NoteDue() // so that no later job gets a head start on it
			w.lanes.JobDueAt(added)
			w.wake.Notify()
		}
	})
}

// claimAtCommit declines unless the worker has a free slot, no backlog, and no limit to count the job against.
func (w *worker) claimAtCommit(job wiring.Job, batch *pgx.Batch, succeeded *bool) (ended func(committed bool)) {
	if w.lanes.Any() || w.running.Err() != nil {
		return nil
	}
	outcome, began := make(chan []store.ClaimRow, 1), time.Now()
	if !w.slots.TryGo(slots.Job{ID: job.ID, Destination: job.Destination, Bytes: job.Bytes}, func() { w.runClaimed(outcome, began) }) {
		return nil
	}
	var claimed []store.ClaimRow
	batch.Queue(postgres.PlanByIndex)
	_, _ = store.New(postgres.Queuing{Batch: batch}).Claim(context.Background(), store.ClaimParams{Ids: []uuid.UUID{job.ID}, Lease: leaseTime})
	postgres.ReadLast(batch, &claimed)
	return func(committed bool) {
		if !committed {
			claimed = nil
		}
		*succeeded = len(claimed) > 0
		outcome <- claimed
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
