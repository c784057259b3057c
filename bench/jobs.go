package main

import (
	"time"

	"example.com/orderflow/bench/wire"
	"example.com/orderflow/pkg/events"
)

const (
	jobBacklog     = 4000
	latencyJobs    = 300
	orderedEvents  = 12_000
	eventsPerOrder = 3
)

// fillJobs adds jobs of a kind whose arguments are a format with their id, and that are due after a delay.
const fillJobs = `INSERT INTO messaging_jobs (id, kind, destination, args, state, due_at, first_due_at,
		aggregate_id, correlation_id, causation_id, traceparent, tracestate, headers)
	SELECT id::uuid, $2::text, $2::text, convert_to(format($3, id), 'UTF8'), 'waiting', now() + $5::interval, now() + $5::interval, id, id, id, $4, '', ''
	FROM (SELECT ` + orderID + ` AS id FROM generate_series(1, $1::int) n) ids`

func (b *bench) newWorker(c contender) *trial {
	t := b.newTrial(c, "quorum")
	t.up("worker")
	must(t.dbs["worker"].Exec(b.ctx, wire.JobTables))
	return t
}

func (b *bench) jobs(name string, c contender) {
	t := b.newWorker(c)
	defer t.end()
	t.Stop()
	if c.family() == "river" {
		must(t.dbs["worker"].Exec(b.ctx, `INSERT INTO river_job (kind, args, max_attempts)
			SELECT 'write', json_build_object('N', `+orderID+`), 25 FROM generate_series(1, $1::int) n`, jobBacklog))
	} else {
		must(t.dbs["worker"].Exec(b.ctx, fillJobs, jobBacklog, "write", `{"N":"%s"}`, wire.Traceparent, time.Duration(0)))
	}
	must(t.dbs["worker"].Exec(b.ctx, "ANALYZE"))
	check(t.Service("worker").Launch())
	perSecond := t.await(jobBacklog, t.written)
	t.await(jobBacklog, func() int { return t.count("worker", "SELECT count(DISTINCT n) FROM written") })
	b.results.add(name, string(c), "jobs/s", perSecond)
}

// jobLatency runs from the server's time of the commit that adds a job to the first line of its function.
func (b *bench) jobLatency(name string, c contender) {
	t := b.newWorker(c)
	defer t.end()
	b.results.add(name, string(c), "ms", t.timeJobs())
}

func (t *trial) timeJobs() (medianMS float64) {
	t.load("worker", "/jobs", "", warmUp+latencyJobs, time.Second/steadyRate)
	t.await(warmUp+latencyJobs, func() int { return t.count("worker", "SELECT count(*) FROM written") })
	waits := t.floats("worker", `SELECT 1000 * extract(epoch FROM w.started_at - pg_xact_commit_timestamp(m.xmin))::float8
		FROM marks m JOIN written w USING (n) ORDER BY n`)
	return percentile(waits[warmUp:], 50)
}

// strictOrder has each order's first event come before any second one, and so on.
func (b *bench) strictOrder(name string, c contender) {
	t := b.newTrial(c, "quorum")
	defer t.end()
	t.prepare("worker")
	t.publishVersions("", events.SummaryQueue, orderedEvents/eventsPerOrder, eventsPerOrder)
	check(t.Service("worker").Launch())
	b.results.add(name, string(c), "messages/s", t.await(orderedEvents, func() int {
		time.Sleep(2 * pollEvery)
		return t.count("worker", "SELECT count(*) FROM history")
	}))
}
