package attention

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/queues"
)

const scrapeTimeout = 8 * time.Second

type collector struct {
	watch                                       *Watch
	concerns, parked, depth, consumers, reached *prometheus.Desc
}

// Collector looks whenever it is scraped.
func (w *Watch) Collector() prometheus.Collector {
	gauge := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
	return collector{
		watch:     w,
		concerns:  gauge("ops_attention", "What needs a person: the sum of the counts that orderctl attention lists, by kind and service.", "kind", "of"),
		parked:    gauge("ops_parked_messages", "Unresolved dead letters.", "reason"),
		depth:     gauge("ops_queue_messages", "Ready messages; kind is work, retry (all of a work queue's) or dead.", "queue", "kind"),
		consumers: gauge("ops_queue_consumers", "Consumers of a work queue.", "queue"),
		reached:   gauge("ops_broker_up", "1 if the broker answered this scrape."),
	}
}

func (c collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{c.concerns, c.parked, c.depth, c.consumers, c.reached} {
		out <- desc
	}
}

// Collect leaves out what it could not measure.
func (c collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value *int, labels ...string) {
		if value != nil {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(*value), labels...)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	status, list, err := c.watch.Look(ctx)
	if postgres.Unavailable(err) {
		gauge(c.concerns, new(1), databaseDown, "ops") // as List says
	}
	if err != nil {
		return
	}
	sums := map[[2]string]int{}
	for _, concern := range list.Items {
		sums[[2]string{concern.Kind, concern.Service}] += int(concern.Count)
	}
	for labels, sum := range sums {
		gauge(c.concerns, &sum, labels[:]...)
	}
	for _, reason := range deadletters.Reasons() {
		gauge(c.parked, new(int(status.DeadLetters[reason])), reason)
	}
	brokerUp := 0
	if status.DLQ != nil {
		brokerUp = 1
	}
	gauge(c.reached, &brokerUp)
	gauge(c.depth, status.DLQ, queues.DeadLetterQueue, "dead")
	for _, q := range status.Queues {
		gauge(c.depth, q.Ready, q.Queue, "work")
		gauge(c.depth, q.Retrying, q.Queue, "retry")
		gauge(c.consumers, q.Consumers, q.Queue)
	}
}
