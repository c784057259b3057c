// Package telemetry holds the library's metrics and spans. docs/monitoring.md lists them.
package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const namespace = "messaging"

// Metrics takes its labels from the configuration and never from a message, which bounds them. Each
// series is made at zero, since a rate cannot see the first event of a series that starts at one.
type Metrics struct {
	// Collisions counts the transactions that were run again.
	Collisions prometheus.Counter

	registerer   prometheus.Registerer
	brokerErrors *prometheus.CounterVec
	guards       *prometheus.CounterVec
	consumers    consumerVectors
}

// NewMetrics registers the metrics that every bus has. The registerer may be nil.
func NewMetrics(registerer prometheus.Registerer) *Metrics {
	m := &Metrics{registerer: registerer}
	m.Collisions = m.counter("transaction_retries_total",
		"Transactions run again after a deadlock or serialization failure.")
	m.brokerErrors = m.counters("broker_errors_total",
		"Connections that failed or were lost, and channels the broker closed.", "scope")
	m.brokerErrors.WithLabelValues("connection")
	m.brokerErrors.WithLabelValues("channel")
	m.guards = m.counters("guard_outcomes_total",
		"State-transition guards by outcome: applied, stale or rejected.", "queue", "outcome")
	m.consumers = m.newConsumerVectors()
	return m
}

// BrokerError counts a lost "connection" or "channel".
func (m *Metrics) BrokerError(scope string) { m.brokerErrors.WithLabelValues(scope).Inc() }

// Guards counts the guards of a transaction that has committed.
func (m *Metrics) Guards(queue string, applied, stale int) {
	m.guards.WithLabelValues(queue, "applied").Add(float64(applied))
	m.guards.WithLabelValues(queue, "stale").Add(float64(stale))
}

func (m *Metrics) counter(name, help string) prometheus.Counter {
	return m.counters(name, help).WithLabelValues()
}

func (m *Metrics) counters(name, help string, labels ...string) *prometheus.CounterVec {
	options := prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}
	return promauto.With(m.registerer).NewCounterVec(options, labels)
}

func (m *Metrics) histograms(name, help string, labels ...string) *prometheus.HistogramVec {
	return promauto.With(m.registerer).NewHistogramVec(prometheus.HistogramOpts{
		Namespace: namespace, Name: name, Help: help,
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60, 600},
	}, labels)
}

func (m *Metrics) gauge(name, help string, labels prometheus.Labels, read func() float64) {
	options := prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help, ConstLabels: labels}
	promauto.With(m.registerer).NewGaugeFunc(options, read)
}

func oneIf(condition func() bool) func() float64 {
	return func() float64 {
		if condition() {
			return 1
		}
		return 0
	}
}
