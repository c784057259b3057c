// Package gate holds the claims of one kind of job to its limits and to operators' pauses, across all replicas.
//
// A destination is closed while it has no room. Its due jobs are then queued, which takes them out of the index that
// claims read, so that they hold up no other destination. They are put back, oldest first, as room is made.
package gate

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/jobs/internal/store"
)

const (
	queueBatch = 2000
	// marginShare lengthens a rate's period by a twenty-fifth, because calls do not all take as long to arrive.
	marginShare = 25
)

// Limits apply to each destination. Zero means no limit.
type Limits struct {
	AtOnce int
	// Starts may be made in any Period.
	Starts int
	Period time.Duration
}

// Any reports whether there is a limit.
func (l Limits) Any() bool { return l.AtOnce > 0 || l.Starts > 0 }

// Claim is the jobs that were let through.
type Claim struct {
	Jobs []store.ClaimRow
	// More says that another claim may get further at once.
	More bool
	// NextStart is how long it is until a closed destination's rate gives it room, or zero.
	NextStart time.Duration

	id uuid.UUID
}

// Claim takes the due jobs that the limits allow. For a kind with a rate, call [Limits.Confirm] once they have started.
func (l Limits) Claim(ctx context.Context, db *transaction.DB, params store.ClaimParams) (claim Claim, err error) {
	err = db.Run(ctx, transaction.Options{}, func(loan *transaction.Loan) (err error) {
		tx := transaction.Eager{Loan: loan}
		if _, err := tx.Exec(ctx, postgres.PlanByIndex); err != nil {
			return err
		}
		claim, err = l.claim(ctx, store.New(tx), params)
		return err
	})
	if err != nil {
		return Claim{}, err
	}
	return claim, nil
}

func (l Limits) claim(ctx context.Context, queries *store.Queries, params store.ClaimParams) (claim Claim, err error) {
	if err := queries.LockKind(ctx, params.Kind); err != nil {
		return claim, err
	}
	usage, err := queries.Usage(ctx, store.UsageParams{Kind: params.Kind, Lease: params.Lease})
	if err != nil {
		return claim, err
	}
	rooms := l.rooms(usage)
	claim = Claim{id: uuid.New(), NextStart: rooms.nextStart}

	// The claim would have to read past whatever is not queued yet.
	if claim.More, err = queue(ctx, queries, params.Kind, rooms); err != nil || claim.More || rooms.allClosed {
		return claim, err
	}
	if claim.Jobs, err = take(ctx, queries, params, rooms); err != nil || len(claim.Jobs) == 0 {
		return claim, err
	}
	claim.More = true

	var destinations []string
	for _, job := range claim.Jobs {
		destinations = append(destinations, job.Destination)
	}
	// A destination whose jobs end quickly is closed only now. Were they not queued, they would lead every claim.
	if closedAny := rooms.use(destinations); closedAny {
		if _, err := queue(ctx, queries, params.Kind, rooms); err != nil {
			return claim, err
		}
	}
	if l.Starts == 0 {
		return claim, nil
	}
	// Until they are confirmed, these jobs may start at any time within their lease.
	return claim, queries.ReserveStarts(ctx, store.ReserveStartsParams{
		Claim: claim.id, Kind: params.Kind, Destinations: destinations, CountFor: params.Lease + l.Period,
	})
}

func queue(ctx context.Context, queries *store.Queries, kind string, rooms rooms) (more bool, err error) {
	closed := rooms.closed()
	if len(closed) == 0 {
		return false, nil
	}
	queued, err := queries.Queue(ctx, store.QueueParams{Kind: kind, Closed: closed, AllClosed: rooms.allClosed, MaxRows: queueBatch})
	return queued == queueBatch, err
}

func take(ctx context.Context, queries *store.Queries, params store.ClaimParams, rooms rooms) ([]store.ClaimRow, error) {
	params.Saturated = append(rooms.closed(), params.Saturated...)
	params.Room = int32(min(rooms.unused, int(params.MaxRows)))
	for destination, room := range rooms.left {
		params.InUse, params.Rooms = append(params.InUse, destination), append(params.Rooms, int32(min(room, int(params.MaxRows))))
	}
	err := queries.Unqueue(ctx, store.UnqueueParams{
		Kind: params.Kind, Closed: params.Saturated, InUse: params.InUse, Rooms: params.Rooms, Room: params.Room, MaxRows: params.MaxRows,
	})
	if err != nil {
		return nil, err
	}
	return queries.Claim(ctx, params)
}

// Confirm notes that the claim's jobs have all started, so that they count against the rate for one period from now.
func (l Limits) Confirm(ctx context.Context, queries *store.Queries, claim Claim) error {
	return queries.ConfirmStarts(ctx, store.ConfirmStartsParams{Claim: claim.id, CountFor: l.Period + l.Period/marginShare})
}

// rooms says how many more jobs each destination may start.
type rooms struct {
	// left has the destinations that are in use. Any other has unused.
	left   map[string]int
	unused int
	// allClosed means that an operator has paused the whole kind.
	allClosed bool
	nextStart time.Duration
}

func (l Limits) rooms(usage []store.UsageRow) rooms {
	r := rooms{left: map[string]int{}, unused: min(roomIn(l.AtOnce, 0), roomIn(l.Starts, 0))}
	var waits []time.Duration
	for _, used := range usage {
		starts := roomIn(l.Starts, used.Started)
		r.left[used.Destination] = min(roomIn(l.AtOnce, used.Running), starts)
		switch {
		case used.Held:
			r.left[used.Destination] = 0
			r.allClosed = r.allClosed || used.Destination == ""
		case starts == 0:
			waits = append(waits, max(time.Duration(used.SecondsToNextStart*float64(time.Second)), time.Millisecond))
		}
	}
	if len(waits) > 0 {
		r.nextStart = slices.Min(waits)
	}
	return r
}

func roomIn(limit int, used int32) int {
	if limit == 0 {
		return math.MaxInt32
	}
	return max(limit-int(used), 0)
}

// use takes one place for each entry, and reports whether that has closed any destination.
func (r rooms) use(destinations []string) (closedAny bool) {
	for _, destination := range destinations {
		if _, inUse := r.left[destination]; !inUse {
			r.left[destination] = r.unused
		}
		r.left[destination]--
		closedAny = closedAny || r.left[destination] == 0
	}
	return closedAny
}

func (r rooms) closed() []string {
	closed := []string{}
	for destination, room := range r.left {
		if room == 0 {
			closed = append(closed, destination)
		}
	}
	return closed
}
