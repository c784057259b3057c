package reconcile

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const scrapeTimeout = 4 * time.Second

// metrics holds counters, and measures the rest when it is scraped.
type metrics struct {
	reconciler                  *Reconciler
	gaps, abandoned, restores   prometheus.Counter
	lag, open, oldest, restored *prometheus.Desc
}

func newMetrics(h *Reconciler, registerer prometheus.Registerer) *metrics {
	counter := func(name, help string) prometheus.Counter {
		return promauto.With(registerer).NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, label, help string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, []string{label}, nil)
	}
	m := &metrics{
		reconciler: h,
		gaps:       counter("ops_gaps_found_total", "Published events found missing from a subscriber."),
		abandoned:  counter("ops_gaps_abandoned_total", "Missing events that could not be sent again, or were pruned unread."),
		restores:   counter("ops_restores_noticed_total", "Databases found to have gone back in time."),
		lag:        gauge("ops_reconcile_lag_seconds", "producer", "The age up to which an outbox has been read."),
		open:       gauge("ops_open_events", "queue", "Events not yet known to be processed, parked or discarded."),
		oldest:     gauge("ops_open_events_oldest_age_seconds", "queue", "How long the oldest of them has been open."),
		restored:   gauge("ops_restore_open", "restored", "1 while what a restored database forgot is not mended or dismissed."),
	}
	if h.Interval > 0 { // without passes, they would only say that none has run
		registerer.MustRegister(m)
	}
	return m
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{m.lag, m.open, m.oldest, m.restored} {
		out <- desc
	}
}

// Collect leaves out what it could not measure.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	gauge := func(desc *prometheus.Desc, value float64, label string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, label)
	}
	db := m.reconciler.db

	cursors, _ := db.ListCursors(ctx, m.reconciler.serviceNames())
	for _, cursor := range cursors {
		gauge(m.lag, time.Since(cursor.ReadThrough).Seconds(), cursor.Service)
	}
	counts, _ := db.CountOpen(ctx)
	for _, count := range counts {
		gauge(m.open, float64(count.Count), count.Queue)
		gauge(m.oldest, count.OldestSeconds, count.Queue)
	}
	restores, _ := db.ListRestores(ctx)
	for _, restore := range restores {
		gauge(m.restored, 1, restore.Service)
	}
}
