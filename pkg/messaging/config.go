package messaging

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/orderflow/internal/broker"
)

// Config says what a service publishes and subscribes to. Name is required, and so is URL for a service that does either.
type Config struct {
	// Name identifies the service in logs, on the broker and as the CloudEvents source.
	Name string
	// URL is an amqp:// or amqps:// URL, or several with commas for a cluster.
	URL string
	// Exchange is the topic exchange this service publishes to. Without one, no relay runs.
	Exchange string
	// Subscriptions lists the queues this service consumes, and every queue bound to its exchange. The
	// publisher declares those too, so that events wait for a subscriber that has never run.
	Subscriptions []Subscription
	Topology      Topology

	// RetryDelays holds the wait before each retry. The default is 0s, 10s, 1m.
	RetryDelays []time.Duration
	// Prefetch is how many unacked messages each consumer holds. The default is 256, or 512 for a queue with [Options.SharedTx].
	Prefetch int
	// HandlerTimeout ends each handler's context. The statements that it deferred get as long again.
	// The default is 15 seconds.
	HandlerTimeout time.Duration
	// OutboxRetention is how long published events are kept. The default is 7 days. One that ops has not yet seen
	// arrive is kept for longer, up to InboxRetention.
	OutboxRetention time.Duration
	// InboxRetention is how long duplicates are recognized. The default is 30 days.
	InboxRetention time.Duration

	// Logger defaults to slog.Default.
	Logger *slog.Logger
	// Metrics, if set, receives the messaging_* metrics.
	Metrics prometheus.Registerer

	// NoRetries dead-letters a message at its first failure. RetryDelays must then be empty.
	NoRetries bool
	// PrefetchBytes bounds the bodies of the unacked messages that each consumer holds, give or take one
	// message. The default is 8 MiB.
	PrefetchBytes int
	// SendsTo lists other services' exchanges, to which this one sends commands.
	SendsTo []string
	// OptionalEvents lists types, or patterns of them, on Exchange that may have no subscriber. Any other event
	// that no queue takes is dead-lettered as unroutable.
	OptionalEvents []string
	// PublicFields lists, for the event types that this service owns, the paths in a body that hold no personal
	// data, such as "items.sku". A path passes through arrays. Operators see the rest only when they reveal it.
	PublicFields map[string][]string
}

// Forever is a retention time that keeps everything.
const Forever = 200 * 365 * day

// Subscription binds a queue to the events of an exchange whose type matches a topic pattern.
type Subscription struct {
	Queue    string
	Exchange string
	Pattern  string
	// MaxLength and TTL cap a classic queue, which then sheds its oldest messages to the dead-letter queue. Only the ops
	// service brings those back. Without them, a queue keeps every message until it has been handled.
	MaxLength int
	TTL       time.Duration
	// Foreign fills the queue from one that someone else owns. Exchange and Pattern may then be left out.
	Foreign *Foreign
}

func (s Subscription) binding() broker.Binding {
	if s.Foreign != nil && s.Exchange == "" { // the tools know a queue by its binding
		return broker.Binding{Queue: s.Queue, Exchange: s.Queue + ".foreign", Pattern: "#"}
	}
	return broker.Binding{Queue: s.Queue, Exchange: s.Exchange, Pattern: s.Pattern}
}

// Topology picks the kind of queue. All services on a virtual host must agree on it.
type Topology struct {
	// Quorum selects replicated queues, which never have a cap. Otherwise queues are classic.
	Quorum bool
	// MaxLength and TTL, if set, take the place of those of every [Subscription].
	MaxLength int
	TTL       time.Duration
	// Provisioned means that someone else makes the exchanges, queues and bindings, as from [Bus.WriteDefinitions].
	// The bus then needs no configure permission, and waits for whatever is missing.
	Provisioned bool
}

const day = 24 * time.Hour

func (c Config) withDefaults() Config {
	if len(c.RetryDelays) == 0 && !c.NoRetries {
		c.RetryDelays = []time.Duration{0, 10 * time.Second, time.Minute}
	}
	c.PrefetchBytes = cmp.Or(c.PrefetchBytes, broker.DefaultPrefetchBytes)
	c.HandlerTimeout = cmp.Or(c.HandlerTimeout, 15*time.Second)
	c.OutboxRetention = cmp.Or(c.OutboxRetention, 7*day)
	c.InboxRetention = cmp.Or(c.InboxRetention, 30*day)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c
}

func (c Config) validate() error {
	negativeSize := min(c.Topology.MaxLength, c.PrefetchBytes) < 0
	negativeDuration := min(c.Topology.TTL, c.HandlerTimeout, c.OutboxRetention) < 0 || anyNegative(c.RetryDelays)
	switch {
	case c.Name == "":
		return errors.New("Config.Name is required")
	case c.Prefetch < 0 || c.Prefetch > math.MaxUint16:
		return fmt.Errorf("Config.Prefetch must be from 1 to %d", math.MaxUint16)
	case negativeSize || negativeDuration:
		return errors.New("Config holds a negative length or duration")
	case c.NoRetries && len(c.RetryDelays) > 0:
		return errors.New("Config has both NoRetries and RetryDelays")
	case len(c.OptionalEvents) > 0 && c.Exchange == "":
		return errors.New("Config.OptionalEvents needs Config.Exchange")
	case c.InboxRetention <= c.OutboxRetention && c.OutboxRetention != Forever:
		return errors.New("Config.InboxRetention must be longer than OutboxRetention, " +
			"or a re-sent event could take effect twice")
	}
	caps := map[string]broker.Cap{}
	for _, s := range c.Subscriptions {
		earlier, isListedTwice := caps[s.Queue]
		caps[s.Queue] = c.capOf(s)
		foreignErr := c.checkForeign(s)
		switch b := s.binding(); {
		case b.Queue == "" || b.Exchange == "" || b.Pattern == "":
			return fmt.Errorf("Config.Subscriptions: %+v needs a queue, an exchange and a pattern", b)
		case foreignErr != nil:
			return fmt.Errorf("Config.Subscriptions: %s: %w", s.Queue, foreignErr)
		case s.MaxLength < 0 || s.TTL < 0:
			return fmt.Errorf("Config.Subscriptions: %s has a negative MaxLength or TTL", s.Queue)
		case isListedTwice && earlier != caps[s.Queue]:
			return fmt.Errorf("Config.Subscriptions: each entry of %s needs the same MaxLength and TTL", s.Queue)
		}
	}
	return nil
}

// topology returns what must exist for the subscriptions that match.
func (c Config) topology(matches func(Subscription) bool) broker.Topology {
	t := broker.Topology{Quorum: c.Topology.Quorum, Provisioned: c.Topology.Provisioned, Caps: map[string]broker.Cap{}}
	for _, s := range c.Subscriptions {
		if matches(s) {
			t.Bindings, t.Caps[s.Queue] = append(t.Bindings, s.binding()), c.capOf(s)
		}
	}
	return t
}

func (c Config) capOf(s Subscription) broker.Cap {
	if c.Topology.Quorum {
		return broker.Cap{}
	}
	return broker.Cap{MaxLength: cmp.Or(c.Topology.MaxLength, s.MaxLength), TTL: cmp.Or(c.Topology.TTL, s.TTL)}
}

// exchanges lists those that the service publishes to.
func (c Config) exchanges() []string {
	return slices.DeleteFunc(append([]string{c.Exchange}, c.SendsTo...), func(name string) bool { return name == "" })
}

func (c Config) needsBroker() bool { return len(c.exchanges()) > 0 || len(c.Subscriptions) > 0 }
