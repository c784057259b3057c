package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	amqp "github.com/rabbitmq/amqp091-go"

	"example.com/orderflow/bench/wire"
	"example.com/orderflow/dev/proxy"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/loop"
)

const (
	pollEvery  = 20 * time.Millisecond
	stallLimit = time.Minute
	inFlight   = 1000
)

type contender string

const (
	orderflow   contender = "orderflow"
	oldSnapshot contender = "orderflow under an old snapshot"
	reconciling contender = "orderflow reconciling every second"
	bare        contender = "bare"
	defaults    contender = "watermill defaults"
	throughput  contender = "watermill throughput"
	balanced    contender = "watermill balanced"
	latency     contender = "watermill latency"

	// unshared is the three services, built without their requests for shared transactions.
	unshared       contender = "unshared orderflow"
	shared         contender = "orderflow shared"
	inOrder        contender = "orderflow shared in strict order"
	limited        contender = "orderflow under a limit"
	besideSleepers contender = "orderflow beside a million sleeping"

	// These are the best of what --sweep tries.
	riverThroughput contender = "river 500 workers, 16 connections, 20ms rest"
	riverLatency    contender = "river 100 workers, 16 connections, 1ms rest"
	dbos            contender = "dbos 16 connections"

	// These have farPool connections.
	farWatermill contender = "watermill far"
	farRiver     contender = "river 500 workers, 32 connections, 20ms rest"
	farDBOS      contender = "dbos 32 connections"
)

// family is its first word, and variant the rest.
func (c contender) family() string  { return strings.Fields(string(c))[0] }
func (c contender) variant() string { return strings.TrimPrefix(string(c), c.family()+" ") }

// trial is one contender on fresh databases and a fresh virtual host.
type trial struct {
	*stack.System
	b         *bench
	watermill bool
	dbs       map[string]*pgx.Conn
	conn      *amqp.Connection
	ch        *amqp.Channel
	proxies   []*proxy.Proxy
}

func (b *bench) newTrial(c contender, topology string, env ...string) *trial {
	b.trials++
	name := fmt.Sprint("trial", b.trials)
	t := &trial{b: b, watermill: c.family() == "watermill", dbs: map[string]*pgx.Conn{}, System: &stack.System{
		Programs:  stack.CaseStudy().Services,
		Endpoints: b.servers.Endpoints, Name: name, VHost: name, Logs: filepath.Join(b.dir, name), Bin: filepath.Join(b.dir, c.family()),
		// With no mail server the sender backs off, and leaves the machine to what is being measured.
		Env: append([]string{"TOPOLOGY=" + topology, "VARIANT=" + c.variant(), "CHECKOUT=" + must(filepath.Abs("..")), "SMTP_URL=smtp://127.0.0.1:1"}, env...),
	}}
	if b.isFar {
		t.moveAway(c)
	}
	if c == bare {
		t.Bin = filepath.Join(b.dir, "orderflow") // only to declare the topology
	}
	syscall.Sync() // or this trial's commits would wait for the disk to take what the last one wrote
	check(t.Provision(b.ctx))
	t.conn = must(amqp.Dial(t.AMQPURL()))
	t.ch = must(t.conn.Channel())
	return t
}

func (t *trial) end() {
	t.Stop()
	_ = t.conn.Close()
	var services []string
	for service, db := range t.dbs {
		services = append(services, service)
		_ = db.Close(t.b.ctx)
	}
	check(t.Drop(t.b.ctx, services...))
	check(os.RemoveAll(t.Logs))
	for _, p := range t.proxies {
		p.Close()
	}
}

func (t *trial) up(services ...string) {
	for _, service := range services {
		if t.dbs[service] == nil {
			check(t.Provision(t.b.ctx, service))
			t.dbs[service] = must(pgx.Connect(t.b.ctx, t.DatabaseURL(service)))
		}
	}
	check(t.Start(t.b.ctx, services...))
}

// prepare has the services migrate and declare, and stops them again.
func (t *trial) prepare(services ...string) {
	t.up(services...)
	if services[0] == "order" { // which is ready before it has declared
		t.await(1, func() int {
			ch := must(t.conn.Channel())
			defer func() { _ = ch.Close() }()
			_, err := ch.QueueDeclarePassive(events.NotificationQueue, true, false, false, false, nil)
			return map[bool]int{true: 1}[err == nil]
		})
		time.Sleep(5 * pollEvery)
	}
	t.Stop()
}

func (t *trial) count(service, sql string, args ...any) (n int) {
	check(t.dbs[service].QueryRow(t.b.ctx, sql, args...).Scan(&n))
	return n
}

func (t *trial) depth(queue string) int {
	return must(t.ch.QueueDeclarePassive(queue, true, false, false, false, nil)).Messages
}

// await waits for progress to reach exactly n, and returns its rate from the first sign of it.
func (t *trial) await(n int, progress func() int) (perSecond float64) {
	var began time.Time
	first, last, moved := 0, 0, time.Now()
	for last != n {
		if !loop.Sleep(t.b.ctx, pollEvery) || time.Since(moved) > stallLimit {
			check(fmt.Errorf("%s stopped at %d, want %d", t.Name, last, n))
		}
		if now := progress(); now != last {
			if last, moved = now, time.Now(); first == 0 {
				first, began = now, moved
			}
		}
	}
	return float64(n-first) / moved.Sub(began).Seconds()
}

// orderID is SQL for an id that rises with n, as version 7 UUIDs do.
const orderID = "('00000000-0000-7000-8000-' || lpad(n::text, 12, '0'))"

// fillOutbox writes a backlog straight into the contender's outbox.
func (t *trial) fillOutbox(n int) {
	if !t.watermill {
		must(t.dbs["order"].Exec(t.b.ctx, `INSERT INTO messaging_outbox (message_id, exchange, type, aggregate_id, correlation_id, causation_id, traceparent, body)
			SELECT id::uuid, 'order', 'order.created', id, id, id, $3, format($2, id)::bytea FROM (SELECT `+orderID+` AS id FROM generate_series(1, $1::int) n) ids`,
			n, wire.Event, wire.Traceparent))
		return
	}
	tables := t.count("order", "SELECT count(*) FROM pg_tables WHERE tablename LIKE 'watermill_outbox%'")
	for table := range tables {
		must(t.dbs["order"].Exec(t.b.ctx, fmt.Sprintf(`INSERT INTO watermill_outbox%d (uuid, payload, metadata)
			SELECT %s, format($2, %[2]s)::json, $3 FROM generate_series($4::int, $1::int, $5::int) n`, table, orderID),
			n, wire.Event, must(json.Marshal(wire.Headers(uuid.NewString(), uuid.NewString()))), table+1, tables))
	}
}

// publish is the bare broker: confirmed publishes from memory, with a window of them in flight.
func (t *trial) publish(exchange, key string, n int) (perSecond float64) {
	return t.publishVersions(exchange, key, n, 1)
}

func newMessages(orders, versions int) []amqp.Publishing {
	messages := make([]amqp.Publishing, orders*versions)
	for i := range messages {
		id := wire.NewID()
		order := cmp.Or(messages[i%orders].MessageId, id)
		body := strings.Replace(fmt.Sprintf(wire.Event, order), `"version":1`, fmt.Sprint(`"version":`, i/orders+1), 1)
		messages[i] = amqp.Publishing{
			DeliveryMode: amqp.Persistent, MessageId: id, CorrelationId: id, Type: "order.created", ContentType: "application/json",
			Timestamp: time.Now(), Headers: amqp.Table{}, Body: []byte(body),
		}
		for name, value := range wire.Headers(id, order) {
			messages[i].Headers[name] = value
		}
	}
	return messages
}

func (t *trial) publishVersions(exchange, key string, orders, versions int) (perSecond float64) {
	n, messages := orders*versions, newMessages(orders, versions)
	ch := must(t.conn.Channel())
	check(ch.Confirm(false))
	confirms, began := make([]*amqp.DeferredConfirmation, n), time.Now()
	for i := range n + inFlight {
		if i >= inFlight && !confirms[i-inFlight].Wait() {
			check(fmt.Errorf("message %d was not confirmed", i-inFlight))
		}
		if i < n {
			confirms[i] = must(ch.PublishWithDeferredConfirm(exchange, key, true, false, messages[i]))
		}
	}
	return float64(n) / time.Since(began).Seconds()
}

// settle leaves the databases as if their rows had been written over days.
func (t *trial) settle() {
	for _, db := range t.dbs {
		must(db.Exec(t.b.ctx, "VACUUM ANALYZE"))
	}
	admin := must(pgx.Connect(t.b.ctx, t.Endpoints.Postgres))
	must(admin.Exec(t.b.ctx, "CHECKPOINT"))
	check(admin.Close(t.b.ctx))
}

// holdSnapshot does what a long report or pg_dump does, until release is called.
func (t *trial) holdSnapshot(service string) (release func()) {
	holder := must(pgx.Connect(t.b.ctx, t.DatabaseURL(service)))
	must(holder.Exec(t.b.ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM messaging_outbox"))
	return func() { _ = holder.Close(context.Background()) }
}
