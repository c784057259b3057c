// Package proxy puts toxiproxy between a client and its server, to cut, slow and black-hole their connections.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/cenkalti/backoff/v5"
	"github.com/rs/zerolog"

	"example.com/orderflow/dev/stack"
)

// Direction is one half of a connection.
type Direction string

// The two directions.
const (
	ToServer Direction = "upstream"
	ToClient Direction = "downstream"
)

const (
	// blackHoleOpens is how long a new black hole takes to catch the connections that exist.
	blackHoleOpens = 100 * time.Millisecond
	listenPatience = 10 * time.Second
)

// Proxy forwards one loopback port to one server.
type Proxy struct {
	// URL is the server's URL, through the proxy.
	URL   string
	inner *toxiproxy.Proxy
	ports stack.Ports
}

// New starts a proxy for the server in target.
func New(target string) (*Proxy, error) {
	u, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	toxics.Register("black_hole", new(blackHole))
	p := &Proxy{}
	listen := stack.Addr(p.ports.Next())
	p.inner = toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), listen, listen, u.Host)
	u.Host = listen
	p.URL = u.String()
	return p, p.listen()
}

// listen waits for the port. A child process that another goroutine is starting holds a copy of every
// socket until it execs, which can keep a listener alive for a moment after it was closed here.
func (p *Proxy) listen() error {
	_, err := backoff.Retry(context.Background(), func() (struct{}, error) { return struct{}{}, p.inner.Start() },
		backoff.WithMaxElapsedTime(listenPatience))
	return err
}

// Down closes every connection and refuses new ones.
func (p *Proxy) Down() {
	p.inner.Stop()
	p.inner.Toxics.ResetToxics(context.Background())
}

// Cut closes every connection, ends every other fault, and accepts new connections.
func (p *Proxy) Cut() error {
	p.Down()
	return p.listen()
}

// Swallow drops everything that travels in one direction.
func (p *Proxy) Swallow(direction Direction) error {
	return p.add("timeout", direction, `"timeout": 0`)
}

// Slow delays every answer.
func (p *Proxy) Slow(by time.Duration) error {
	return p.add("latency", ToClient, fmt.Sprintf(`"latency": %d`, by.Milliseconds()))
}

// BlackHole silences the connections that exist and lets new ones through. Neither end hears of a close.
func (p *Proxy) BlackHole() error {
	until := fmt.Sprintf(`"until": %q`, time.Now().Add(blackHoleOpens).Format(time.RFC3339Nano))
	err := errors.Join(p.add("black_hole", ToServer, until), p.add("black_hole", ToClient, until))
	time.Sleep(blackHoleOpens)
	return err
}

// Close stops the proxy for good.
func (p *Proxy) Close() {
	p.Down()
	p.ports.Release()
}

func (p *Proxy) add(kind string, direction Direction, attributes string) error {
	_, err := p.inner.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": %q, "stream": %q, "attributes": {%s}}`, kind, direction, attributes)))
	return err
}

// blackHole differs from toxiproxy's timeout in sparing later connections, and in hiding a close from the other end.
type blackHole struct {
	Until time.Time `json:"until"`
}

func (b *blackHole) Pipe(stub *toxics.ToxicStub) {
	if time.Now().After(b.Until) {
		new(toxics.NoopToxic).Pipe(stub)
		return
	}
	for input := stub.Input; ; {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-input:
			if chunk == nil {
				input = nil
			}
		}
	}
}

func (*blackHole) Cleanup(stub *toxics.ToxicStub) { stub.Close() }
