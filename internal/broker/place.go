package broker

import "time"

// writtenAt is the earliest that a message can have entered its queue, as far as it says.
func writtenAt(m Message, received time.Time) time.Time {
	if at := m.Time(); !at.IsZero() && at.Before(received) {
		return at
	}
	return received
}

// TakePlace returns when the newest delivery so far was written, and when the oldest was that the stream has held
// since the last call. That is nil if it has held none.
func (s *Stream) TakePlace() (newest time.Time, oldestHeld *time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.oldestHeld.IsZero() {
		oldestHeld = new(s.oldestHeld)
	}
	s.oldestHeld = time.Time{}
	for _, d := range s.unacked {
		s.notePlace(d)
	}
	return s.newest, oldestHeld
}

func (s *Stream) notePlace(d *Delivery) {
	if d.written.After(s.newest) {
		s.newest = d.written
	}
	if s.oldestHeld.IsZero() || d.written.Before(s.oldestHeld) {
		s.oldestHeld = d.written
	}
}
