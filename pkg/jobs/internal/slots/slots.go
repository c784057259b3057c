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
	largeBytes = 16 << 20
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

// Slots bounds a kind's running jobs. One goroutine asks for room, claims jobs and starts them. Any may call TryGo.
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
	// wanted is set when the last Room may have left due jobs behind.
	wanted bool
	// caughtUp means that no claim is under way, and that the last left nothing behind. newlyDue is set if a job has
	// been added since the last began.
	caughtUp, newlyDue bool
}

// New returns empty slots. freed is called when a job ends whose slot another may be waiting for.
func New(total, perDestination int, unlimited string, freed func()) *Slots {
	reserve := max(min(total/4, total-perDestination), 0)
	return &Slots{total: total, perDestination: perDestination, reserve: reserve, unlimited: unlimited, freed: freed, halfFree: loop.NewSignal(), at: map[string]int{}}
}

// Room is what one claim may take.
type Room struct {
	// Jobs may be claimed whatever their destinations, except for those in Saturated.
	Jobs      int
	Saturated []string
	// Bytes is for the jobs that are not small.
	Bytes int
}

// Room says what may be claimed now. Call Claimed once those jobs have started.
func (s *Slots) Room() Room {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.caughtUp, s.newlyDue = false, false
	free := s.total - len(s.running)
	room := Room{Jobs: min(free, s.perDestination), Saturated: []string{}, Bytes: largeBytes - s.bytes}
	onlyReserveIsLeft := free <= s.reserve
	if len(s.at) > 0 {
		room.Jobs = min(room.Jobs, max(free-s.reserve, 1))
	}
	for destination, running := range s.at {
		if running >= s.perDestination || onlyReserveIsLeft {
			room.Saturated = append(room.Saturated, destination)
		} else {
			room.Jobs = min(room.Jobs, s.perDestination-running)
		}
	}
	s.wanted = room.Jobs == 0 || len(room.Saturated) > 0 || room.Bytes <= 0
	return room
}

// Claimed ends the claim that Room began, and says whether it found all that was due.
func (s *Slots) Claimed(foundAll bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.caughtUp = foundAll && !s.wanted && !s.newlyDue
}

// NoteDue says that a job is waiting to be claimed.
func (s *Slots) NoteDue() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.caughtUp, s.newlyDue = false, true
}

// Gather waits for half of the slots to be free, if less than a quarter are. It gives up after patience.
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

// Go calls run in a slot that Room has offered.
func (s *Slots) Go(job Job, run func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.start(job, run)
}

// TryGo is Go for a small job that no claim has found. It declines if that could overtake another, or pass a bound.
func (s *Slots) TryGo(job Job, run func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	hasRoom := s.total-len(s.running) > s.reserve && s.at[job.Destination] < s.perDestination
	if !s.caughtUp || !hasRoom || job.weight() > 0 {
		return false
	}
	s.start(job, run)
	return true
}

func (s *Slots) start(job Job, run func()) {
	s.jobs.Go(func() {
		run()
		if wanted := s.free(job); wanted {
			s.freed()
		}
	})
	s.running = append(s.running, job.ID)
	s.bytes += job.weight()
	if job.Destination != s.unlimited {
		s.at[job.Destination]++
	}
}

func (s *Slots) free(job Job) (wanted bool) {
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
	return s.wanted
}

// Wait returns once every job has.
func (s *Slots) Wait() { s.jobs.Wait() }

// Close makes TryGo decline until the next claim, and then waits.
func (s *Slots) Close() {
	s.NoteDue()
	s.Wait()
}
