package broker

import (
	"bufio"
	"net"
	"sync"
)

const gatherBytes = 32 << 10

// socket can gather writes. The client makes a system call for each publish, which costs both it and the
// broker more than the message does.
type socket struct {
	net.Conn
	mu     sync.Mutex
	buffer *bufio.Writer
	held   bool
}

func (s *socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held {
		return s.buffer.Write(p)
	}
	return s.Conn.Write(p)
}

// gather holds writes back until flush is called.
func (s *socket) gather() (flush func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held = true; s.buffer == nil {
		s.buffer = bufio.NewWriterSize(s.Conn, gatherBytes)
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		// The client believes that these bytes were sent. Closing makes it fail their confirms.
		if s.held = false; s.buffer.Flush() != nil {
			_ = s.Close()
		}
	}
}
