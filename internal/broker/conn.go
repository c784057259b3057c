// Package broker is the one place that speaks AMQP: connections, the topology, confirmed sends and deliveries.
package broker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"example.com/orderflow/internal/retry"
)

const (
	heartbeat = 5 * time.Second
	// silenceLimit is when the client gives a silent connection up.
	silenceLimit = heartbeat * 3 / 2
	dialTimeout  = 4 * time.Second
	callTimeout  = 10 * time.Second
	closeTimeout = time.Second

	largeFrameMargin = 64 << 10
)

// Dialer opens connections to one broker or cluster. The client's automatic recovery stays off: after it
// reconnects, the ack of an old delivery removes a different message.
type Dialer struct {
	urls []string
	next atomic.Uint32
	// OnError is told of each lost "connection" and each "channel" that the broker closed.
	OnError func(scope string)
	Terms   Terms
	// foundCaps has the Cap of each queue that exists with one that was not asked for.
	foundCaps sync.Map
}

// NewDialer takes one URL, or several separated by commas.
func NewDialer(urls string) (*Dialer, error) {
	d := &Dialer{OnError: func(string) {}, Terms: LibraryTerms()}
	for url := range strings.SplitSeq(urls, ",") {
		url = strings.TrimSpace(url)
		// The parser's own error would repeat the URL, password and all.
		if _, err := amqp.ParseURI(url); err != nil {
			return nil, errors.New("want amqp://user:password@host:port/vhost or amqps://…, or several with commas")
		}
		d.urls = append(d.urls, url)
	}
	return d, nil
}

// Conn is one connection. Whoever dials it must close it.
type Conn struct {
	dialer  *Dialer
	amqp    *amqp.Connection
	socket  *socket
	blocked atomic.Bool
	onError func(scope string)
	// untyped holds the queues that the broker knows without their type. It belongs to Declare.
	untyped map[string]bool
	// stream is nil unless the connection consumes.
	stream atomic.Pointer[Stream]
}

// Dial tries each URL once, starting with the last that worked. The name shows on the management page.
func (d *Dialer) Dial(ctx context.Context, name string) (*Conn, error) {
	var failures []error
	first := int(d.next.Load())
	for i := range d.urls {
		at := (first + i) % len(d.urls)
		conn, err := d.dial(ctx, d.urls[at], name)
		if err == nil {
			d.next.Store(uint32(at))
			return conn, nil
		}
		d.OnError("connection")
		failures = append(failures, err)
	}
	return nil, retry.BrokerDown(fmt.Errorf("connect to the broker: %w", errors.Join(failures...)))
}

func (d *Dialer) dial(ctx context.Context, url, name string) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	c := &Conn{dialer: d, onError: d.OnError, untyped: map[string]bool{}}
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName(name)
	disarm := func() bool { return false }
	var err error
	c.amqp, err = amqp.DialConfig(url, amqp.Config{
		Heartbeat:  heartbeat,
		Properties: properties,
		Dial: func(network, addr string) (net.Conn, error) {
			plain, err := new(net.Dialer).DialContext(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			c.socket = newSocket(plain)
			disarm = context.AfterFunc(ctx, c.abort)
			return c.socket, nil
		},
	})
	disarm()
	if err != nil {
		if c.socket != nil {
			c.abort()
		}
		return nil, d.Terms.explainDial(err)
	}
	allowLargeFrames(c.amqp)
	blockings := c.amqp.NotifyBlocked(make(chan amqp.Blocking, 1))
	closed := c.amqp.NotifyClose(make(chan *amqp.Error, 1))
	go c.watch(blockings, closed)
	return c, nil
}

// allowLargeFrames lets the client read headers that only just fitted a frame until the broker added
// x-death. The broker sends them oversized; the client would drop the connection each time, and that one
// message would block its queue for good. The client has no setting for this, hence the reflection.
func allowLargeFrames(conn *amqp.Connection) {
	limit := reflect.ValueOf(conn).Elem().FieldByName("maxFrameSize")
	if limit.IsValid() && limit.Type() == reflect.TypeFor[atomic.Uint32]() {
		(*atomic.Uint32)(limit.Addr().UnsafePointer()).Add(largeFrameMargin)
	}
}

// watch ends when the connection does.
func (c *Conn) watch(blockings <-chan amqp.Blocking, closed <-chan *amqp.Error) {
	for blocking := range blockings {
		c.blocked.Store(blocking.Active)
	}
	c.blocked.Store(false)
	if <-closed != nil {
		c.onError("connection")
	}
}

// abort is the only way to interrupt the client: under a broker alarm its calls ignore their contexts.
func (c *Conn) abort() { _ = c.socket.Close() }

// call runs f, and drops the connection if f outlasts ctx or callTimeout.
func (c *Conn) call(ctx context.Context, f func() error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, c.abort)()
	return retry.BrokerDown(f())
}

// onChannel runs f on a channel of its own, so that an error which closes the channel harms nothing else.
func (c *Conn) onChannel(ctx context.Context, f func(*amqp.Channel) error) error {
	return c.call(ctx, func() error {
		ch, err := c.amqp.Channel()
		if err != nil {
			return err
		}
		defer func() { _ = ch.Close() }()
		if err = f(ch); ch.IsClosed() && !c.amqp.IsClosed() {
			c.onError("channel")
		}
		return err
	})
}

// Close returns within closeTimeout, whatever state the broker is in.
func (c *Conn) Close() {
	defer time.AfterFunc(closeTimeout, c.abort).Stop()
	if stream := c.stream.Load(); stream != nil {
		stream.flushAcks()
	}
	_ = c.amqp.Close()
	c.abort()
}

func hasCode(err error, code int) bool {
	var amqpErr *amqp.Error
	return errors.As(err, &amqpErr) && amqpErr.Code == code
}
