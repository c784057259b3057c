package workflow

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const scrapeTimeout = 2 * time.Second

func (h *Host) registerMetrics() {
	h.steps = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "workflow_steps_total", Help: "Messages delivered to workflows, by outcome: handled, ignored, held or unhandled.",
	}, []string{"kind", "outcome"})
	if h.config.Metrics == nil {
		return
	}
	h.config.Metrics.MustRegister(h.steps, census{
		host:       h,
		unfinished: prometheus.NewDesc("workflow_unfinished", "Workflows that have not finished, by state.", []string{"kind", "state"}, nil),
		inReview:   prometheus.NewDesc("workflow_in_review", "Workflows that wait for a person.", []string{"kind"}, nil),
	})
}

// census counts workflows at each scrape. While the database does not answer, its gauges are absent.
type census struct {
	host                 *Host
	unfinished, inReview *prometheus.Desc
}

func (c census) Describe(out chan<- *prometheus.Desc) {
	out <- c.unfinished
	out <- c.inReview
}

func (c census) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	counts, err := c.host.queries.CountUnfinished(ctx)
	if err != nil {
		return
	}
	byState, inReview := map[[2]string]int64{}, map[string]int64{}
	for _, count := range counts {
		byState[[2]string{count.Kind, count.State}] = count.Unfinished
		inReview[count.Kind] += count.InReview
	}
	for kind, d := range c.host.kinds {
		out <- prometheus.MustNewConstMetric(c.inReview, prometheus.GaugeValue, float64(inReview[kind]), kind)
		for _, state := range d.States {
			out <- prometheus.MustNewConstMetric(c.unfinished, prometheus.GaugeValue, float64(byState[[2]string{kind, state.Name}]), kind, state.Name)
		}
	}
}
