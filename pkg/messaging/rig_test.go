package messaging_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

func TestMain(m *testing.M) {
	if os.Getenv(crashingConsumer) != "" {
		runCrashingConsumer()
	}
	testkit.Main(m)
}

const (
	db       = "app"
	exchange = "parcel"
	queue    = "parcel-queue"
	other    = "parcel-other-queue"

	effects   = "SELECT count(*) FROM effects"
	published = "SELECT count(*) FROM messaging_outbox WHERE published_at IS NOT NULL"
)

type scanned struct {
	Parcel string `json:"parcel"`
	Step   int    `json:"step"`
}

func (scanned) EventType() string     { return "parcel.scanned" }
func (s scanned) AggregateID() string { return s.Parcel }

type (
	message = messaging.Message[scanned]
	handler = func(context.Context, messaging.Tx, message) error
)

// record is an effect with no uniqueness of its own, so a second one would show.
func record(ctx context.Context, tx messaging.Tx, m message) error {
	_, err := tx.Exec(ctx, "INSERT INTO effects (message_id, parcel, step, attempt) VALUES ($1, $2, $3, $4)", m.ID, m.Event.Parcel, m.Event.Step, m.Attempt)
	return err
}

// rig starts buses on one database and virtual host. Change its fields before starting one.
type rig struct {
	*testkit.System
	config      messaging.Config
	databaseURL string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return startRig(t)
}

func startRig(t testing.TB) *rig {
	s := testkit.NewSystem(t)
	s.Exec(db, "CREATE TABLE effects (seq serial, message_id text, parcel text, step int, attempt int)")
	return &rig{System: s, databaseURL: s.DatabaseURL(db), config: rigConfig(s.AMQPURL())}
}

// rigConfig is the defaults, but for shorter waits between retries.
func rigConfig(url string) messaging.Config {
	return messaging.Config{
		Name: "test", URL: url, Logger: slog.New(slog.DiscardHandler), RetryDelays: []time.Duration{0, 50 * time.Millisecond},
		Subscriptions: []messaging.Subscription{
			{Queue: queue, Exchange: exchange, Pattern: "parcel.#"}, {Queue: other, Exchange: exchange, Pattern: "parcel.scanned"},
		},
	}
}

// capQueues gives the queues the order system's limits.
func (r *rig) capQueues() { r.config.Topology.MaxLength, r.config.Topology.TTL = 300, 24*time.Hour }

func eachTopology(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	for name, quorum := range map[string]bool{"classic": false, "quorum": true} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.config.Topology.Quorum = quorum
			test(t, r)
		})
	}
}

// node is one replica.
type node struct {
	*messaging.Bus
	t       testing.TB
	metrics *prometheus.Registry
	stop    func()
}

func (r *rig) newPool() *pgxpool.Pool {
	pool, err := pgxpool.New(context.Background(), r.databaseURL+"&pool_max_conns=8")
	require.NoError(r.T, err)
	r.T.Cleanup(pool.Close)
	return pool
}

func (r *rig) node(publishes bool) *node { return r.nodeOn(r.newPool(), publishes) }

func (r *rig) nodeOn(pool *pgxpool.Pool, publishes bool) *node {
	var err error
	n := &node{t: r.T, metrics: prometheus.NewRegistry()}
	config := r.config
	if config.Metrics = n.metrics; publishes {
		config.Exchange = exchange
	}
	n.Bus, err = messaging.New(pool, config)
	require.NoError(r.T, err)
	return n
}

func (n *node) start() *node {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { n.Run(ctx) })
	n.stop = func() { cancel(); running.Wait() }
	n.t.Cleanup(n.stop)
	testkit.Await(n.t, "ready", nil, n.Ready)
	return n
}

func (r *rig) producer() *node { return r.node(true).start() }

func (r *rig) consumer(handle handler) *node {
	n := r.node(false)
	n.Subscribe(queue, messaging.On(handle))
	return n.start()
}

// sharingConsumer lets messages share transactions, where one can do the most harm to the others.
func (r *rig) sharingConsumer(handle handler) *node {
	n := r.node(false)
	n.SubscribeWith(queue, messaging.Options{SharedTx: true}, messaging.On(handle))
	return n.start()
}

// emit commits n events, each about a parcel of its own.
func (n *node) emit(count int) {
	require.NoError(n.t, n.InTx(n.t.Context(), func(tx messaging.Tx) error {
		for i := range count {
			require.NoError(n.t, messaging.Enqueue(n.t.Context(), tx, scanned{Parcel: fmt.Sprint("p", i), Step: i}))
		}
		return nil
	}))
}

// count adds up the series of a counter or gauge whose labels include the value.
func (n *node) count(name, label string) (sum int) {
	families, err := n.metrics.Gather()
	require.NoError(n.t, err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == "messaging_"+name && strings.Contains(fmt.Sprint(series.GetLabel()), label) {
				sum += int(series.GetCounter().GetValue() + series.GetGauge().GetValue())
			}
		}
	}
	return sum
}

func (n *node) await(want int, name, label string) {
	n.t.Helper()
	testkit.Await(n.t, name+" "+label, want, func() int { return n.count(name, label) })
}

// send publishes by hand, with each id as both message id and parcel.
func (r *rig) send(ids ...string) {
	var messages []amqp.Publishing
	for _, id := range ids {
		messages = append(messages, testkit.Message(id, scanned{Parcel: id}))
	}
	r.Publish(exchange, "parcel.scanned", messages...)
}

func (r *rig) change(f func(*amqp.Channel) error) { require.NoError(r.T, r.OnChannel(f)) }

func numbered(n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint("m", i))
	}
	return ids
}
