//go:build releases

package tests

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
)

// Today's binaries are replica 0 of each service, and the released ones replica 1.
const releasedReplica = 1

// upgrade is a system in which a release has left work at every stage.
type upgrade struct {
	*testkit.System
	orders int
	// writes are the requests that were made under a key, with the answers they got.
	writes []keyedWrite
}

type keyedWrite struct{ method, path, body, key, answer string }

func releasedBinary(t testing.TB, name string) string {
	require.NotEmpty(t, os.Getenv("RELEASED_BIN"), "run this through make test-releases")
	return filepath.Join(os.Getenv("RELEASED_BIN"), name)
}

// format numbers the release under test, from 1.
func format() int {
	return 1 + slices.Index([]string{"6eae41d", "d037cef", "d8d816c"}, os.Getenv("RELEASE"))
}

// startReleased starts a released service, or starts it again with further settings.
func (u *upgrade) startReleased(name string, env ...string) *stack.Service {
	u.Template = nil // so that the release makes its own tables
	service := u.Prepare(name, releasedReplica, env...)
	service.Path = releasedBinary(u.T, name)
	service.Stop()
	require.NoError(u.T, service.Start(u.T.Context()))
	return service
}

func (u *upgrade) write(service *stack.Service, method, path, body string) testkit.Response {
	key := strings.Repeat("k", len(u.writes)+1)
	answer := ordertest.Do(u.T, method, service.URL+path, body, "Idempotency-Key: "+key)
	require.Less(u.T, answer.Status, http.StatusMultipleChoices, answer.Body)
	u.writes = append(u.writes, keyedWrite{method, path, body, key, answer.Body})
	return answer
}

func (u *upgrade) place(service *stack.Service, n int) (last events.Order) {
	for range n {
		last = testkit.Decode[events.Order](u.T, http.StatusCreated, u.write(service, "POST", "/orders", ordertest.Body))
		u.orders++
	}
	return last
}

func (u *upgrade) assertRepeatsGetTheirFirstAnswers(service *stack.Service) {
	for _, w := range u.writes {
		again := ordertest.Do(u.T, w.method, service.URL+w.path, w.body, "Idempotency-Key: "+w.key)
		assert.Equal(u.T, w.answer, again.Body, "%s %s", w.method, w.path)
	}
}

func leaveUnfinishedWork(t *testing.T, topology string) *upgrade {
	u := &upgrade{System: newSystem(t, "TOPOLOGY="+topology, "RETRY_DELAYS="+strings.Repeat("4s,", 19)+"4s")}
	refusing := testkit.NewMailServer(t, func(int) int { return 550 })
	refusing.Refuse(func(command, recipient string) (code int, text string) {
		if command == "RCPT" && recipient == "ada@example.com" {
			return 550, "5.1.1 no such mailbox"
		}
		return 0, ""
	})
	order := u.startReleased("order")
	summary := u.startReleased("summary")
	ops := u.startReleased("ops")

	// Parked letters, and emails that failed for good.
	u.startReleased("notification", "SMTP_URL="+refusing.URL)
	u.Exec("summary", "ALTER TABLE history ADD CONSTRAINT broken CHECK (version / 0 = 1)")
	u.place(order, 3)
	u.AwaitInt(3, "ops", parked)
	u.AwaitInt(3, "notification", "SELECT count(*) FROM notifications WHERE status = 'failed'")

	// Retrying messages, and emails that wait for their server. One's sender has died.
	notification := u.startReleased("notification", "SMTP_URL=smtp://127.0.0.1:1")
	u.Exec("summary", fixIt+"; "+breakIt)
	u.place(order, 4)
	u.AwaitInt(4, "summary", "SELECT count(*) FROM messaging_inbox WHERE status = 'retrying'")
	u.AwaitInt(7, "notification", "SELECT count(*) FROM notifications")
	summary.Stop()
	notification.Stop()
	ops.Stop()
	u.Exec("summary", fixIt)
	if format() == 1 {
		u.Exec("notification", `UPDATE notifications SET status = 'sending', attempts = attempts + 1, due_at = now()
			WHERE order_id = (SELECT max(order_id) FROM notifications)`)
	} else {
		u.Exec("notification", `UPDATE messaging_jobs SET state = 'running', attempts = attempts + 1, due_at = now()
			WHERE aggregate_id = (SELECT max(order_id) FROM notifications)`)
	}

	// Queued messages.
	u.place(order, 5)
	u.AwaitInt(0, "order", unpublished)

	// Pending outbox rows, among them each kind of write.
	u.startReleased("order", "AMQP_URL=amqp://127.0.0.1:1")
	path := "/orders/" + u.place(order, 6).ID
	u.write(order, "PATCH", path, `{"shipping_address":"<1> Mill Lane"}`)
	u.write(order, "PATCH", path, `{"items":[{"sku":"é","quantity":1,"unit_amount":0}]}`)
	u.write(order, "POST", path+"/pay", "")
	order.Stop()
	require.Equal(t, 9, u.Int("order", unpublished))
	return u
}

// finish does what needs a person, and waits for the rest.
func (u *upgrade) finish() {
	ctl(u.System, "dlq", "replay", "--all")
	failed := u.Text("notification", "SELECT string_agg(id::text, ' ') FROM notifications WHERE status = 'failed'")
	ctl(u.System, append([]string{"stuck", "retry"}, strings.Fields(failed)...)...)

	const changes = 3
	u.AwaitInt(u.orders+changes, "summary", "SELECT count(DISTINCT message_id) FROM history")
	u.AwaitInt(u.orders, "notification", "SELECT count(*) FROM notifications WHERE status = 'sent'")
	u.AwaitInt(0, "ops", parked)
	assert.Equal(u.T, u.orders+changes, u.Int("summary", "SELECT count(*) FROM history"))
	assert.Equal(u.T, u.orders, u.Int("order", "SELECT count(*) FROM orders"))
	for _, id := range strings.Fields(u.Text("order", "SELECT string_agg(id::text, ' ') FROM orders")) {
		email := u.AwaitEmail(id)
		// Only the release stored a traceparent here, and the emails that it recorded keep its Message-ID.
		recorded := u.Text("notification", "SELECT coalesce(max(id::text), '') FROM notifications WHERE order_id = $1 AND traceparent <> ''", id)
		assert.Contains(u.T, email.MessageID, recorded+"@example.com")
	}
}

func TestReleasedWorkIsFinishedByTodaysPrograms(t *testing.T) {
	t.Parallel()
	for _, topology := range []string{"classic", "quorum"} {
		t.Run(topology, func(t *testing.T) {
			u := leaveUnfinishedWork(t, topology)
			upAll(u.System)
			u.assertRepeatsGetTheirFirstAnswers(u.Service("order"))
			u.finish()

			// Each order's state is recognized as its last event, however the release spelled that.
			handled := u.Int("summary", "SELECT count(*) FROM history")
			ctl(u.System, "resend", "--queue", events.SummaryQueue, "--all", "--state")
			u.AwaitInt(u.orders, "summary", "SELECT count(*) FROM messaging_inbox WHERE duplicates > 0")
			assert.Equal(t, handled, u.Int("summary", "SELECT count(*) FROM history"))
		})
	}
}

func TestReleasedImportIsNotRepeatedByTodays(t *testing.T) {
	u := &upgrade{System: newSystem(t)}
	file := filepath.Join(t.TempDir(), "orders.jsonl")
	const line = `{%s"customer":{"email":"ada@example.com"},"currency":"GBP","items":[{"sku":"A","quantity":1,"unit_amount":1}]}` + "\n"
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, line+line+line, `"reference":"PO-1",`, "", ""), 0o600))
	importWith := func(program string, order *stack.Service) {
		output, err := exec.Command(program, "import", file, "--url", order.URL).CombinedOutput()
		require.NoError(t, err, string(output))
		assert.Equal(t, 3, u.Int("order", "SELECT count(*) FROM orders"))
	}
	old := u.startReleased("order")
	importWith(releasedBinary(t, "orderctl"), old)
	old.Stop()
	u.Up("order")
	importWith(testkit.Binary(t, "orderctl"), u.Service("order"))
}
