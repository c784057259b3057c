package tests

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/web"
)

const twoOperators = "OPS_USERS=admin:admin,bob:bob"

// failedLetters are n events as summary would dead-letter them.
func failedLetters(n int, errorOf func(i int, orderID string) string) (messages []amqp.Publishing) {
	for i := range n {
		id := uuid.NewString()
		message := testkit.Message("m-"+id, events.OrderUpdated{Order: ordertest.Order(id, 1, events.Created)})
		message.Headers = amqp.Table{
			"x-failed-queue": events.SummaryQueue, "x-failed-reason": "failed", "x-failed-error": errorOf(i, id), "ce-subject": id,
		}
		messages = append(messages, message)
	}
	return messages
}

func saying(text string) func(int, string) string { return func(int, string) string { return text } }

func TestEachLetterGoesToOneOperatorAndTheOtherIsTold(t *testing.T) {
	const n = 400
	s := newSystem(t, twoOperators, withoutHeal)
	s.Up("summary", "ops")
	second := s.Prepare("ops", 1, "OPS_SERVICES=summary="+s.Service("summary").AdminURL)
	require.NoError(t, second.Start(t.Context()))
	s.Publish("dlx", "order.updated", failedLetters(n, saying("no"))...)
	s.AwaitInt(n, "ops", parked)

	var replayed, discarded opsapi.Operation
	var previewed, acting sync.WaitGroup
	previewed.Add(2)
	act := func(url, name, action string, outcome *opsapi.Operation) {
		api, path := web.Client{BaseURL: url, Header: web.BasicAuth(name, name)}, "/api/dead-letters/"+action
		preview, err := web.Post[opsapi.Operation](t.Context(), api, path, opsapi.Selection{All: true, Intent: opsapi.Intent{DryRun: true}})
		assert.NoError(t, err)
		previewed.Done()
		previewed.Wait()
		*outcome, err = web.Post[opsapi.Operation](t.Context(), api, path, opsapi.Selection{Intent: opsapi.Intent{Preview: preview.Preview, Reason: "mine"}})
		assert.NoError(t, err)
	}
	acting.Go(func() { act(s.Service("ops").URL, "admin", "replay", &replayed) })
	acting.Go(func() { act(second.URL, "bob", "discard", &discarded) })
	acting.Wait()

	sent := replayed.Counts[opsapi.Replayed]
	assert.Equal(t, []int{n - sent, n - sent, sent},
		[]int{discarded.Counts[opsapi.Discarded], replayed.Counts[opsapi.Refused], discarded.Counts[opsapi.Refused]})
	for _, item := range append(replayed.Items, discarded.Items...) {
		if item.Outcome == opsapi.Refused {
			assert.Regexp(t, "it was (replayed by admin|discarded by bob): mine", item.Note)
		}
	}
	s.AwaitInt(sent, "summary", "SELECT count(*) FROM history")
	assert.Equal(t, n-sent, s.Int("summary", "SELECT count(*) FROM messaging_inbox WHERE discarded_by = 'bob' AND status <> 'processed'"))
}

func TestActionTouchesExactlyWhatWasPreviewedAndSaysWhyNot(t *testing.T) {
	s := newSystem(t, twoOperators, withoutHeal)
	broker := testkit.Proxy(t, s.AMQPURL())
	s.Prepare("ops", 0, "AMQP_URL="+broker.URL)
	s.Up("summary", "ops")
	short := failedLetters(5, saying("timeout"))
	s.Publish("dlx", "order.updated", append(failedLetters(3, saying("timeout at the bank")), short...)...)
	s.AwaitInt(8, "ops", parked)

	group := ctlJSON[opsapi.GroupList](s, "dlq", "groups").Items[0]
	preview := ctlJSON[opsapi.Operation](s, "dlq", "discard", "--group", group.ID, "--dry-run")
	s.Publish("dlx", "order.updated", append(failedLetters(1, saying("timeout")), short[0])...)
	s.AwaitInt(10, "ops", "SELECT sum(arrivals) FROM dead_letters")
	assert.Regexp(t, `(?s)dead-lettered again.*4 discarded\n1 refused`, ctlFails(s, "dlq", "discard", "--preview", preview.Preview, "--reason", "stale"))
	assert.Equal(t, 5, s.Int("ops", parked))

	id := short[1].MessageId
	for _, action := range []string{"replay", "discard"} {
		assert.Contains(t, ctlFails(s, "dlq", action, id, "--reason", "again", "--user", "bob", "--password", "bob"), "it was discarded by admin: stale")
	}
	s.Publish("dlx", "order.updated", short[1])
	s.AwaitInt(1, "ops", "SELECT count(*) FROM dead_letters WHERE arrivals = 2 AND state = 'discarded' AND resolved_by = 'admin'")
	assert.Regexp(t, `arrivals +2\nparked before .*timeout\ndiscard .* by admin: stale`, ctl(s, "dlq", "show", id))

	assert.Contains(t, ctlFails(s, "dlq", "replay", "--error", "nothing has this"), "Nothing matches, so nothing was done")
	broker.Down()
	assert.Contains(t, ctlFails(s, "dlq", "replay", "--all"), "The replay stopped, because the broker is unavailable")
	assert.Equal(t, 1, s.Int("ops", "SELECT count(*) FROM audit"))
}

func TestLargeLotIsGroupedCountedAndSearched(t *testing.T) {
	s := newSystem(t, withoutHeal)
	s.Up("ops")
	withIDs := failedLetters(747, func(_ int, id string) string { return "order " + id + " has no stock" })
	distinct := failedLetters(150, func(i int, _ string) string { return "code " + strings.Repeat("x", i) })
	s.Publish("dlx", "order.updated", append(withIDs, distinct...)...)
	s.AwaitInt(897, "ops", parked)

	groups := ordertest.Get[opsapi.GroupList](t, s.Service("ops").URL+"/api/dead-letter-groups?limit=100", asAdmin)
	assert.Equal(t, []any{int64(151), int64(747), "order … has no stock"}, []any{groups.Total, groups.Items[0].Count, groups.Items[0].Error})
	assert.Contains(t, ctl(s, "dlq", "groups", "--cursor", *groups.NextCursor), "51 of 151 are listed")
	assert.Regexp(t, "200 of 897 are listed.\n897 discarded", ctl(s, "dlq", "discard", "--all", "--dry-run"))

	order := strings.ToUpper(withIDs[300].Headers["ce-subject"].(string))
	assert.Contains(t, ctl(s, "dlq", "discard", "--search", order, "--reason", "the one"), "1 discarded")
	ctl(s, "dlq", "discard", "--group", groups.Items[0].ID, "--reason", "test")
	assert.Equal(t, int64(1), ctlJSON[opsapi.LetterList](s, "dlq", "list", "--state", "discarded", "--search", order).Total)
	entries := ctlJSON[web.Page[opsapi.AuditEntry]](s, "audit", "--search", order, "--action", "discard").Items
	require.Len(t, entries, 1)
	assert.Equal(t, "the one", entries[0].Reason)
	for state, total := range map[string]int64{"parked": 150, "discarded": 747, "all": 897} {
		assert.Equal(t, total, ctlJSON[opsapi.LetterList](s, "dlq", "list", "--state", state).Total)
	}
}

func TestNoLetterIsDroppedWhileOpsWaitsForItsDatabase(t *testing.T) {
	s := newSystem(t, quorum)
	policy := `{"pattern": ".*", "apply-to": "queues", "definition": {"delivery-limit": 1}}`
	require.Less(t, testkit.Do(t, http.MethodPut, s.Endpoints.Management+"/api/policies/"+s.VHost+"/limit", policy).Status, 300)
	database := testkit.Proxy(t, s.DatabaseURL("ops"))
	ops := s.Prepare("ops", 0, "DATABASE_URL="+database.URL)
	s.Up("ops")
	database.Down()
	s.Publish("dlx", "order.updated", failedLetters(20, saying("no"))...)
	testkit.Await(t, "several tries", true, func() bool { return strings.Count(ops.Log(), "holding dead letters") > 4 })
	require.NoError(t, database.Cut())
	s.AwaitInt(20, "ops", parked)
}

func TestDiscardsOutliveOpsDatabase(t *testing.T) {
	s := newSystem(t, withoutHeal, "RETRY_DELAYS=none")
	upAll(s)
	s.Backup("ops")
	s.Exec("summary", breakIt)
	order := ordertest.Place(s, 20)
	s.AwaitInt(20, "ops", parked)
	s.Exec("summary", fixIt)
	s.Service("summary").Stop() // so that it has to be told later
	ctl(s, "dlq", "discard", "--all", "--reason", "test")
	s.Up("summary")
	s.AwaitInt(20, "summary", "SELECT count(*) FROM messaging_inbox WHERE discarded_by = $1", stack.OpsUser)

	s.Service("ops").Stop()
	s.Restore("ops")
	s.Up("ops")
	report := reconcile(s)
	assert.Equal(t, []int{20, 0}, []int{report.Checked, report.Gaps})
	assert.Zero(t, s.Int("ops", "SELECT count(*) FROM open_events WHERE queue = $1", events.SummaryQueue))
	assert.Contains(t, ctl(s, "trace", order.ID), "summary: discarded by admin")
}
