package broker

import (
	"bufio"
	"net"
	"sync"
	"time"
)

const gatherBytes = 32 << 10

// socket gives us two controls that the client lacks: gathering writes, and pausing reads.
type socket struct {
	net.Conn

	writing   sync.Mutex
	buffer    *bufio.Writer
	gathering bool

	reading        *sync.Cond
	paused, closed bool
}

func newSocket(conn net.Conn) *socket {
	return &socket{Conn: conn, reading: sync.NewCond(new(sync.Mutex))}
}

func (s *socket) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.gathering {
		return s.buffer.Write(p)
	}
	return s.Conn.Write(p)
}

// gather holds writes back until flush is called. The client makes a system call for each publish, which
// costs both it and the broker more than the message does.
func (s *socket) gather() (flush func()) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.gathering = true
	if s.buffer == nil {
		s.buffer = bufio.NewWriterSize(s.Conn, gatherBytes)
	}
	return func() {
		s.writing.Lock()
		defer s.writing.Unlock()
		s.gathering = false
		if err := s.buffer.Flush(); err != nil {
			// The client believes that these bytes were sent. Closing makes it fail their confirms.
			_ = s.Close()
		}
	}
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
