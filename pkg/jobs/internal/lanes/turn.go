package lanes

import (
	"cmp"
	"math"
	"slices"
	"time"

	"example.com/orderflow/pkg/jobs/internal/slots"
	"example.com/orderflow/pkg/jobs/internal/store"
)

const (
	// marginShare lengthens a rate's period by a twenty-fifth, because calls do not all take as long to arrive.
	marginShare = 25
	// Whatever opens a lane also wakes it. These are for when that is lost with its process.
	recheckFull   = time.Second
	recheckPaused = time.Minute
)

// Limits apply to each destination. Zero means no limit.
type Limits struct {
	// Group names the kinds that share them.
	Group  string
	AtOnce int
	// Starts may be made in any Period.
	Starts int
	Period time.Duration
	// TimeLimit is when a job has its last try, though its destination is still down.
	TimeLimit time.Duration
}

// Any reports whether starts must be counted.
func (l Limits) Any() bool { return l.AtOnce > 0 || l.Starts > 0 }

func (l Limits) countFor() time.Duration { return l.Period + l.Period/marginShare }

// lane has a row for each job that it offers. All say the same of the lane itself.
type lane []store.DueLanesRow

// decide starts the arrivals that have a clear way, and then gives each lane its turn.
func (r *round) decide() {
	for _, job := range r.arrivals {
		if job.IsClear && !r.take(slots.Job{ID: job.ID, Destination: job.Destination}) {
			r.JobDueAt(r.began.Add(-job.Age))
			r.More = true
		}
	}
	if len(r.arrivals) == sortBatch {
		r.JobDueAt(r.began.Add(-r.arrivals[sortBatch-1].Age))
		r.More = true
	}

	lanes := 0
	for rows := r.lanes; len(rows) > 0; lanes++ {
		size := 1
		for size < len(rows) && rows[size].Destination == rows[0].Destination {
			size++
		}
		r.giveTurn(rows[:size])
		rows = rows[size:]
	}
	if sawNotAll := lanes == r.room.Free; sawNotAll && lanes > 0 {
		r.LaneDueAt(r.began.Add(-r.lanes[len(r.lanes)-1].Age))
	}
	r.LeftSome = r.LeftSome || lanes == r.room.Free
	r.More = r.More || r.LeftSome && r.turns.Destinations != nil
	r.LeftSome = r.LeftSome || r.More || len(r.room.Saturated) > 0
}

func (r *round) take(job slots.Job) bool {
	hasSlot := r.Slots.Take(job)
	if hasSlot {
		r.chosen = append(r.chosen, job)
	}
	return hasSlot
}

func (r *round) giveTurn(l lane) {
	offered, wait := l.offer(r.TimeLimit)
	allowed, _ := r.allow(l[0], 0)
	taken := 0
	for _, job := range offered[:min(len(offered), allowed)] {
		if !r.take(slots.Job{ID: job.ID, Destination: job.Destination, Bytes: int(job.Bytes)}) {
			continue // a smaller one may fit
		}
		if taken++; job.Role == probe {
			r.probes = append(r.probes, job.Destination)
		}
		r.started = append(r.started, job.CountedAs)
	}
	if foundNoSlot := taken == 0 && allowed > 0 && len(offered) > 0; foundNoSlot {
		r.LaneDueAt(r.began.Add(-l[0].Age)) // it keeps its place
		r.LeftSome = true
		return
	}
	_, untilAllowed := r.allow(l[0], taken)
	wait = max(wait, untilAllowed)
	r.turns.Destinations, r.turns.Waits = append(r.turns.Destinations, l[0].Destination), append(r.turns.Waits, wait)
	if wait == 0 {
		r.LeftSome = true
	} else {
		r.NextTurn = min(cmp.Or(r.NextTurn, wait), wait)
	}
}

// allow says how many more jobs the limits let a lane start after those taken, or else how long it must wait.
func (l Limits) allow(used store.DueLanesRow, taken int) (jobs int, wait time.Duration) {
	left := func(limit int, used int32) int { return max(cmp.Or(limit, math.MaxInt)-int(used)-taken, 0) }
	starts, places := left(l.Starts, used.Started), left(l.AtOnce, used.Running)
	switch {
	case starts == 0 && used.Started > 0:
		return 0, max(min(used.StartFreesIn, l.countFor()), time.Millisecond)
	case starts == 0:
		return 0, l.countFor()
	case places == 0:
		return 0, recheckFull
	}
	return min(starts, places), 0
}

// The roles in which a lane offers a job. A row with none is a lane that has no job to offer.
const (
	queued = "queued"
	probe  = "probe"
)

// offer returns the jobs that may start as far as pauses go, in order, and how long the lane then waits.
func (l lane) offer(timeLimit time.Duration) (jobs lane, wait time.Duration) {
	switch state := l[0]; {
	case state.IsHeld:
		return nil, recheckPaused
	case state.Role == "": // it is empty, or others have locked its jobs
		return nil, recheckFull
	case !state.IsDown:
		return l, 0
	}

	wait = min(l[0].ProbeIn, recheckPaused)
	for _, job := range l {
		switch timeLeft := timeLimit - job.JobAge; {
		case job.Role == probe:
		case timeLeft <= 0, job.Role == queued && !job.HoldsAll:
			jobs = append(jobs, job)
		default:
			wait = min(wait, timeLeft)
		}
	}
	at := slices.IndexFunc(l, func(job store.DueLanesRow) bool { return job.Role == probe })
	switch {
	case at >= 0 && l[0].ProbeIn <= 0:
		return l[at : at+1], 0
	case jobs != nil:
		return jobs, 0
	}
	return nil, max(wait, time.Millisecond)
}
