package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	amqp "github.com/rabbitmq/amqp091-go"

	"example.com/orderflow/bench/wire"
	"example.com/orderflow/pkg/events"
)

const (
	steadyRate = 100
	warmUp     = 30
	samples    = 2000
	fewSamples = 300
	// underLoad starts the names of the measures that the plot is drawn from.
	underLoad = "latency under load, "
	stepTime  = 2 * time.Second
	// overloaded is a median past which there is no point in offering more.
	overloaded = 500.0
)

func (b *bench) latency(name string, c contender) {
	t := b.newTrial(c, "quorum")
	defer t.end()
	var delays []float64
	switch c {
	case bare:
		t.prepare("order", "summary")
		delays = t.bareDelays(samples / 2)
	case defaults:
		t.up("order", "summary", "notification")
		delays = t.delaysAt(steadyRate, fewSamples)
	default:
		t.up("order", "summary", "notification")
		delays = t.delaysAt(steadyRate, samples)
	}
	b.results.add(name+" median", string(c), "ms", percentile(delays, 50))
	b.results.add(name+" p99", string(c), "ms", percentile(delays, 99))
}

func (b *bench) latencyUnderLoad(_ string, c contender) {
	t := b.newTrial(c, "quorum")
	defer t.end()
	t.up("order", "summary", "notification")
	for _, rate := range []int{100, 200, 400, 800} {
		median := percentile(t.delaysAt(rate, rate*int(stepTime.Seconds())), 50)
		b.results.add(fmt.Sprint(underLoad, rate, "/s"), string(c), "ms", median)
		if median > overloaded {
			return
		}
	}
}

func offeredRate(measure string) (rate float64, ok bool) {
	rate, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimPrefix(measure, underLoad), "/s"), 64)
	return rate, err == nil
}

// delaysAt offers orders at a fixed rate. It returns the milliseconds from when each was due to the server's own
// timestamp of its summary's commit.
func (t *trial) delaysAt(rate, n int) (delays []float64) {
	before := t.count("summary", "SELECT count(*) FROM history")
	exchanges := t.post(warmUp+n, time.Second/time.Duration(rate))
	t.await(before+warmUp+n, func() int { return t.count("summary", "SELECT count(*) FROM history") })
	for _, e := range exchanges[warmUp:] {
		delays = append(delays, t.delayOf(e.orderID(), e.due))
	}
	return delays
}

func (t *trial) delayOf(order string, due time.Time) (ms float64) {
	var handled time.Time
	const committed = "SELECT pg_xact_commit_timestamp(xmin) FROM summaries WHERE order_id = $1"
	check(t.dbs["summary"].QueryRow(t.b.ctx, committed, order).Scan(&handled))
	return handled.Sub(due).Seconds() * 1000
}

// bareDelays is the least that any contender could take. One goroutine commits the order, publishes its event, receives
// that and commits the summary. There is no HTTP, no outbox, no inbox and no notification.
func (t *trial) bareDelays(n int) (delays []float64) {
	insert, apply := must(wire.Statement("order", "orders", "insertOrder")), must(wire.Statement("summary", "summaries", "applyEvent"))
	receiver := must(amqp.Dial(t.AMQPURL()))
	defer func() { _ = receiver.Close() }()
	ch := must(receiver.Channel())
	summaries := must(ch.Consume(events.SummaryQueue, "", false, false, false, false, nil))
	notifications := must(ch.Consume(events.NotificationQueue, "", false, false, false, false, nil))
	check(t.ch.Confirm(false))
	messages, began := newMessages(warmUp+n, 1), time.Now()
	dueAt := func(i int) time.Time { return began.Add(time.Duration(i+1) * time.Second / steadyRate) }
	for i, message := range messages {
		var order events.Order
		check(json.Unmarshal(message.Body, &order))
		sleepUntil(dueAt(i))
		must(t.dbs["order"].Exec(t.b.ctx, insert, wire.RowOf(order)...))
		check(t.ch.Publish(events.OrderExchange, "order.created", true, false, message))
		summary := <-summaries
		must(t.dbs["summary"].Exec(t.b.ctx, apply, wire.SummaryOf(message.MessageId, order)...))
		check(errors.Join(summary.Ack(false), (<-notifications).Ack(false)))
	}
	for i, message := range messages {
		delays = append(delays, t.delayOf(message.MessageId, dueAt(i)))
	}
	return delays[warmUp:]
}

func (t *trial) floats(service, sql string) []float64 {
	return must(pgx.CollectRows(must(t.dbs[service].Query(t.b.ctx, sql)), pgx.RowTo[float64]))
}

func percentile(values []float64, p int) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)*p+99)/100-1]
}
