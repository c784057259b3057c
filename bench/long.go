package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/dev/stack"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/loop"
)

// growth drains n rows through the relay and both consumers, then runs the pipeline on the tables that leaves.
func (b *bench) growth(size string, n int) {
	t := b.newTrial(orderflow, "quorum")
	defer t.end()
	t.prepare("order", "summary", "notification")
	t.fillOutbox(n)
	b.results.add("growth: drain", size, "messages/s", t.drainOutbox(n))
	check(t.Service("notification").Launch())
	t.drainSummaries("summary", n)
	t.await(n, func() int { return n - t.depth(events.NotificationQueue) })
	t.await(n, func() int { return t.count("notification", "SELECT count(*) FROM notifications") })
	for _, service := range []string{"order", "summary", "notification"} {
		b.results.add("peak memory, "+size, service, "MiB", peakMemory(t.Service(service)))
	}
	// Rows that are kept were written over days. They have been vacuumed, and reconciled long ago.
	t.Stop()
	t.settle()
	t.Service("ops").Env = append(t.Service("ops").Env, "RECONCILE_GRACE=1h")
	b.results.add("growth: pipeline", size, "orders/s", t.runPipeline(4*pipelineOrders))
	t.pages(size, n)
	b.results.add("peak memory, "+size, "ops", "MiB", peakMemory(t.Service("ops")))
}

// peakMemory needs Linux.
func peakMemory(service *stack.Service) float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", service.PID())))
	return must(strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)) / 1024
}

// recovery lets 50,000 orders overflow the classic queues, then starts the consumers.
func (b *bench) recovery() {
	const n, kept = 50_000, 300
	t := b.newTrial(orderflow, "classic")
	defer t.end()
	t.up("order", "ops")
	t.fillOutbox(n)
	t.await(2*(n-kept), func() int {
		time.Sleep(10 * pollEvery)
		return t.count("ops", "SELECT count(*) FROM dead_letters")
	})
	began := time.Now()
	t.up("summary", "notification")
	for service, table := range map[string]string{"summary": "history", "notification": "notifications"} {
		t.await(n, func() int {
			time.Sleep(10 * pollEvery)
			return t.count(service, "SELECT count(*) FROM "+table)
		})
	}
	b.results.add("recovery of 50,000 in classic", string(orderflow), "s", time.Since(began).Seconds())
}

// idle counts every statement in the server's log, BEGIN, COMMIT and the pool's pings among them.
func (b *bench) idle() {
	const settle, window = 3 * time.Second, 30 * time.Second
	t := b.newTrial(orderflow, "quorum")
	defer t.end()
	services := []string{"order", "summary", "notification", "ops"}
	check(t.Provision(b.ctx, services...))
	admin := must(pgx.Connect(b.ctx, t.Endpoints.Postgres))
	for _, service := range services {
		must(admin.Exec(b.ctx, fmt.Sprintf("ALTER ROLE %s_%s SET log_statement = 'all'", t.Name, service)))
	}
	check(admin.Close(b.ctx))
	t.up(services...)
	loop.Sleep(b.ctx, settle)
	before := len(b.servers.Postgres.Log())
	loop.Sleep(b.ctx, window)
	log := b.servers.Postgres.Log()[before:]
	for _, service := range services {
		statements := regexp.MustCompile(fmt.Sprintf(`<%s_%s> LOG:  (statement|execute)`, t.Name, service)).FindAllString(log, -1)
		b.results.add("idle", service, "queries/s", float64(len(statements))/window.Seconds())
	}
}
