// Package slots counts the jobs of one kind that a process is running, in all and for each destination.
package slots

import (
	"slices"
	"sync"

	"github.com/google/uuid"
)

// Slots bounds a kind's running jobs. One goroutine asks for room and starts jobs.
type Slots struct {
	total, perDestination int
	// unlimited is the destination that stands for "none was named".
	unlimited string
	freed     func()

	jobs    sync.WaitGroup
	mu      sync.Mutex
	running []uuid.UUID
	at      map[string]int
	// wanted is set when the last Room may have left due jobs behind.
	wanted bool
}

// New returns empty slots. freed is called when a job ends whose slot another may be waiting for.
func New(total, perDestination int, unlimited string, freed func()) *Slots {
	return &Slots{total: total, perDestination: perDestination, unlimited: unlimited, freed: freed, at: map[string]int{}}
}

// Room says how many jobs may be claimed at once, whatever their destinations, and which destinations are full.
func (s *Slots) Room() (room int, saturated []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	room, saturated = min(s.total-len(s.running), s.perDestination), []string{}
	for destination, running := range s.at {
		if running >= s.perDestination {
			saturated = append(saturated, destination)
		} else {
			room = min(room, s.perDestination-running)
		}
	}
	s.wanted = room == 0 || len(saturated) > 0
	return room, saturated
}

// Crowded reports that less than a quarter of the slots are free.
func (s *Slots) Crowded() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total-len(s.running) < s.total/4
}

// Running lists the jobs in the slots.
func (s *Slots) Running() []uuid.UUID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]uuid.UUID{}, s.running...)
}

// Go runs a job in a slot.
func (s *Slots) Go(id uuid.UUID, destination string, job func()) {
	s.take(id, destination)
	s.jobs.Go(func() {
		job()
		if wanted := s.free(id, destination); wanted {
			s.freed()
		}
	})
}

func (s *Slots) take(id uuid.UUID, destination string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = append(s.running, id)
	if destination != s.unlimited {
		s.at[destination]++
	}
}

func (s *Slots) free(id uuid.UUID, destination string) (wanted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.running, id)
	s.running = slices.Delete(s.running, i, i+1)
	if s.at[destination]--; s.at[destination] <= 0 {
		delete(s.at, destination)
	}
	return s.wanted
}

// Wait returns once every job has.
func (s *Slots) Wait() { s.jobs.Wait() }
