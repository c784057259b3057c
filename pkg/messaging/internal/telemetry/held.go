package telemetry

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/orderflow/pkg/messaging/internal/store"
)

// WatchHeld registers the gauges of an ordered queue, which are read at each scrape.
func (m *Metrics) WatchHeld(db store.DBTX, queue string) {
	if m.registerer == nil {
		return
	}
	describe := func(name, help string) *prometheus.Desc {
		return prometheus.NewDesc(namespace+"_"+name, help, nil, prometheus.Labels{"queue": queue})
	}
	m.registerer.MustRegister(heldCollector{
		queries: store.New(db),
		queue:   queue,
		events:  describe("held_events", "Events that wait for an earlier one of their aggregate."),
		oldest:  describe("held_oldest_age_seconds", "How long the oldest of them has waited."),
	})
}

type heldCollector struct {
	queries        *store.Queries
	queue          string
	events, oldest *prometheus.Desc
}

func (c heldCollector) Describe(out chan<- *prometheus.Desc) {
	out <- c.events
	out <- c.oldest
}

func (c heldCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	if held, err := c.queries.CountHeld(ctx, c.queue); err == nil {
		out <- prometheus.MustNewConstMetric(c.events, prometheus.GaugeValue, float64(held.Events))
		out <- prometheus.MustNewConstMetric(c.oldest, prometheus.GaugeValue, held.OldestSeconds)
	}
}
