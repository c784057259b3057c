package main

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"example.com/orderflow/bench/wire"
	"example.com/orderflow/pkg/loop"
)

const (
	// deadRows is how many jobs run before a measure that an old snapshot could slow.
	deadRows  = 100_000
	burstSize = 50
	written   = "SELECT coalesce(max(seq), 0) FROM written"
)

// size is the number that a contender such as "1000 tenants" begins with.
func (c contender) size() int { return must(strconv.Atoi(c.family())) }

// fillFor adds n due jobs. Their destination is SQL, in which n counts from 1.
func (t *trial) fillFor(n int, destination string) {
	must(t.dbs["worker"].Exec(t.b.ctx, `INSERT INTO messaging_jobs (id, kind, destination, args, state, due_at, first_due_at,
			aggregate_id, correlation_id, causation_id, traceparent, tracestate, headers)
		SELECT gen_random_uuid(), 'write', d, convert_to(format('{"N":"%s"}', d), 'UTF8'), 'waiting', now(), now(), '', '', '', '', '', ''
		FROM (SELECT `+destination+` AS d FROM generate_series(1, $1::int) n) destinations`, n))
}

func (t *trial) written() int { return t.count("worker", written) }

// pacedTenants runs one job for each of many new tenants, while each of so many others has a job that waits for its rate.
func (b *bench) pacedTenants(name string, c contender) {
	t := b.newWorker("orderflow paced")
	defer t.end()
	t.fillFor(2*c.size(), fmt.Sprintf("'old' || n %% %d", c.size()))
	t.await(c.size(), t.written)
	t.await(c.size(), func() int { return t.count("worker", "SELECT count(*) FROM messaging_jobs WHERE state = 'queued'") })
	t.settle()
	t.fillFor(jobBacklog, "'new' || n")
	b.results.add(name, string(c), "jobs/s", t.await(jobBacklog, func() int { return t.written() - c.size() }))
}

// besideBacklog is jobLatency while another destination, which is slow or paused, has so many jobs due.
func (b *bench) besideBacklog(name string, c contender) {
	t := b.newWorker(orderflow)
	defer t.end()
	if strings.HasSuffix(string(c), "paused") {
		must(t.dbs["worker"].Exec(b.ctx, "INSERT INTO messaging_job_holds (kind, destination, actor, reason) VALUES ('write', $1, '', '')", wire.Slow))
	}
	t.fillFor(c.size(), "'"+wire.Slow+"'")
	t.await(c.size(), func() int {
		time.Sleep(10 * pollEvery)
		return c.size() - t.count("worker", "SELECT count(*) FROM messaging_jobs WHERE state = 'waiting'")
	})
	t.settle()
	b.results.add(name, string(c), "ms", t.timeJobs())
}

// bursts times the last of many transactions that each add 50 jobs, one after another's jobs have ended.
func (b *bench) bursts(name string, c contender) {
	const last = 200
	t := b.newWorker(c)
	defer t.end()
	if c == oldSnapshot {
		defer t.holdSnapshot("worker")()
	}
	var began time.Time
	for burst := range deadRows/burstSize + last {
		if burst == deadRows/burstSize {
			began = time.Now()
		}
		timed(http.MethodPost, fmt.Sprint(t.Service("worker").URL, "/bursts?jobs=", burstSize), "")
		for t.written() < (burst+1)*burstSize {
			time.Sleep(time.Millisecond)
		}
	}
	b.results.add(name, string(c), "jobs/s", last*burstSize/time.Since(began).Seconds())
}

// comeback lets 10,000 destinations be down until their probes are as far apart as they get, and then has them all answer.
func (b *bench) comeback() {
	const name, destinations, outage = "10,000 destinations down", 10_000, 75 * time.Second
	t := b.newWorker("orderflow down")
	defer t.end()
	t.fillFor(destinations, "'tenant' || n")
	loop.Sleep(b.ctx, outage)
	const probes = "SELECT sum(attempts) FROM messaging_jobs"
	before := t.count("worker", probes)
	loop.Sleep(b.ctx, outage/5)
	b.results.add(name, "probes meanwhile", "probes/s", float64(t.count("worker", probes)-before)/(outage/5).Seconds())
	began := time.Now()
	timed(http.MethodPost, t.Service("worker").URL+"/up", "")
	t.await(destinations, t.written)
	b.results.add(name, "until all have resumed", "s", time.Since(began).Seconds())
}
