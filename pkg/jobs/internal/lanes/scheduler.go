// Package lanes decides which of a kind's due jobs start, across all replicas.
//
// A job that falls due starts at once if nothing is in its way. Otherwise it joins the lane of its kind and destination. A
// lane is a row that says when it may next start a job, so a rate, a full AtOnce, an outage and an operator's pause all come
// to the same thing. Lanes whose time has come take turns, and the others cost nothing, however many there are.
//
// scheduler.go is the transaction, and turn.go the rules.
package lanes

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/jobs/internal/slots"
	"example.com/orderflow/pkg/jobs/internal/store"
)

const (
	// sortBatch is small enough that a flood of jobs holds no claim up for long.
	sortBatch = 500
	// transit allows for a statement's way to the server, and for commits that come out of order.
	transit = 25 * time.Millisecond
	// Forever is further back than any job.
	Forever = 200 * 365 * 24 * time.Hour
)

// Scheduler claims one kind's jobs. One goroutine calls Claim.
type Scheduler struct {
	Kind string
	Limits
	Lease time.Duration
	Slots *slots.Slots

	mu sync.Mutex
	// No job or lane that fell due before these times is left, as far as is known. Scans start there, so they pass none of the
	// dead rows that an old snapshot keeps.
	jobsFrom, lanesFrom time.Time
	// freed has the destinations at which an attempt has ended.
	freed []string
}

// JobDueAt says that a job fell due at that time.
func (s *Scheduler) JobDueAt(t time.Time) { s.lower(&s.jobsFrom, t) }

// LaneDueAt says that a lane's turn came at that time.
func (s *Scheduler) LaneDueAt(t time.Time) { s.lower(&s.lanesFrom, t) }

func (s *Scheduler) lower(bound *time.Time, t time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.Before(*bound) {
		*bound = t
	}
}

// Freed says that an attempt no longer counts against AtOnce at the destination.
func (s *Scheduler) Freed(destination string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.freed, destination) {
		s.freed = append(s.freed, destination)
	}
}

// Claim is what one transaction has done. Each of its jobs has taken a slot.
type Claim struct {
	Jobs []store.ClaimRow
	// More says that another claim may get further at once, and LeftSome that jobs may be waiting for a slot.
	More, LeftSome bool
	// NextTurn is how long it is until the first of the lanes that it has put off, or zero.
	NextTurn time.Duration

	id uuid.UUID
}

// round is a claim that is being made.
type round struct {
	Claim
	*Scheduler
	room     slots.Room
	began    time.Time
	arrivals []store.SortRow
	lanes    []store.DueLanesRow

	chosen  []slots.Job
	turns   store.EndTurnsParams
	probes  []string
	started []string
}

// Claim takes two round trips: it sorts and reads, and then writes what turn.go has decided.
func (s *Scheduler) Claim(ctx context.Context, pool *pgxpool.Pool) (_ Claim, err error) {
	conn, err := postgres.Acquire(ctx, pool)
	if err != nil {
		return Claim{}, err
	}
	defer conn.Release() // which closes one that is still in its transaction

	r := &round{Scheduler: s, Claim: Claim{id: uuid.New()}, room: s.Slots.Room(), began: time.Now()}
	if err = conn.SendBatch(ctx, r.reading(ctx)).Close(); err == nil {
		r.decide()
		err = conn.SendBatch(ctx, r.writing(ctx)).Close()
	}
	if err == nil {
		return r.Claim, nil
	}
	for _, job := range r.chosen {
		s.Slots.Free(job)
	}
	s.JobDueAt(time.Time{})
	s.LaneDueAt(time.Time{})
	return Claim{}, err
}

func (r *round) reading(ctx context.Context) *pgx.Batch {
	r.mu.Lock()
	lookBack := func(from time.Time) time.Duration { return min(r.began.Sub(from), Forever) + transit }
	jobsBack, lanesBack, freed := lookBack(r.jobsFrom), lookBack(r.lanesFrom), r.freed
	if r.jobsFrom, r.freed = r.began, nil; r.room.Free > 0 && len(r.room.Saturated) == 0 {
		r.lanesFrom = r.began
	}
	r.mu.Unlock()

	batch := &pgx.Batch{}
	queries := store.New(postgres.Queuing{Batch: batch})
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	batch.Queue(postgres.PlanByIndex)
	_ = queries.LockLanes(ctx, r.Group)
	if freed != nil {
		_ = queries.WakeLanes(ctx, freed)
	}
	sort := store.SortParams{Kind: r.Kind, LookBack: jobsBack, MaxRows: sortBatch, SmallBytes: slots.SmallBytes}
	if !r.Any() {
		sort.Room, sort.NamedRoom = int32(min(r.room.Free, sortBatch-1)), int32(min(r.room.AnyDestination, sortBatch-1))
	}
	_, _ = queries.Sort(ctx, sort)
	postgres.ReadLast(batch, &r.arrivals)
	_, _ = queries.DueLanes(ctx, store.DueLanesParams{
		Kind: r.Kind, LimitGroup: r.Group, LookBack: lanesBack, Saturated: r.room.Saturated, Room: int32(r.room.Free),
		CountsRunning: r.AtOnce > 0, CountsStarts: r.Starts > 0,
	})
	postgres.ReadLast(batch, &r.lanes)
	return batch
}

func (r *round) writing(ctx context.Context) *pgx.Batch {
	batch := &pgx.Batch{}
	queries := store.New(postgres.Queuing{Batch: batch})
	if r.chosen != nil {
		claim := store.ClaimParams{Chosen: true, Lease: r.Lease}
		for _, job := range r.chosen {
			claim.Ids = append(claim.Ids, job.ID)
		}
		_, _ = queries.Claim(ctx, claim)
		postgres.ReadLast(batch, &r.Jobs)
	}
	if r.turns.Kind = r.Kind; r.turns.Destinations != nil {
		_ = queries.EndTurns(ctx, r.turns)
	}
	if r.probes != nil {
		_ = queries.NoteProbes(ctx, r.probes)
	}
	if r.started != nil && r.Starts > 0 { // until they are confirmed, these jobs may start at any time within their lease
		_ = queries.ReserveStarts(ctx, store.ReserveStartsParams{Claim: r.id, LimitGroup: r.Group, Destinations: r.started, CountFor: r.Lease + r.Period})
	}
	batch.Queue("COMMIT")
	return batch
}

// Confirm notes that the claim's jobs have all started, so that they count against the rate for one period from now.
func (s *Scheduler) Confirm(ctx context.Context, queries *store.Queries, claim Claim) error {
	return queries.ConfirmStarts(ctx, store.ConfirmStartsParams{Claim: claim.id, CountFor: s.countFor()})
}
