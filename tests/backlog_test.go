//go:build faults

package tests

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/loop"
)

func slowSummary(s *testkit.System, seconds string) {
	s.Exec("summary", `CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(`+seconds+`); RETURN NEW; END $$;
		CREATE TRIGGER dawdle BEFORE INSERT ON history FOR EACH ROW EXECUTE FUNCTION dawdle()`)
}

func TestGapIsMendedWhileTrafficLasts(t *testing.T) {
	s := newSystem(t, quickHealing()...)
	s.Up("order", "summary")
	slowSummary(s, "1.5")
	s.Service("summary").Stop()
	last := ordertest.Place(s, 20)
	s.AwaitDepth(20, events.SummaryQueue)
	purge(s, events.SummaryQueue)

	ctx, stop := context.WithCancel(t.Context())
	var traffic sync.WaitGroup
	defer traffic.Wait()
	defer stop()
	traffic.Go(func() {
		for loop.Sleep(ctx, 500*time.Millisecond) {
			testkit.Do(t, "POST", s.Service("order").URL+"/orders", ordertest.Body)
		}
	})
	s.Up("summary")
	s.AwaitInt(1, "summary", "SELECT least(count(*), 1) FROM summaries")
	s.Up("ops")
	s.AwaitInt(20, "summary", "SELECT count(*) FROM summaries WHERE order_id <= $1", last.ID)
	assert.Equal(t, 20.0, testkit.Metric(t, s.Service("ops"), "ops_gaps_found_total"))
}

func TestBacklogOfLargeEventsDrawsNoFalseGap(t *testing.T) {
	s := newSystem(t, quickHealing()...)
	s.Up("order", "summary", "ops")
	slowSummary(s, "0.3")
	s.Service("summary").Stop()
	item := `{"sku":"A","name":"` + strings.Repeat("x", 190) + `","quantity":1,"unit_amount":1}`
	body := `{"customer":{"email":"ada@example.com"},"currency":"GBP","items":[` + strings.Repeat(item+",", 4000) + item + "]}"
	for range 120 {
		assert.Equal(t, 201, testkit.Do(t, "POST", s.Service("order").URL+"/orders", body).Status)
	}
	s.Up("summary")
	s.AwaitInt(120, "summary", "SELECT count(*) FROM summaries")
	assert.Zero(t, testkit.Metric(t, s.Service("ops"), "ops_gaps_found_total"))
}

func TestStormOfFailuresStarvesNoGoodEventAndShedOnesKeepTheirAttempts(t *testing.T) {
	s := newSystem(t, "RETRY_DELAYS=0s,1s,2s", "LOG_LEVEL=error")
	s.Up("order", "summary", "ops")
	s.Exec("summary", "ALTER TABLE summaries ADD CONSTRAINT pounds CHECK (currency = 'GBP')")
	s.Service("summary").Stop() // so that the storm comes all at once
	s.Exec("order", `INSERT INTO messaging_outbox (message_id, exchange, type, aggregate_id, correlation_id, body)
		SELECT gen_random_uuid(), 'order', 'order.updated', n, n, convert_to(format(
			'{"id":"%s","version":1,"status":"created","currency":"%s"}', n, CASE n % 4 WHEN 0 THEN 'GBP' ELSE 'EUR' END), 'UTF8')
		FROM generate_series(1, 4000) n`)
	s.AwaitInt(3700, "ops", parked)
	s.Up("summary")
	s.AwaitInt(1000, "summary", "SELECT count(*) FROM summaries")
	s.AwaitInt(3000, "ops", parked+" AND reason = 'failed' AND attempts = 4")
	assert.Equal(t, 4, s.Int("summary", "SELECT max(attempts) FROM messaging_inbox"))
	assert.Positive(t, s.Int("ops", "SELECT count(*) FROM dead_letters WHERE arrivals > 2"), "some were shed between attempts")
}
