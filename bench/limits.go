package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/orderflow/bench/wire"
	"example.com/orderflow/dev/stack"
)

// timed makes a request that must succeed, and returns its Location and the milliseconds that it took.
func timed(method, url, body string) (location string, ms float64) {
	request := must(http.NewRequest(method, url, strings.NewReader(body)))
	request.SetBasicAuth(stack.OpsUser, stack.OpsPassword)
	began := time.Now()
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer func() { _ = response.Body.Close() }()
	must(io.Copy(io.Discard, response.Body))
	if response.StatusCode >= http.StatusMultipleChoices {
		check(fmt.Errorf("%s %s: %s", method, url, response.Status))
	}
	return response.Header.Get("Location"), time.Since(began).Seconds() * 1000
}

func medianTime(tries int, method, url, body string) float64 {
	times := make([]float64, tries)
	for i := range times {
		_, times[i] = timed(method, url, body)
	}
	return percentile(times, 50)
}

// largeOrders leaves a backlog of orders that are a mebibyte of "<", and reads full pages of them.
func (b *bench) largeOrders() {
	const n, lines, readers = 200, 4000, 3
	t := b.newTrial(orderflow, "quorum", "SMTP_URL="+b.servers.Endpoints.SMTP)
	defer t.end()
	t.up("order", "ops")
	item := `{"sku":"A","name":"` + strings.Repeat("<", 210) + `","quantity":1,"unit_amount":1}`
	t.load("order", "/orders", `{"customer":{"email":"ada@example.com"},"currency":"GBP","items":[`+strings.Repeat(item+",", lines-1)+item+"]}", n, 0)
	var reading sync.WaitGroup
	for range readers {
		reading.Go(func() { timed(http.MethodGet, t.Service("order").URL+"/orders?limit=200", "") })
	}
	reading.Wait()
	t.up("summary", "notification")
	t.await(n, func() int { return t.count("summary", "SELECT count(*) FROM history") })
	t.await(n, func() int { return t.count("notification", "SELECT count(*) FROM notifications WHERE status = 'sent'") })
	for _, replica := range t.Replicas() {
		b.results.add("peak memory, 1 MiB orders", replica.Name, "MiB", peakMemory(replica))
	}
	check(stack.Call(b.ctx, http.MethodDelete, b.servers.Endpoints.Mailpit+"/api/v1/messages", nil))
}

// bystander times new orders, alone and while fifty clients change one order.
func (b *bench) bystander() {
	const name, changers, tries = "bystander", 50, 200
	t := b.newTrial(orderflow, "quorum")
	defer t.end()
	t.up("order")
	api := t.Service("order").URL
	hot, _ := timed(http.MethodPost, api+"/orders", wire.Request)
	b.results.add(name, "alone", "ms", medianTime(tries, http.MethodPost, api+"/orders", wire.Request))
	var stop atomic.Bool
	var changing sync.WaitGroup
	for range changers {
		changing.Go(func() {
			for !stop.Load() {
				timed(http.MethodPatch, api+hot, `{"shipping_address":"`+wire.NewID()+`"}`)
			}
		})
	}
	b.results.add(name, "beside 50 changing one order", "ms", medianTime(tries, http.MethodPost, api+"/orders", wire.Request))
	stop.Store(true)
	changing.Wait()
}

// pages times what operators and clients read, with a dead letter and an audit entry for every tenth order.
func (t *trial) pages(size string, orders int) {
	must(t.dbs["ops"].Exec(t.b.ctx, `WITH ids AS (SELECT n, `+orderID+` AS id FROM generate_series(1, $1::int / 10) n), letters AS (
			INSERT INTO dead_letters (fingerprint, properties, body, message_id, type, aggregate_id, correlation_id, queue, reason, error, attempts, written_at)
			SELECT id::bytea, '{}', '', id, 'order.created', id, id, 'gone-queue', 'unreadable', format('cause %s for %s', n % 20, id), 1, now() FROM ids
		)
		INSERT INTO audit (actor, action, queue, message_ids, reason) SELECT 'admin', 'reveal', 'gone-queue', ARRAY[id], '' FROM ids`, orders))
	must(t.dbs["ops"].Exec(t.b.ctx, "VACUUM ANALYZE"))
	const first = "00000000-0000-7000-8000-000000000001"
	for _, page := range [][2]string{
		{"ops", "/api/status"}, {"ops", "/api/trace?id=" + first}, {"ops", "/"}, {"ops", "/dead-letters"}, {"ops", "/stuck"}, {"ops", "/audit"},
		{"order", "/orders"}, {"summary", "/summaries"}, {"summary", "/stats"}, {"notification", "/notifications"},
	} {
		path, _, _ := strings.Cut(page[1], "?")
		t.b.results.add("growth: GET "+path, size, "ms", medianTime(21, http.MethodGet, t.Service(page[0]).URL+page[1], ""))
	}
}
