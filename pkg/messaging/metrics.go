package messaging

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/store"
)

const (
	guardApplied  = "applied"
	guardStale    = "stale"
	guardRejected = "rejected"

	// backlogCountLimit keeps a scrape cheap however many rows are pending.
	backlogCountLimit = 10_000
	scrapeTimeout     = 2 * time.Second
)

// metrics takes its labels from the configuration and never from a message, which bounds them. Each
// series is made at zero, since a rate cannot see the first event of a series that starts at one.
type metrics struct {
	registerer prometheus.Registerer

	brokerErrors *prometheus.CounterVec
	collisions   prometheus.Counter

	attempts, republished, confirms prometheus.Counter
	publishFailures                 *prometheus.CounterVec
	confirmTime                     prometheus.Observer

	consumed, acks, retries, deadLetters, redeliveries, failedTransactions, guards *prometheus.CounterVec
	handlingTime, effectTime                                                       *prometheus.HistogramVec
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	m := &metrics{registerer: registerer}
	m.brokerErrors = m.counters("broker_errors_total", "Connections that failed or were lost, and channels the broker closed.", "scope")
	m.brokerErrors.WithLabelValues("connection")
	m.brokerErrors.WithLabelValues("channel")
	m.collisions = m.counters("transaction_retries_total", "Transactions run again after a deadlock or serialization failure.").WithLabelValues()

	m.consumed = m.counters("consumed_total", "Deliveries by outcome: success, failure or duplicate.", "queue", "outcome")
	m.acks = m.counters("acks_total", "Deliveries acknowledged.", "queue")
	m.retries = m.counters("retries_total", "Messages sent to a retry queue.", "queue")
	m.deadLetters = m.counters("dead_letters_total", "Messages this consumer sent to the dead-letter exchange.", "queue", "reason")
	m.redeliveries = m.counters("redeliveries_total", "Deliveries that the broker flagged as redelivered.", "queue")
	m.failedTransactions = m.counters("failed_transactions_total", "Consumer transactions that did not commit.", "queue")
	m.guards = m.counters("guard_outcomes_total", "State-transition guards by outcome: applied, stale or rejected.", "queue", "outcome")
	m.handlingTime = m.histograms("handling_duration_seconds", "Length of the transaction that handled a message.", "queue")
	m.effectTime = m.histograms("commit_to_effect_seconds", "Time from the producer's transaction to the consumer's commit.", "queue")
	return m
}

func (m *metrics) counters(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.With(m.registerer).NewCounterVec(prometheus.CounterOpts{Namespace: "messaging", Name: name, Help: help}, labels)
}

func (m *metrics) histograms(name, help string, labels ...string) *prometheus.HistogramVec {
	return promauto.With(m.registerer).NewHistogramVec(prometheus.HistogramOpts{
		Namespace: "messaging", Name: name, Help: help,
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60, 600},
	}, labels)
}

func (m *metrics) brokerError(scope string) { m.brokerErrors.WithLabelValues(scope).Inc() }

func (m *metrics) watchRelay(r *relay) {
	m.attempts = m.counters("publish_attempts_total", "Outbox rows handed to the broker.").WithLabelValues()
	m.republished = m.counters("publish_retries_total", "Attempts that were not a row's first.").WithLabelValues()
	m.confirms = m.counters("publish_confirms_total", "Attempts that were confirmed and not returned.").WithLabelValues()
	m.publishFailures = m.counters("publish_failures_total", "Other attempts, by reason.", "reason")
	for _, err := range []error{broker.ErrTimeout, broker.ErrReturned, broker.ErrNacked, broker.ErrNeverAccepted, nil} {
		m.publishFailures.WithLabelValues(publishFailureReason(err))
	}
	m.confirmTime = m.histograms("publish_confirm_duration_seconds", "Time from a batch's first publish to its last confirm.").WithLabelValues()
	if m.registerer != nil {
		m.registerer.MustRegister(newRelayCollector(r))
	}
}

func publishFailureReason(err error) string {
	switch {
	case errors.Is(err, broker.ErrTimeout):
		return "timeout"
	case errors.Is(err, broker.ErrReturned):
		return "returned"
	case errors.Is(err, broker.ErrNacked):
		return "nack"
	case errors.Is(err, broker.ErrNeverAccepted):
		return "parked"
	}
	return "connection"
}

func (m *metrics) published(rows []store.ClaimOutboxRow, results []error, took time.Duration) {
	m.attempts.Add(float64(len(rows)))
	m.confirmTime.Observe(took.Seconds())
	for i, row := range rows {
		if row.Attempts > 0 {
			m.republished.Inc()
		}
		if results[i] == nil {
			m.confirms.Inc()
		} else {
			m.publishFailures.WithLabelValues(publishFailureReason(results[i])).Inc()
		}
	}
}

// relayCollector reads the outbox when it is scraped, so an idle service runs no queries for it.
type relayCollector struct {
	relay                                       *relay
	pending, parked, oldest, blocked, connected *prometheus.Desc
}

func newRelayCollector(r *relay) relayCollector {
	describe := func(name, help string) *prometheus.Desc { return prometheus.NewDesc("messaging_"+name, help, nil, nil) }
	return relayCollector{
		relay:     r,
		pending:   describe("outbox_pending", "Rows waiting to be published. Above 10,000 it is an upper estimate."),
		parked:    describe("outbox_parked", "Rows that the broker will never accept."),
		oldest:    describe("outbox_oldest_pending_age_seconds", "Age of the oldest pending row."),
		blocked:   describe("publisher_blocked", "1 while a broker alarm blocks the relay."),
		connected: describe("publisher_up", "1 while the relay can publish."),
	}
}

func (c relayCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{c.pending, c.parked, c.oldest, c.blocked, c.connected} {
		out <- desc
	}
}

// Collect leaves the outbox gauges out while the database is down: absent is the truth, and zero is not.
func (c relayCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value)
	}
	oneIf := map[bool]float64{true: 1}
	gauge(c.blocked, oneIf[c.relay.sender.Blocked()])
	gauge(c.connected, oneIf[c.relay.health.get() == nil])
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	if backlog, err := store.New(c.relay.bus.pool).OutboxBacklog(ctx, backlogCountLimit); err == nil {
		gauge(c.pending, float64(backlog.Pending))
		gauge(c.parked, float64(backlog.Parked))
		gauge(c.oldest, backlog.OldestSeconds)
	}
}

type consumerMetrics struct {
	successes, failures, duplicates, acks, retries, redeliveries, failedTransactions, rejected prometheus.Counter

	deadLetters              map[string]prometheus.Counter
	handlingTime, effectTime prometheus.Observer
}

func (m *metrics) forQueue(queue string) consumerMetrics {
	m.guards.WithLabelValues(queue, guardApplied)
	m.guards.WithLabelValues(queue, guardStale)
	return consumerMetrics{
		successes:          m.consumed.WithLabelValues(queue, "success"),
		failures:           m.consumed.WithLabelValues(queue, "failure"),
		duplicates:         m.consumed.WithLabelValues(queue, "duplicate"),
		acks:               m.acks.WithLabelValues(queue),
		retries:            m.retries.WithLabelValues(queue),
		redeliveries:       m.redeliveries.WithLabelValues(queue),
		failedTransactions: m.failedTransactions.WithLabelValues(queue),
		rejected:           m.guards.WithLabelValues(queue, guardRejected),
		deadLetters: map[string]prometheus.Counter{
			broker.ReasonFailed:     m.deadLetters.WithLabelValues(queue, broker.ReasonFailed),
			broker.ReasonUnreadable: m.deadLetters.WithLabelValues(queue, broker.ReasonUnreadable),
		},
		handlingTime: m.handlingTime.WithLabelValues(queue),
		effectTime:   m.effectTime.WithLabelValues(queue),
	}
}

func (m consumerMetrics) handled(d *delivery, took time.Duration) {
	m.successes.Inc()
	m.handlingTime.Observe(took.Seconds())
	if written, err := time.Parse(time.RFC3339Nano, d.Headers[broker.HeaderTime]); err == nil {
		m.effectTime.Observe(max(time.Since(written), 0).Seconds())
	}
}

func (m consumerMetrics) failed(f failure) {
	m.failures.Inc()
	if f.guarded {
		m.rejected.Inc()
	}
	if f.retry {
		m.retries.Inc()
	} else {
		m.deadLetters[f.Reason].Inc()
	}
}
