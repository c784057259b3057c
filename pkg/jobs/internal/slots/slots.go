// Package slots bounds the jobs of one kind that a process is running: in all, for each destination, and by their size.
package slots

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/pkg/loop"
)

const (
	// SmallBytes is the size of arguments that need no room but their slot.
	SmallBytes = 64 << 10
	// largeBytes bounds the larger arguments that are in memory, give or take one job.
	largeBytes = 8 << 20
)

// Job is what takes a slot.
type Job struct {
	ID          uuid.UUID
	Destination string
	Bytes       int
}

func (j Job) weight() int {
	if j.Bytes <= SmallBytes {
		return 0
	}
	return j.Bytes
}

// Slots bounds a kind's running jobs.
type Slots struct {
	total, perDestination int
	// reserve is how many slots are kept for destinations that have no job running. Without it, a few destinations
	// that hang would take them all.
	reserve int
	// unlimited is the destination that stands for "none was named".
	unlimited string
	freed     func()
	halfFree  loop.Signal

	jobs    sync.WaitGroup
	mu      sync.Mutex
	running []uuid.UUID
	at      map[string]int
	bytes   int
	// wanted is set while due jobs may be waiting for a slot.
	wanted bool
	// caughtUp means that no claim is under way, and that the last left nothing behind. newlyDue is set if a job has
	// been added since the last began.
	caughtUp, newlyDue bool
	freedSinceRoom     bool
}

// New returns empty slots. freed is called when a job ends whose slot another may be waiting for.
func New(total, perDestination int, unlimited string, freed func()) *Slots {
	reserve := max(min(total/4, total-perDestination), 0)
	return &Slots{total: total, perDestination: perDestination, reserve: reserve, unlimited: unlimited, freed: freed, halfFree: loop.NewSignal(), at: map[string]int{}}
}

// Room is what one claim may take.
type Room struct {
	// Free counts the slots, and AnyDestination is how many of those any one destination is sure to get.
	Free, AnyDestination int
	// Saturated has the destinations that would get none.
	Saturated []string
}

// Room says what may be claimed now. Call Claimed once those jobs have started.
func (s *Slots) Room() Room {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.caughtUp, s.newlyDue, s.wanted = false, false, false
	free := s.total - len(s.running)
	room := Room{Free: free, AnyDestination: min(s.perDestination, max(free-s.reserve, 0)), Saturated: []string{}}
	for destination, running := range s.at {
		room.AnyDestination = min(room.AnyDestination, s.perDestination-running)
		if !s.fits(Job{Destination: destination}) {
			room.Saturated = append(room.Saturated, destination)
		}
	}
	s.freedSinceRoom = false
	return room
}

func (s *Slots) fits(job Job) bool {
	free, running := s.total-len(s.running), s.at[job.Destination]
	hasItsShare := running >= s.perDestination || running > 0 && free <= s.reserve
	return free > 0 && !hasItsShare && (job.weight() == 0 || s.bytes < largeBytes)
}

// Claimed ends the claim that Room began, and says whether jobs may still be waiting for a slot.
func (s *Slots) Claimed(leftSome bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wanted, s.caughtUp = leftSome, !leftSome && !s.newlyDue; leftSome && s.freedSinceRoom {
		s.freed()
	}
}

// NoteDue says that a job is waiting to be claimed.
func (s *Slots) NoteDue() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.caughtUp, s.newlyDue = false, true
}

// Gather waits for half of the slots to be free, if less than a quarter are. It gives up after patience.
// Claiming for several at once makes jobs 15% faster.
func (s *Slots) Gather(ctx context.Context, patience time.Duration) {
	s.mu.Lock()
	crowded := s.total-len(s.running) < s.total/4
	s.halfFree.Take()
	s.mu.Unlock()
	if !crowded {
		return
	}
	select {
	case <-s.halfFree:
	case <-time.After(patience):
	case <-ctx.Done():
	}
}

// Running lists the jobs in the slots.
func (s *Slots) Running() []uuid.UUID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]uuid.UUID{}, s.running...)
}

// Take reports whether the job has got a slot. It must then be passed to Go or to Free.
func (s *Slots) Take(job Job) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.take(job)
}

// TryGo is Take and Go for a small job that no claim has found. It declines if that could overtake another.
func (s *Slots) TryGo(job Job, run func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.caughtUp || job.weight() > 0 || !s.take(job) {
		return false
	}
	s.Go(job, run)
	return true
}

func (s *Slots) take(job Job) bool {
	if !s.fits(job) {
		return false
	}
	s.running = append(s.running, job.ID)
	s.bytes += job.weight()
	if job.Destination != s.unlimited {
		s.at[job.Destination]++
	}
	return true
}

// Go calls run, and then frees the job's slot.
func (s *Slots) Go(job Job, run func()) {
	s.jobs.Go(func() {
		run()
		s.Free(job)
	})
}

// Free gives a slot back.
func (s *Slots) Free(job Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.running, job.ID)
	s.running = slices.Delete(s.running, i, i+1)
	s.bytes -= job.weight()
	if s.at[job.Destination]--; s.at[job.Destination] <= 0 {
		delete(s.at, job.Destination)
	}
	if len(s.running) <= s.total/2 {
		s.halfFree.Notify()
	}
	if s.freedSinceRoom = true; s.wanted {
		s.freed()
	}
}

// Wait returns once every job has.
func (s *Slots) Wait() { s.jobs.Wait() }

// Close makes TryGo decline until the next claim, and then waits.
func (s *Slots) Close() {
	s.NoteDue()
	s.Wait()
}
