package main

import (
	"time"

	"example.com/orderflow/bench/wire"
)

const (
	workflowCount = 4000
	sleepers      = 1_000_000
)

// workflows times them from the first request to the end of the last.
func (b *bench) workflows(name string, c contender) {
	t := b.newWorker(c)
	defer t.end()
	finished := "SELECT count(*) FROM messaging_workflows WHERE kind = 'steps' AND finished_at IS NOT NULL"
	if c.family() == "dbos" {
		finished = "SELECT count(*) FROM dbos.workflow_status WHERE status = 'SUCCESS'"
	}
	if c == besideSleepers {
		t.fillSleepers()
	}
	var began time.Time
	total := 0
	for _, n := range []int{workflowCount / 20, workflowCount} { // the first lot opens connections and prepares statements
		began, total = time.Now(), total+n
		t.load("worker", "/workflows", "", n, 0)
		t.await(total, func() int { return t.count("worker", finished) })
	}
	b.results.add(name, string(c), "workflows/s", workflowCount/time.Since(began).Seconds())
}

// fillSleepers adds workflows that each wait for a timer a day away.
func (t *trial) fillSleepers() {
	db := t.dbs["worker"]
	must(db.Exec(t.b.ctx, `INSERT INTO messaging_workflows (kind, id, state) SELECT 'steps', `+orderID+`, 'calling' FROM generate_series(1, $1::int) n`, sleepers))
	must(db.Exec(t.b.ctx, fillJobs, sleepers, "workflow-timer", `{"kind":"steps","id":"%s"}`, wire.Traceparent, 24*time.Hour))
	t.settle()
}
