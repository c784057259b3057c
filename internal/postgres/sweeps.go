package postgres

import "time"

const (
	// cheapSweep is about what a round trip takes on a busy machine.
	cheapSweep = 10 * time.Millisecond
	// sweepShare keeps sweeps to a twentieth of the time.
	sweepShare = 20
	// longestRestFromSweeps keeps one stall from hiding late commits for long.
	longestRestFromSweeps = 30 * time.Second
)

// Sweeps says when to read a queue's index from its head. That finds every late commit, and usually costs nothing. But while
// someone holds an old snapshot, such a sweep walks over every row that has left the queue since. Most reads then start from
// where the last one ended. The zero value is due.
type Sweeps struct{ next time.Time }

// IsDue reports whether to read from the head.
func (s *Sweeps) IsDue() bool { return !time.Now().Before(s.next) }

// Took is told how long a sweep took.
func (s *Sweeps) Took(d time.Duration) {
	if d > cheapSweep {
		s.next = time.Now().Add(min(d*sweepShare, longestRestFromSweeps))
	}
}
