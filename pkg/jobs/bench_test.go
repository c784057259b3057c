package jobs_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/orderflow/pkg/jobs"
)

// BenchmarkJobs gives the figures in docs/jobs.md: the medians of adding, cancelling, and the wait from a commit
// to its job's start, and how late a timer starts.
func BenchmarkJobs(b *testing.B) {
	for _, timers := range []int{0, 1_000_000} {
		b.Run(fmt.Sprint(timers, " timers"), func(b *testing.B) {
			r := startRig(b)
			started := make(chan time.Time)
			p := r.replica(jobs.Do(func(context.Context, attempt) error {
				started <- time.Now()
				return nil
			}))
			r.Exec(db, `INSERT INTO messaging_jobs (id, kind, key, destination, args, state, due_at, first_due_at,
					aggregate_id, correlation_id, causation_id, traceparent, tracestate, headers)
				SELECT gen_random_uuid(), 'call', 'waiting ' || n, 'call', '{}', 'waiting', due, due, n, n, n, '', '', ''
				FROM generate_series(1, $1::int) n, LATERAL (SELECT now() + '1 day' + n * interval '1 s' AS due) d`, timers)
			r.Exec(db, "VACUUM ANALYZE messaging_jobs")

			times := map[string][]time.Duration{}
			note := func(name string, began, ended time.Time) { times[name] = append(times[name], ended.Sub(began)) }
			for i := 0; b.Loop(); i++ {
				key, began := fmt.Sprint(i), time.Now()
				p.add("timer", jobs.Key(key), jobs.After(time.Hour))
				added := time.Now()
				p.cancel(key)
				note("add", began, added)
				note("cancel", added, time.Now())
				p.add("now")
				committed := time.Now()
				note("start", committed, <-started)
			}
			for range 10 {
				due := time.Now().Add(100 * time.Millisecond)
				p.add("soon", jobs.At(due))
				note("late", due, <-started)
			}
			for name, all := range times {
				slices.Sort(all)
				b.ReportMetric(all[len(all)/2].Seconds()*1000, name+"-ms")
				b.ReportMetric(all[len(all)-1].Seconds()*1000, name+"-worst-ms")
			}
		})
	}
}
