package main_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
)

const sent = "SELECT count(*) FROM notifications WHERE status = 'sent'"

func accept(int) int { return 250 }

func TestRefusalThatIsAboutUsPausesMailAndFailsNone(t *testing.T) {
	t.Parallel()
	for name, refusal := range map[string]struct {
		command string
		code    int
		text    string
	}{
		"no login": {"MAIL", 530, "Authentication required"}, "closing": {"MAIL", 421, "Try later"}, "our name": {"EHLO", 550, "No"},
		"closing late": {"RCPT", 421, "Try later"}, "our sender, late": {"RCPT", 553, "<ada@example.com>: Sender address rejected"},
	} {
		t.Run(name, func(t *testing.T) {
			mail := testkit.NewMailServer(t, accept)
			var refusals atomic.Int32
			mail.Refuse(func(command, _ string) (int, string) {
				if command != refusal.command {
					return 0, ""
				}
				refusals.Add(1)
				return refusal.code, refusal.text
			})
			s := start(t, "SMTP_URL="+mail.URL)
			began := time.Now()
			for range 20 {
				create(s, nil)
			}
			s.AwaitInt(1, "notification", "SELECT (count(*) > 15)::int FROM messaging_job_standings WHERE standing = 'paused'")
			assert.Equal(t, 1.0, testkit.Metric(t, s.Service("notification"), "jobs_paused_destinations"))
			assert.Regexp(t, fmt.Sprint("the mail server.*", refusal.code), s.Text("notification", "SELECT reason FROM messaging_job_pauses"))
			assert.LessOrEqual(t, float64(refusals.Load()), 2*(20+time.Since(began).Seconds()), "each once before the pause, and then one a second")

			mail.Refuse(nil)
			s.AwaitInt(20, "notification", sent)
			assert.NotContains(t, s.Service("notification").Log(), "ada@example.com")
		})
	}
}

func TestStrictRelayGetsAnASCIIDomainAndADottedName(t *testing.T) {
	mail := testkit.NewMailServer(t, accept)
	mail.Refuse(func(command, argument string) (int, string) {
		undotted := command == "EHLO" && !strings.Contains(argument, ".")
		if undotted || command == "RCPT" && argument != "buyer@xn--bcher-kva.example" {
			return 550, "No"
		}
		return 0, ""
	})
	s := start(t, "SMTP_URL="+mail.URL)
	await(s, create(s, func(o *events.Order) { o.Customer.Email = "buyer@bücher.example" }), notification{"sent", 1})
	await(s, create(s, nil), notification{"failed", 1})
}

func TestMessageIDSurvivesTheLossOfTheDatabase(t *testing.T) {
	mail := testkit.NewMailServer(t, accept)
	s := start(t, "SMTP_URL="+mail.URL)
	id := create(s, nil)
	s.AwaitInt(1, "notification", sent)
	s.Exec("notification", "TRUNCATE notifications, messaging_jobs, messaging_inbox")
	create(s, func(o *events.Order) { o.ID = id })
	s.AwaitInt(1, "notification", sent)
	ids := mail.MessageIDs()
	assert.Equal(t, []string{ids[0], ids[0]}, ids)
}
