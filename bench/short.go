package main

import (
	"strings"
	"time"

	"example.com/orderflow/pkg/events"
)

const (
	pipelineOrders  = 3000
	ownTransactions = 5000
)

// backlog gives each contender a few seconds of work.
func backlog(c contender, fast, tuned, slow int) int {
	switch c {
	case defaults:
		return slow
	case throughput, farWatermill:
		return tuned
	}
	return fast
}

func (b *bench) relay(name string, c contender) {
	t, n := b.newTrial(c, "quorum"), backlog(c, 25_000, 12_000, 600)
	defer t.end()
	t.prepare("order")
	if c == bare {
		b.results.add(name, string(c), "messages/s", t.publish(events.OrderExchange, "order.created", n))
		return
	}
	t.fillOutbox(n)
	if c == oldSnapshot {
		defer t.holdSnapshot("order")()
	}
	b.results.add(name, string(c), "messages/s", t.drainOutbox(n))
}

func (t *trial) drainOutbox(n int) (perSecond float64) {
	check(t.Service("order").Launch())
	perSecond = t.await(n, func() int { return t.depth(events.SummaryQueue) })
	t.await(n, func() int { return t.depth(events.NotificationQueue) })
	if !t.watermill {
		t.await(n, func() int { return t.count("order", "SELECT count(published_seq) FROM messaging_outbox") })
	}
	return perSecond
}

func (b *bench) consumer(name string, c contender) {
	t, n := b.newTrial(c, "quorum"), backlog(c, 20_000, ownTransactions, 1200)
	defer t.end()
	service := "summary" // which shares transactions
	if c == orderflow {
		service, n = "worker", ownTransactions
	}
	t.prepare(service)
	t.publish("", events.SummaryQueue, n)
	if c != bare {
		b.results.add(name, string(c), "messages/s", t.drainSummaries(service, n))
		return
	}
	check(t.ch.Qos(256, 0, false))
	deliveries, began := must(t.ch.Consume(events.SummaryQueue, "", false, false, false, false, nil)), time.Now()
	for i := range n {
		if delivery := <-deliveries; i%64 == 0 {
			check(delivery.Ack(true))
		}
	}
	b.results.add(name, string(c), "messages/s", float64(n)/time.Since(began).Seconds())
}

func (t *trial) drainSummaries(service string, n int) (perSecond float64) {
	check(t.Service(service).Launch())
	perSecond = t.await(n, func() int { return min(n, t.count(service, "SELECT coalesce(max(position), 0) FROM summaries")) })
	t.await(n, func() int { return t.count(service, "SELECT count(*) FROM history") })
	return perSecond
}

func (b *bench) pipeline(name string, c contender) {
	var env []string
	if c == reconciling {
		env = []string{"RECONCILE_INTERVAL=1s", "RECONCILE_GRACE=500ms"}
	}
	t := b.newTrial(c, name[strings.LastIndex(name, " ")+1:], env...)
	defer t.end()
	n := pipelineOrders
	if c == orderflow || c == reconciling { // so that they run for as long as the others
		n *= 3
	}
	b.results.add(name, string(c), "orders/s", t.runPipeline(n))
}

// runPipeline times n orders from the first request to the last commit of both consumers.
func (t *trial) runPipeline(n int) (perSecond float64) {
	t.up("order", "summary", "notification")
	if !t.watermill {
		t.up("ops")
	}
	var began time.Time
	for _, orders := range []int{n / 20, n} { // the first lot opens connections and prepares statements
		var last string
		check(t.dbs["summary"].QueryRow(t.b.ctx, "SELECT coalesce(max(order_id), '') FROM summaries").Scan(&last))
		began = time.Now()
		t.post(orders, 0)
		t.await(orders, func() int { return t.count("summary", "SELECT count(*) FROM history WHERE order_id > $1", last) })
		t.await(orders, func() int {
			return t.count("notification", "SELECT count(*) FROM notifications WHERE order_id > $1", last)
		})
	}
	return float64(n) / time.Since(began).Seconds()
}
