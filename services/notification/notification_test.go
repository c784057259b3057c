package main_test

import (
	"crypto/rand"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/web"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type notification struct {
	Status   string
	Attempts int
}

func start(t *testing.T, env ...string) *testkit.System {
	t.Parallel()
	s := testkit.NewSystem(t, env...)
	s.Up("notification")
	return s
}

func create(s *testkit.System, change func(*events.Order)) string {
	order := ordertest.Order(rand.Text(), 1, events.Created)
	if change != nil {
		change(&order)
	}
	s.Publish(events.OrderExchange, "order.created", testkit.Message(rand.Text(), events.OrderCreated{Order: order}))
	return order.ID
}

func await(s *testkit.System, id string, want notification) {
	s.T.Helper()
	testkit.Await(s.T, "the notification", want, func() notification {
		return append(ordertest.Get[web.Page[notification]](s.T, s.Service("notification").URL+"/notifications?order_id="+id).Items, notification{})[0]
	})
}

func TestOrderGetsOneEmailHoweverOftenItIsAnnounced(t *testing.T) {
	s := start(t)
	id := create(s, nil)
	create(s, func(o *events.Order) { o.ID = id })
	s.AwaitInt(2, "notification", "SELECT count(*) FROM messaging_inbox")
	await(s, id, notification{"sent", 1})
	assert.Contains(t, s.AwaitEmail(id).Text, "Total: £2.55")
	s.AwaitInt(2, "notification", "SELECT count(*) FROM messaging_jobs WHERE state = 'done' AND args IS NULL")
	assert.Len(t, s.Emails(id), 1)
}

func TestEmailShowsAmountsForTheCurrencyAndTextAsText(t *testing.T) {
	s := start(t)
	for code, want := range map[string]string{"JPY": "¥123,456", "KWD": "123.456", "EUR": "€1,234.56"} {
		email := s.AwaitEmail(create(s, func(o *events.Order) {
			o.Currency, o.TotalAmount, o.Customer.Name = code, 123456, "<b>Zoë</b>\r\n.\r\nBcc: eve@example.com"
		}))
		assert.Contains(t, email.Text, want)
		assert.Contains(t, email.Text, "<b>Zoë</b>\r\n.\r\nBcc: eve@example.com")
		assert.Contains(t, email.HTML, want)
		assert.Contains(t, email.HTML, "&lt;b&gt;Zoë&lt;/b&gt;")
	}
}

func TestEmailWaitsForAStoppedMailServer(t *testing.T) {
	t.Parallel()
	s := testkit.NewSystem(t)
	mail := testkit.Proxy(t, s.Endpoints.SMTP)
	mail.Down()
	s.Prepare("notification", 0, "SMTP_URL="+mail.URL)
	s.Up("notification")
	id := create(s, nil)
	s.AwaitInt(1, "notification", "SELECT count(*) FROM messaging_job_attempts WHERE attempt = 1 AND error LIKE '%refused%'")
	require.NoError(t, mail.Cut())
	assert.Equal(t, "Your order "+id+" has been received", s.AwaitEmail(id).Subject, "a checkout may yet decline it")
}

func TestTemporaryRefusalIsRetriedAndPermanentOneFails(t *testing.T) {
	mail := testkit.NewMailServer(t, func(try int) int { return map[int]int{1: 451, 2: 550}[try] })
	s := start(t, "SMTP_URL="+mail.URL)
	await(s, create(s, nil), notification{"failed", 2})
	assert.Len(t, slices.Compact(mail.MessageIDs()), 1)
	assert.Regexp(t, "451.*550", s.Text("notification", "SELECT string_agg(error, ' ' ORDER BY attempt) FROM messaging_job_attempts"))
	assert.NotContains(t, s.Service("notification").Log(), "ada@example.com")
	assert.Equal(t, 1.0, testkit.Metric(t, s.Service("notification"), `notification_emails_total{outcome="failed"}`))
	await(s, create(s, func(o *events.Order) { o.Customer.Email = "" }), notification{"failed", 1})
}
