package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/orderflow/internal/broker"
)

type consumerVectors struct {
	consumed, acks, retries, deadLetters, redeliveries, failedTransactions *prometheus.CounterVec
	handlingTime, effectTime                                               *prometheus.HistogramVec
}

func (m *Metrics) newConsumerVectors() consumerVectors {
	return consumerVectors{
		consumed: m.counters("consumed_total",
			"Deliveries by outcome: success, failure, duplicate, held or passed_over.", "queue", "outcome"),
		acks: m.counters("acks_total",
			"Deliveries acknowledged.", "queue"),
		retries: m.counters("retries_total",
			"Messages sent to a retry queue.", "queue"),
		deadLetters: m.counters("dead_letters_total",
			"Messages this consumer sent to the dead-letter exchange.", "queue", "reason"),
		redeliveries: m.counters("redeliveries_total",
			"Deliveries that the broker flagged as redelivered.", "queue"),
		failedTransactions: m.counters("failed_transactions_total",
			"Consumer transactions that did not commit.", "queue"),
		handlingTime: m.histograms("handling_duration_seconds",
			"Length of the transaction that handled a message.", "queue"),
		effectTime: m.histograms("commit_to_effect_seconds",
			"Time from the producer's transaction to the consumer's commit.", "queue"),
	}
}

// Consumer holds one queue's metrics.
type Consumer struct {
	Successes, Failures, Duplicates    prometheus.Counter
	Held, PassedOver                   prometheus.Counter
	Acks, Retries, Redeliveries        prometheus.Counter
	FailedTransactions, RejectedGuards prometheus.Counter
	// DeadLetters is by reason.
	DeadLetters              map[string]prometheus.Counter
	HandlingTime, EffectTime prometheus.Observer
}

// ForQueue registers a consumer's metrics. The two functions are called at each scrape.
func (m *Metrics) ForQueue(queue string, stalled func() bool, oldest func() time.Duration) *Consumer {
	labels := prometheus.Labels{"queue": queue}
	m.gauge("consumer_stalled", "1 while the consumer holds messages and finishes none.", labels, oneIf(stalled))
	m.gauge("consumer_oldest_unacked_age_seconds", "How long the consumer has had its oldest unfinished message.",
		labels, func() float64 { return oldest().Seconds() })
	m.Guards(queue, 0, 0)

	v := m.consumers
	return &Consumer{
		Successes:          v.consumed.WithLabelValues(queue, "success"),
		Failures:           v.consumed.WithLabelValues(queue, "failure"),
		Duplicates:         v.consumed.WithLabelValues(queue, "duplicate"),
		Held:               v.consumed.WithLabelValues(queue, "held"),
		PassedOver:         v.consumed.WithLabelValues(queue, "passed_over"),
		Acks:               v.acks.WithLabelValues(queue),
		Retries:            v.retries.WithLabelValues(queue),
		Redeliveries:       v.redeliveries.WithLabelValues(queue),
		FailedTransactions: v.failedTransactions.WithLabelValues(queue),
		RejectedGuards:     m.guards.WithLabelValues(queue, "rejected"),
		DeadLetters: map[string]prometheus.Counter{
			broker.ReasonFailed:     v.deadLetters.WithLabelValues(queue, broker.ReasonFailed),
			broker.ReasonUnreadable: v.deadLetters.WithLabelValues(queue, broker.ReasonUnreadable),
		},
		HandlingTime: v.handlingTime.WithLabelValues(queue),
		EffectTime:   v.effectTime.WithLabelValues(queue),
	}
}
