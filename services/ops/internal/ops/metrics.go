package ops

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/messaging/operator"
)

const scrapeTimeout = 8 * time.Second

// metrics holds counters, and measures the rest when it is scraped.
type metrics struct {
	ops                               *Ops
	returns, gaps, abandoned          prometheus.Counter
	parked, depth, consumers, reached *prometheus.Desc
}

func newMetrics(o *Ops, registerer prometheus.Registerer) *metrics {
	counter := func(name, help string) prometheus.Counter {
		return promauto.With(registerer).NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	m := &metrics{
		ops:       o,
		returns:   counter("ops_automatic_returns_total", "Overflowed and expired messages sent back to their queue."),
		gaps:      counter("ops_gaps_found_total", "Published events found missing from a subscriber."),
		abandoned: counter("ops_gaps_abandoned_total", "Missing events that could not be sent again."),
		parked:    prometheus.NewDesc("ops_parked_messages", "Unresolved dead letters.", []string{"reason"}, nil),
		depth:     prometheus.NewDesc("ops_queue_messages", "Ready messages; kind is work, retry (all of a work queue's) or dead.", []string{"queue", "kind"}, nil),
		consumers: prometheus.NewDesc("ops_queue_consumers", "Consumers of a work queue.", []string{"queue"}, nil),
		reached:   prometheus.NewDesc("ops_broker_up", "1 if the broker answered this scrape.", nil, nil),
	}
	registerer.MustRegister(m)
	return m
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{m.parked, m.depth, m.consumers, m.reached} {
		out <- desc
	}
}

// Collect leaves out what it could not measure.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	status, err := m.ops.Status(ctx)
	if err != nil {
		return
	}
	for _, reason := range Reasons() {
		gauge(m.parked, int(status.DeadLetters[reason]), reason)
	}
	if slices.ContainsFunc(status.Unreachable, func(u opsapi.Unreachable) bool { return u.Service == brokerName }) {
		gauge(m.reached, 0)
		return
	}
	gauge(m.reached, 1)
	gauge(m.depth, status.DLQ, operator.DeadLetterQueue, "dead")
	for _, q := range status.Queues {
		gauge(m.depth, q.Ready, q.Queue, "work")
		gauge(m.depth, q.Retrying, q.Queue, "retry")
		gauge(m.consumers, q.Consumers, q.Queue)
	}
}
