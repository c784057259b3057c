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

const failed = "SELECT count(*) FROM messaging_jobs WHERE state = 'parked'"

func TestAccountThatIsRefusedPausesMailAndAllOfItGoesAfterwards(t *testing.T) {
	t.Parallel()
	for name, refusal := range map[string]struct {
		atRecipient bool
		code        int
		oneByOne    bool
	}{"each recipient": {true, 550, false}, "each message": {false, 554, false}, "for now": {false, 451, false}, "slowly": {false, 554, true}} {
		t.Run(name, func(t *testing.T) {
			var mended atomic.Bool
			var refusals atomic.Int32
			answer := func(applies bool) int {
				if !applies || mended.Load() {
					return 0
				}
				refusals.Add(1)
				return refusal.code
			}
			mail := testkit.NewMailServer(t, func(int) int { return answer(!refusal.atRecipient) })
			mail.Refuse(func(command, _ string) (int, string) {
				return answer(refusal.atRecipient && command == "RCPT"), "In words of its own"
			})
			s := start(t, "SMTP_URL="+mail.URL)
			began := time.Now()
			for i := range 40 {
				create(s, nil)
				if refusal.oneByOne && i < 2 { // nothing yet shows that it is the account
					s.AwaitInt(i+1, "notification", failed)
				}
			}
			s.AwaitInt(1, "notification", "SELECT (count(*) > 36)::int FROM messaging_job_standings WHERE standing = 'paused'")
			assert.Equal(t, 1.0, testkit.Metric(t, s.Service("notification"), "jobs_paused_destinations"))
			assert.LessOrEqual(t, float64(refusals.Load()), 40+time.Since(began).Seconds(), "each once before the pause, and then one a second")

			mended.Store(true)
			s.AwaitInt(40, "notification", sent)
		})
	}
}

func TestRecipientsThatAreRefusedParkOnlyTheirOwnEmails(t *testing.T) {
	mail := testkit.NewMailServer(t, accept)
	mail.Refuse(func(command, address string) (int, string) {
		if command == "RCPT" && strings.HasPrefix(address, "nobody") {
			return 550, "No such user"
		}
		return 0, ""
	})
	s := start(t, "SMTP_URL="+mail.URL)
	for i := range 5 {
		create(s, func(o *events.Order) { o.Customer.Email = fmt.Sprint("nobody", i, "@example.com") })
	}
	s.AwaitInt(5, "notification", "SELECT count(*) FROM messaging_jobs WHERE state IN ('paused', 'parked')")
	await(s, create(s, nil), notification{"sent", 1})
	s.AwaitInt(5, "notification", failed)
	s.AwaitInt(0, "notification", "SELECT count(*) FROM messaging_job_pauses")
}
