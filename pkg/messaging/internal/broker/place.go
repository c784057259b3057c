package broker

import "time"

// written is the earliest that the delivery can have entered its queue, as far as it says.
func (d *Delivery) written() time.Time {
	if at := d.Time(); !at.IsZero() && at.Before(d.received) {
		return at
	}
	return d.received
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
	written := d.written()
	if written.After(s.newest) {
		s.newest = written
	}
	if s.oldestHeld.IsZero() || written.Before(s.oldestHeld) {
		s.oldestHeld = written
	}
}
