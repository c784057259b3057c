package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	steadyRate = 100
	warmUp     = 30
	// leastSamples is shared among the runs, and the 99th percentile is taken from all of them together.
	leastSamples = 10_000
	// underLoad starts the names of the measures that the plot is drawn from.
	underLoad = "latency under load, "
	stepTime  = 2 * time.Second
	// overloaded is a median past which there is no point in offering more.
	overloaded = 500.0
)

func (b *bench) latency(name string, c contender) {
	t := b.newTrial(c, "quorum")
	defer t.end()
	t.up("order", "summary", "notification")
	n := (leastSamples + b.Runs - 1) / b.Runs
	if c == defaults {
		n = 2 * steadyRate
	}
	delays := t.delaysAt(steadyRate, n)
	b.results.add(name+" median", string(c), "ms", percentile(delays, 50))
	b.results.add(name+" p99", string(c), "ms", percentile(delays, 99))
	b.delays[c] = append(b.delays[c], delays...)
	b.results.find(name+" p99", string(c)).Median = percentile(b.delays[c], 99)
}

func (b *bench) latencyUnderLoad(_ string, c contender) {
	t := b.newTrial(c, "quorum")
	defer t.end()
	t.up("order", "summary", "notification")
	for _, rate := range []int{100, 200, 400, 800} {
		median := percentile(t.delaysAt(rate, rate*int(stepTime.Seconds())), 50)
		b.results.add(fmt.Sprint(underLoad, rate, "/s"), string(c), "ms", median)
		if median > overloaded {
			return
		}
	}
}

func offeredRate(measure string) (rate float64, ok bool) {
	rate, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimPrefix(measure, underLoad), "/s"), 64)
	return rate, err == nil
}

// delaysAt offers orders at a fixed rate, and compares the server's own commit timestamps. It returns milliseconds.
func (t *trial) delaysAt(rate, n int) (delays []float64) {
	before := t.count("summary", "SELECT count(*) FROM history")
	t.post(warmUp+n, time.Second/time.Duration(rate))
	t.await(before+warmUp+n, func() int { return t.count("summary", "SELECT count(*) FROM history") })
	const committed = "SELECT 1000 * extract(epoch FROM pg_xact_commit_timestamp(xmin))::float8 FROM "
	placed, handled := t.floats("order", committed+"orders ORDER BY id"), t.floats("summary", committed+"summaries ORDER BY order_id")
	for i := before + warmUp; i < len(handled); i++ {
		delays = append(delays, handled[i]-placed[i])
	}
	return delays
}

func (t *trial) floats(service, sql string) []float64 {
	return must(pgx.CollectRows(must(t.dbs[service].Query(t.b.ctx, sql)), pgx.RowTo[float64]))
}

func percentile(values []float64, p int) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)*p+99)/100-1]
}
