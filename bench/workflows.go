package main

import (
	"fmt"
	"net/http"
	"time"

	"example.com/orderflow/bench/wire"
)

const (
	workflowCount = 4000
	sleepers      = 1_000_000
	lateWorkflows = "workflows after 100,000 calls"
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
	if c == oldSnapshot {
		defer t.holdSnapshot("worker")()
	}
	warmUp := workflowCount / 20 // which opens connections and prepares statements
	if name == lateWorkflows {
		warmUp = deadRows / wire.Steps
	}
	var began time.Time
	total := 0
	for _, n := range []int{warmUp, workflowCount} {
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

// family times one parent from its start to the end of its last child.
func (b *bench) family(name string, c contender) {
	t := b.newWorker(orderflow)
	defer t.end()
	began := time.Now()
	t.load("worker", fmt.Sprint("/families?children=", c.size()), "", 1, 0)
	t.await(c.size()+1, func() int {
		return t.count("worker", "SELECT count(*) FROM messaging_workflows WHERE finished_at IS NOT NULL")
	})
	b.results.add(name, string(c), "children/s", float64(c.size())/time.Since(began).Seconds())
}

// labelSearch lists the 20 workflows of one seller among so many.
func (b *bench) labelSearch(name string, c contender) {
	t := b.newWorker(orderflow)
	defer t.end()
	must(t.dbs["worker"].Exec(b.ctx, `WITH ids AS (SELECT n, `+orderID+` AS id FROM generate_series(1, $1::int) n),
		workflows AS (INSERT INTO messaging_workflows (kind, id, state) SELECT 'steps', id, 'calling' FROM ids)
		INSERT INTO messaging_workflow_links SELECT 'steps', id, 'label', 'seller', n % ($1 / 20) FROM ids`, c.size()))
	t.settle()
	b.results.add(name, string(c), "ms", medianTime(201, http.MethodGet, t.Service("worker").URL+"/workflows?seller=7", ""))
}
