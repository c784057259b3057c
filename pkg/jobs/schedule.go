package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/jobs/internal/inspect"
	"example.com/orderflow/pkg/jobs/internal/schedule"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/loop"
)

const (
	// maxScheduleName leaves room in a job's key for the due time.
	maxScheduleName = 200
	runsBatch       = 500
)

// ScheduleOption changes a schedule.
type ScheduleOption func(*scheduled)

// EachMissed gives every due time its job, oldest first, however many that leaves waiting. Without it, only the latest gets
// one of the times that fall due while no replica is running, or while an earlier job has not ended.
func EachMissed() ScheduleOption { return func(s *scheduled) { s.eachMissed = true } }

// scheduled is a schedule as this replica declares it.
type scheduled struct {
	name       string
	spec       schedule.Spec
	job        func(due time.Time) Job
	eachMissed bool
	// This replica has watched the schedule without a break from watchedFrom to watchedUntil, by the database's clock.
	watchedFrom, watchedUntil time.Time
}

// Schedule adds one job for each due time of spec, however many replicas there are. A job starts only when the
// schedule's earlier jobs have ended or are parked. Call Schedule before Run.
//
// spec is five cron fields, a descriptor such as "@monthly", or an interval such as "@every 2s". It is in UTC, unless it
// begins with a zone as in "CRON_TZ=Europe/London 0 9 * * *", and job receives the due time in that zone. As in cron, a spec
// whose minute or hour begins with * follows the clock through its changes. For any other, a local time that happens twice is
// due once, and one that is skipped is due when the clocks change. If replicas disagree about a spec, all
// follow the one that started last.
func (r *Runner) Schedule(name, spec string, job func(due time.Time) Job, options ...ScheduleOption) error {
	parsed, err := schedule.Parse(spec)
	switch {
	case name == "" || len(name) > maxScheduleName || !text.Storable(name):
		err = fmt.Errorf("its name must be text of 1 to %d bytes", maxScheduleName)
	case r.schedules[name] != nil:
		err = errors.New("it is declared twice")
	case job == nil:
		err = errors.New("it has no function")
	case err != nil:
		err = fmt.Errorf("its spec %q is wrong: %w", spec, err)
	}
	if err != nil {
		return fmt.Errorf("jobs: schedule %q: %w", name, err)
	}
	r.bus.Wiring().Migrations[postgres.JobsHistory] = true
	r.schedules[name] = &scheduled{name: name, spec: parsed, job: job}
	for _, option := range options {
		option(r.schedules[name])
	}
	return nil
}

// watch adds the jobs that are due, and rests until the next is.
func (c *workerSet) watch(s *scheduled) loop.Job {
	return loop.Job{Name: "schedule " + s.name, Step: func(ctx context.Context) (more bool, err error) {
		untilDue, err := c.addDueRuns(ctx, s)
		if err != nil {
			return false, err
		}
		return loop.Sleep(ctx, min(untilDue, inspect.DeclareEvery)), nil
	}}
}

// addDueRuns moves the schedule's stored place on, in one transaction with the jobs that it adds.
func (c *workerSet) addDueRuns(ctx context.Context, s *scheduled) (untilDue time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var stored store.LockScheduleRow
	var place store.SaveScheduleParams
	var skipped int64
	err = c.connections.ownDB.Run(ctx, transaction.Options{}, func(tx *transaction.Handle) (err error) {
		queries := store.New(tx.Own())
		if stored, err = queries.LockSchedule(ctx, store.LockScheduleParams{Name: s.name, Spec: s.spec.String()}); err != nil {
			return err
		}
		var runs []time.Time
		runs, place = s.plan(stored)
		for _, due := range runs {
			if err := c.addRun(ctx, tx, s, due); err != nil {
				return fmt.Errorf("add the job for %s: %w", due.Format(time.RFC3339), err)
			}
		}
		if err := queries.SaveSchedule(ctx, place); err != nil || len(runs) == 0 {
			return err
		}
		if _, err := startNextRuns(ctx, queries); err != nil || s.eachMissed {
			return err
		}
		skipped, err = queries.SkipOlderRuns(ctx, s.name)
		return err
	})
	if err != nil {
		return 0, err
	}
	if place.AddedThrough.After(stored.AddedThrough) {
		c.rescheduled.Notify()
	}
	if skipped > 0 {
		c.db.Log.WarnContext(ctx, "a schedule skips runs, because an earlier one has not ended", "schedule", s.name, "runs", skipped)
	}
	s.watchedFrom, s.watchedUntil = s.watchingSince(stored.Now), stored.Now
	return place.NextDue.Sub(stored.Now), nil
}

// plan returns the times that need a job, and the place that the schedule has then reached.
func (s *scheduled) plan(stored store.LockScheduleRow) (runs []time.Time, place store.SaveScheduleParams) {
	place = store.SaveScheduleParams{Name: s.name, Spec: stored.Spec, DeclaredAt: stored.DeclaredAt, AddedThrough: stored.AddedThrough}
	inForce, err := schedule.Parse(stored.Spec)
	if err != nil { // a later release has written it
		inForce = s.spec
	}

	due := inForce.Next(stored.AddedThrough)
	if missedUntil := s.watchingSince(stored.Now); !s.eachMissed && !due.After(missedUntil) {
		due = inForce.Last(due, missedUntil)
	}
	for ; !due.After(stored.Now) && len(runs) < runsBatch; due = inForce.Next(due) {
		runs, place.AddedThrough = append(runs, due), due
	}
	place.NextDue = due

	hasJustStarted := s.watchedUntil.IsZero()
	isAbandoned := stored.Now.Sub(stored.DeclaredAt) > inspect.DeclaredFor
	switch {
	case stored.Spec == s.spec.String():
		place.DeclaredAt = stored.Now
	case hasJustStarted || isAbandoned:
		place.Spec, place.DeclaredAt = s.spec.String(), stored.Now
		if hasCaughtUp := due.After(stored.Now); hasCaughtUp && stored.Now.After(place.AddedThrough) {
			place.AddedThrough = stored.Now // the new spec has missed nothing
		}
		place.NextDue = s.spec.Next(place.AddedThrough)
	}
	return runs, place
}

// watchingSince takes a long break, such as an outage of the database, for downtime.
func (s *scheduled) watchingSince(now time.Time) time.Time {
	if now.Sub(s.watchedUntil) > inspect.DeclaredFor {
		return now
	}
	return s.watchedFrom
}

func (c *workerSet) addRun(ctx context.Context, tx *transaction.Handle, s *scheduled, due time.Time) error {
	made := make(chan Job, 1)
	if err := guard.Run(ctx, func(context.Context) error { made <- s.job(due); return nil }); err != nil {
		return err
	}
	job, id := <-made, lineage.OriginAt(due, c.bus.Wiring().Name, s.name, due.UTC().Format(time.RFC3339Nano)).Seed
	if job == nil {
		return errors.New("the schedule's function returned nil")
	}
	key := Key(s.name + "@" + due.UTC().Format(time.RFC3339Nano))
	if err := Add(ctx, c.bus.Wrap(tx), job, ID(id), key); err != nil {
		return err
	}
	return store.New(tx.Own()).JoinSchedule(ctx, store.JoinScheduleParams{Name: s.name, ID: id, Due: due})
}
