package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/orderflow/bench/wire"
)

const (
	clients = 32
	// timerSlack is more than Go's timers can be late by.
	timerSlack = 2 * time.Millisecond
)

// exchange is one request: when it was meant to be made, and the body of its answer.
type exchange struct {
	due    time.Time
	answer []byte
}

// orderID reads the answer to a new order.
func (e exchange) orderID() string {
	var order struct{ ID string }
	check(json.Unmarshal(e.answer, &order))
	return order.ID
}

func (t *trial) post(n int, interval time.Duration) []exchange {
	return t.load("order", "/orders", wire.Request, n, interval)
}

// load makes n requests. With an interval, request i is due at i intervals, however slow the earlier ones
// were. It writes to the socket itself, to take as little of the machine as it can.
func (t *trial) load(service, path, body string, n int, interval time.Duration) []exchange {
	request := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: bench\r\nContent-Length: %d\r\n\r\n%s", path, len(body), body)
	addr, began := strings.TrimPrefix(t.Service(service).URL, "http://"), time.Now()
	exchanges := make([]exchange, n)
	var next atomic.Int64
	var group errgroup.Group
	for range clients {
		conn := must(net.Dial("tcp", addr))
		group.Go(func() error {
			defer func() { _ = conn.Close() }()
			for reader := bufio.NewReader(conn); ; {
				i := next.Add(1)
				if i > int64(n) {
					return nil
				}
				e := &exchanges[i-1]
				e.due = began.Add(time.Duration(i) * interval)
				sleepUntil(e.due)
				_, _ = conn.Write(request)
				response, err := http.ReadResponse(reader, nil)
				if err != nil {
					return err
				}
				e.answer, _ = io.ReadAll(response.Body)
				if _ = response.Body.Close(); response.StatusCode != http.StatusCreated {
					return fmt.Errorf("POST %s: %s", path, response.Status)
				}
			}
		})
	}
	check(group.Wait())
	return exchanges
}

// sleepUntil ends on the kernel's timer, because the lateness of Go's would count as latency.
func sleepUntil(due time.Time) {
	time.Sleep(time.Until(due) - timerSlack)
	for left := time.Until(due); left > 0; left = time.Until(due) {
		_ = syscall.Nanosleep(new(syscall.NsecToTimespec(int64(left))), nil)
	}
}
