package jobs

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/postgres"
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

const dueTopic = "jobs: due"

func (j dueJob) topic() string {
	return strings.Join([]string{dueTopic, j.id.String(), j.kind, j.destination}, "\x00")
}

func dueJobOf(topic string) (job dueJob, ok bool) {
	parts := strings.Split(topic, "\x00")
	if parts[0] != dueTopic {
		return job, false
	}
	return dueJob{id: uuid.MustParse(parts[1]), kind: parts[2], destination: parts[3]}, true
}

// workerFor is nil unless Run is carrying out jobs of that kind.
func (r *Runner) workerFor(job dueJob) *worker {
	if c := r.crew.Load(); c != nil {
		return c.workers[job.kind]
	}
	return nil
}

// added hears of each job that commits in this process and is due now or soon.
func (r *Runner) added(topic string) {
	if topic == timerTopic {
		r.rescheduled.Notify()
	}
	job, isDue := dueJobOf(topic)
	if w := r.workerFor(job); w != nil {
		w.noteDue(job)
	} else if isDue {
		r.kinds[job.kind].wake.Notify() // for RunDue; it does nothing for a kind that is not handled here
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
func (r *Runner) claimAtCommit(topic string, batch *pgx.Batch) (ended func(committed bool)) {
	job, _ := dueJobOf(topic)
	w := r.workerFor(job)
	if w == nil || w.needsGate() || w.pauses.isTroubled(job.destination) || w.running.Err() != nil {
		return nil
	}
	outcome, began := make(chan []store.ClaimRow, 1), time.Now()
	if !w.slots.TryGo(slots.Job{ID: job.id, Destination: job.destination}, func() { w.runClaimed(outcome, began) }) {
		return nil
	}

	var claimed []store.ClaimRow
	queuing := postgres.Queuing{Batch: batch}
	batch.Queue(postgres.PlanByIndex)
	params := w.claimOf(slots.Room{Jobs: 1, Saturated: []string{}})
	params.Wanted = []uuid.UUID{job.id}
	_, _ = store.New(queuing).Claim(context.Background(), params)
	queuing.Last().Query(func(rows pgx.Rows) (err error) {
		claimed, err = pgx.CollectRows(rows, pgx.RowToStructByPos[store.ClaimRow])
		return err
	})
	return func(committed bool) {
		if !committed {
			claimed = nil
		}
		outcome <- claimed
		if len(claimed) == 0 { // it may be large, or have committed by another way
			w.noteDue(job)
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
