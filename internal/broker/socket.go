package broker

import (
	"net"
	"sync"
	"time"
)

// socket can pause its reads, which the client cannot.
type socket struct {
	net.Conn

	reading        *sync.Cond
	paused, closed bool
}

func newSocket(conn net.Conn) *socket {
	return &socket{Conn: conn, reading: sync.NewCond(new(sync.Mutex))}
}

func (s *socket) Read(p []byte) (int, error) {
	if waited := s.awaitUnpaused(); waited {
		// The silence was ours, and must not pass for missed heartbeats.
		_ = s.SetReadDeadline(time.Now().Add(silenceLimit))
	}
	return s.Conn.Read(p)
}

func (s *socket) awaitUnpaused() (waited bool) {
	s.reading.L.Lock()
	defer s.reading.L.Unlock()
	for s.paused && !s.closed {
		waited = true
		s.reading.Wait()
	}
	return waited
}

// pauseReading leaves what the broker sends in the network's buffers, and then in the broker.
func (s *socket) pauseReading(paused bool) {
	s.reading.L.Lock()
	defer s.reading.L.Unlock()
	s.paused = paused
	s.reading.Broadcast()
}

func (s *socket) Close() error {
	err := s.Conn.Close()
	s.reading.L.Lock()
	defer s.reading.L.Unlock()
	s.closed = true
	s.reading.Broadcast()
	return err
}
