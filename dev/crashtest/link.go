package crashtest

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/orderflow/pkg/loop"
)

const (
	// longestAnswer is how long a fault waits for its exchange to be carried out, and landing how long if it has no answer.
	longestAnswer = 2 * time.Second
	landing       = 50 * time.Millisecond
)

// link is one connection of a service, through a proxy.
type link struct {
	world *World
	tape  *tape
	// id is unique, and begins with the service's name.
	id, service, server string
	client, upstream    net.Conn
	// muted is set once a fault has struck. From then on nothing gets through, and answered hears of the answer.
	muted    atomic.Bool
	answered loop.Signal
}

// protocol returns the two halves of a proxy for one link. Each copies until it fails.
type protocol func(*link) (fromClient, fromServer func(*bufio.Reader) error)

// proxy listens for a service, and returns the target's URL through it.
func (w *World) proxy(service, server, target string, speak protocol) (string, error) {
	u, err := url.Parse(target)
	if err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	w.listeners = append(w.listeners, listener)
	go func(address string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			id := fmt.Sprint(service, " ", server, " ", client.RemoteAddr())
			go (&link{world: w, tape: w.currentTape(), id: id, service: service, server: server, client: client, answered: loop.NewSignal()}).serve(address, speak)
		}
	}(u.Host)
	u.Host = listener.Addr().String()
	return u.String(), nil
}

func (l *link) serve(address string, speak protocol) {
	defer func() { _ = l.client.Close() }()
	var err error
	if l.upstream, err = net.Dial("tcp", address); err != nil {
		return
	}
	fromClient, fromServer := speak(l)
	var halves sync.WaitGroup
	halves.Go(func() { _ = fromClient(bufio.NewReader(l.client)); l.cut() })
	halves.Go(func() { _ = fromServer(bufio.NewReader(l.upstream)); l.cut() })
	halves.Wait()
	l.tape.locked(func() {
		maps.DeleteFunc(l.tape.open, func(what string, _ bool) bool { return strings.HasPrefix(what, l.id) })
	})
}

func (l *link) cut() { _, _ = l.client.Close(), l.upstream.Close() }

// forward passes on bytes that are no point of their own. isAnswer says that they end an exchange.
func (l *link) forward(to net.Conn, bytes []byte, isAnswer bool) error {
	if !l.muted.Load() {
		_, err := to.Write(bytes)
		return err
	}
	if isAnswer {
		l.answered.Notify()
	}
	return nil
}

// exchange passes on a request, unless it is to have a fault. patience is how long its answer may take.
func (l *link) exchange(to net.Conn, bytes []byte, patience time.Duration, f *fault) error {
	if f == nil || l.muted.Load() {
		return l.forward(to, bytes, false)
	}
	l.tape.hold(l.id+" fault", true)
	l.muted.Store(true)
	if f.carriedOut {
		_, _ = to.Write(bytes)
		select {
		case <-l.answered:
		case <-time.After(patience):
		}
	}
	l.world.strike(l.tape, *f, l.service, l.server)
	return net.ErrClosed
}

// see is the tape's, for a link that is still heard.
func (l *link) see(parts ...part) (f *fault, ofFlow bool) {
	if l.muted.Load() || len(parts) == 0 {
		return nil, false
	}
	return l.tape.see(l.service, parts...)
}

// readFramed reads a header of headerBytes, and then as many bytes as rest works out from it.
func readFramed(r io.Reader, headerBytes int, rest func(header []byte) uint32) ([]byte, error) {
	frame := make([]byte, headerBytes)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, err
	}
	frame = append(frame, make([]byte, rest(frame))...)
	_, err := io.ReadFull(r, frame[headerBytes:])
	return frame, err
}
