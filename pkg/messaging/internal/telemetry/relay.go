package telemetry

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging/internal/store"
)

const scrapeTimeout = 2 * time.Second

// Relay observes a publisher.
type Relay struct {
	log *slog.Logger

	attempts, republished, confirms prometheus.Counter
	failures                        *prometheus.CounterVec
	confirmTime                     prometheus.Observer
}

// ForRelay registers a publisher's metrics. The two functions are called at each scrape.
func (m *Metrics) ForRelay(db store.DBTX, log *slog.Logger, up, blocked func() bool) *Relay {
	m.gauge("publisher_up", "1 while the relay can publish.", nil, oneIf(up))
	m.gauge("publisher_blocked", "1 while a broker alarm blocks the relay.", nil, oneIf(blocked))
	if m.registerer != nil {
		m.registerer.MustRegister(newOutboxCollector(db))
	}
	r := &Relay{
		log:         log,
		attempts:    m.counter("publish_attempts_total", "Outbox rows handed to the broker."),
		republished: m.counter("publish_retries_total", "Attempts that were not a row's first."),
		confirms:    m.counter("publish_confirms_total", "Attempts that were confirmed and not returned."),
		failures:    m.counters("publish_failures_total", "Other attempts, by reason.", "reason"),
		confirmTime: m.histograms("publish_confirm_duration_seconds",
			"Time from a batch's first publish to its last confirm.").WithLabelValues(),
	}
	for _, err := range []error{broker.ErrTimeout, broker.ErrReturned, broker.ErrNacked, broker.ErrNeverAccepted, nil} {
		r.failures.WithLabelValues(failureReason(err))
	}
	return r
}

// Published counts, traces and logs a batch, given the broker's answer to each row.
func (r *Relay) Published(
	ctx context.Context, rows []store.ClaimOutboxRow, messages []broker.Outgoing, results []error, began time.Time,
) {
	r.attempts.Add(float64(len(rows)))
	r.confirmTime.Observe(time.Since(began).Seconds())
	for i, row := range rows {
		if row.Attempts > 0 {
			r.republished.Inc()
		}
		if results[i] == nil {
			r.confirms.Inc()
		} else {
			r.failures.WithLabelValues(failureReason(results[i])).Inc()
		}
		ctx := InTraceOf(ctx, messages[i].Message)
		sendSpan(ctx, messages[i], began, results[i])
		r.report(ctx, row, results[i])
	}
}

func (r *Relay) report(ctx context.Context, row store.ClaimOutboxRow, result error) {
	level, what := slog.LevelDebug, "message published"
	if errors.Is(result, broker.ErrNeverAccepted) {
		level, what = slog.LevelError, "message parked in the outbox"
	} else if result != nil {
		level, what = slog.LevelWarn, "message not confirmed; it stays pending"
	}
	if !r.log.Enabled(ctx, level) {
		return
	}
	r.log.Log(ctx, level, what,
		"message_id", row.MessageID,
		"correlation_id", text.Bounded(row.CorrelationID, broker.MaxName),
		"causation_id", row.CausationID,
		"routing_key", text.Bounded(row.Type, broker.MaxName),
		"aggregate_id", row.AggregateID,
		"attempt", row.Attempts+1,
		"error", result)
}

func failureReason(err error) string {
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

// outboxCollector reads the outbox when it is scraped, so an idle service runs no queries for it.
type outboxCollector struct {
	queries                 *store.Queries
	pending, parked, oldest *prometheus.Desc
}

func newOutboxCollector(db store.DBTX) outboxCollector {
	describe := func(name, help string) *prometheus.Desc {
		return prometheus.NewDesc(namespace+"_"+name, help, nil, nil)
	}
	return outboxCollector{
		queries: store.New(db),
		pending: describe("outbox_pending", "Rows waiting to be published. Above 10,000 it is an upper estimate."),
		parked:  describe("outbox_parked", "Rows that the broker will never accept."),
		oldest:  describe("outbox_oldest_pending_age_seconds", "Age of the oldest pending row."),
	}
}

func (c outboxCollector) Describe(out chan<- *prometheus.Desc) {
	out <- c.pending
	out <- c.parked
	out <- c.oldest
}

// Collect leaves the gauges out while the database is down: absent is the truth, and zero is not.
func (c outboxCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	backlog, err := c.queries.OutboxBacklog(ctx, store.BacklogCountLimit)
	if err != nil {
		return
	}
	out <- prometheus.MustNewConstMetric(c.pending, prometheus.GaugeValue, float64(backlog.Pending))
	out <- prometheus.MustNewConstMetric(c.parked, prometheus.GaugeValue, float64(backlog.Parked))
	out <- prometheus.MustNewConstMetric(c.oldest, prometheus.GaugeValue, backlog.OldestSeconds)
}
