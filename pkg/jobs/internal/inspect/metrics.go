package inspect

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/orderflow/pkg/jobs/internal/store"
)

const scrapeTimeout = 2 * time.Second

// RegisterMetrics registers the gauges, which are read at each scrape, and returns the counter of attempts.
// The registerer may be nil.
func RegisterMetrics(registerer prometheus.Registerer, queries *store.Queries) *prometheus.CounterVec {
	if registerer != nil {
		registerer.MustRegister(collector{
			queries: queries,
			jobs: prometheus.NewDesc("jobs_unfinished",
				"Jobs by standing: due, queued, retrying, paused or parked. Each stops at 10,000.", []string{"kind", "standing"}, nil),
			unknown: prometheus.NewDesc("jobs_unknown_outcomes",
				"Those of them with an attempt whose outcome is unknown.", []string{"kind"}, nil),
			oldest: prometheus.NewDesc("jobs_oldest_due_age_seconds",
				"How long the oldest due job has waited for a worker.", []string{"kind"}, nil),
			pauses: prometheus.NewDesc("jobs_paused_destinations", "Destinations that are down, and kinds or destinations that an operator has paused.", nil, nil),
		})
	}
	return promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{
		Name: "jobs_attempts_total", Help: "Attempts by result: done, failed, unknown, deferred, down or parked.",
	}, []string{"kind", "result"})
}

type collector struct {
	queries                       *store.Queries
	jobs, unknown, oldest, pauses *prometheus.Desc
}

func (c collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{c.jobs, c.unknown, c.oldest, c.pauses} {
		out <- desc
	}
}

// Collect leaves the gauges out while the database is down.
func (c collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	s, err := status(ctx, c.queries)
	if err != nil {
		return
	}
	gauge(c.pauses, float64(len(s.Pauses)))
	for _, k := range s.Kinds {
		gauge(c.jobs, float64(k.Due), k.Kind, "due")
		gauge(c.jobs, float64(k.Queued), k.Kind, "queued")
		gauge(c.jobs, float64(k.Retrying), k.Kind, "retrying")
		gauge(c.jobs, float64(k.Paused), k.Kind, "paused")
		gauge(c.jobs, float64(k.Parked), k.Kind, "parked")
		gauge(c.unknown, float64(k.Unknown), k.Kind)
		gauge(c.oldest, k.OldestDueSeconds, k.Kind)
	}
}
