package tests

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
)

const parkedJobs = "SELECT count(*) FROM messaging_jobs WHERE state = 'parked'"

func TestTraceAndStatusShowWhatBecameOfAnEmail(t *testing.T) {
	mail := testkit.NewMailServer(t, func(int) int { return 451 })
	s := newSystem(t, "SMTP_URL="+mail.URL)
	upAll(s)
	await := func(id, pattern string) {
		t.Helper()
		testkit.Await(t, pattern, true, func() bool { return regexp.MustCompile(pattern).MatchString(ctl(s, "trace", id)) })
	}
	await(ordertest.Place(s, 1).ID, `(?s)notification: handled, but its email job is retrying.*\njob email .*attempt 1: failed .*451`)

	mail.Refuse(func(command, _ string) (int, string) { return map[string]int{"RCPT": 550}[command], "No" })
	refused := ordertest.Place(s, 1).ID
	await(refused, `notification: handled, but its email job is parked, and waiting for an operator: .*550`)
	trace := ordertest.Get[opsapi.Trace](t, s.Service("ops").URL+"/api/trace?id="+refused, asAdmin)
	assert.Equal(t, []int{1, 1}, []int{len(trace.Messages), len(trace.Jobs)})
	for _, journey := range trace.Journeys() {
		assert.Equal(t, "parked", journey.Verdicts[0].State)
	}

	mail.Refuse(func(command, _ string) (int, string) { return map[string]int{"MAIL": 530}[command], "No" })
	await(ordertest.Place(s, 1).ID, `its email job is paused while email is down: .*530`)
	paused := regexp.MustCompile(`(?s)JOB .*\nemail +notification .*notification has paused email, .*530`)
	testkit.Await(t, "the pause in the status", true, func() bool { return paused.MatchString(ctl(s, "status")) })
	assert.Contains(t, testkit.Do(t, "GET", s.Service("ops").URL, "", asAdmin).Body, "notification has paused email, ")
}

func TestStuckWorkIsPagedFilteredAndResolvedInBulk(t *testing.T) {
	mail := testkit.NewMailServer(t, func(int) int { return 250 })
	mail.Refuse(func(command, address string) (int, string) {
		if command == "RCPT" && !strings.HasPrefix(address, "orders@") {
			return 550, "5.1.1 No such user"
		}
		return 0, ""
	})
	s := newSystem(t, "SMTP_URL="+mail.URL)
	watchOnly(s, "order", "notification")
	upAll(s)
	ordertest.Place(s, 5)
	s.Exec("order", "INSERT INTO messaging_outbox (message_id, exchange, type, aggregate_id, correlation_id, body) "+
		"SELECT gen_random_uuid(), 'order', 'order.updated', 'o', repeat('c', 300), '' FROM generate_series(1, 2)")
	s.AwaitInt(5, "notification", parkedJobs)
	s.AwaitInt(2, "order", "SELECT count(parked_at) FROM messaging_outbox")

	var all []opsapi.Stuck
	ids := map[string]bool{}
	for cursor := new(""); cursor != nil; {
		page := ctlJSON[opsapi.StuckList](s, "stuck", "list", "--limit", "3", "--cursor", *cursor)
		all, cursor = append(all, page.Items...), page.NextCursor
		for _, item := range page.Items {
			ids[item.ID] = true
		}
	}
	require.Equal(t, []int{7, 7}, []int{len(all), len(ids)})
	assert.Len(t, ctlJSON[opsapi.StuckList](s, "stuck", "--error", "550").Items, 5)
	assert.Len(t, ctlJSON[opsapi.StuckList](s, "stuck", "--service", "order").Items, 2)

	assert.Contains(t, ctl(s, "stuck", "retry", "--all", "--dry-run"), "7 retried")
	assert.Equal(t, []int{5, 0}, []int{s.Int("notification", parkedJobs), s.Int("ops", "SELECT count(*) FROM audit")})
	assert.Contains(t, ctl(s, "stuck", "discard", "--kind", "outbox", "--reason", "junk"), "2 discarded")
	assert.Contains(t, ctl(s, "stuck", "discard", all[2].ID, "--reason", "test"), "1 discarded")

	// The console's form previews, and acts only once that is confirmed.
	ops := s.Service("ops").URL
	assert.Contains(t, testkit.Do(t, "GET", s.Service("ops").URL+"/stuck", "", asAdmin).Body, "answered 550")
	preview := submit(t, ops+"/stuck/retry", "kind=email&all=yes")
	assert.Contains(t, preview.Body, "Nothing has changed yet")
	assert.Equal(t, 4, s.Int("notification", parkedJobs))
	mail.Refuse(nil)
	submit(t, ops+confirmPath(preview), "reason=mended")
	testkit.Await(t, "the result", true, func() bool {
		return strings.Contains(submit(t, ops+confirmPath(preview), "reason=again").Body, "<dt>retried</dt><dd>4</dd>")
	})
	s.AwaitInt(4, "notification", "SELECT count(*) FROM notifications WHERE status = 'sent'")
	assert.Regexp(t, `(?s)admin +retry .*and 3 more +mended.*admin +discard .*and 1 more +junk`, ctl(s, "audit"))

	s.Service("notification").Stop()
	assert.Contains(t, ctlFails(s, "stuck"), "incomplete: notification cannot be reached")
	assert.Contains(t, ctlFails(s, "stuck", "retry", "--all"), "Nothing was done. notification cannot be reached")
}
