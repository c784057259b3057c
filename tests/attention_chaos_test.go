//go:build faults

package tests

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/proxy"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/loop"
)

// outage is a fault, and the item that must name it.
type outage struct {
	kind, culprit string
	begin, end    func()
}

func TestAttentionNamesEachFaultOfAChaosRunAndThenOnlyWhatNeedsAPerson(t *testing.T) {
	mail := testkit.NewMailServer(t, func(int) int { return 250 })
	s := newSystem(t, quorum, "RETRY_DELAYS=0s")
	broker, summaries, smtp := testkit.Proxy(t, s.AMQPURL()), testkit.Proxy(t, s.DatabaseURL("summary")), testkit.Proxy(t, mail.URL)
	throughProxy := "AMQP_URL=" + broker.URL
	s.Prepare("order", 0, throughProxy)
	s.Prepare("summary", 0, throughProxy, "DATABASE_URL="+summaries.URL)
	s.Prepare("notification", 0, throughProxy, "SMTP_URL="+smtp.URL)
	s.Prepare("ops", 0, throughProxy)
	upAll(s)
	must := func(f func() error) func() { return func() { require.NoError(t, f()) } }
	kill := func(name string) outage {
		return outage{"service_down", name, s.Service(name).Kill, func() { s.Up(name) }}
	}
	outages := []outage{
		kill("order"), kill("summary"), kill("notification"),
		{"broker_down", "", broker.Down, must(broker.Cut)},
		{"database_down", "summary", summaries.Down, must(summaries.Cut)},
		{"database_down", "summary", must(func() error { return summaries.Swallow(proxy.ToClient) }), must(summaries.Cut)},
		{"paused", "notification", smtp.Down, must(smtp.Cut)},
		{"failing_requests", "order", func() { s.Exec("order", fullDisk) }, func() { s.Exec("order", "DROP TRIGGER full_disk ON orders") }},
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(outages), func(i, j int) { outages[i], outages[j] = outages[j], outages[i] })
	var customers sync.WaitGroup
	t.Cleanup(customers.Wait)
	customers.Go(func() {
		for loop.Sleep(t.Context(), 50*time.Millisecond) {
			if answer, err := http.Post(s.Service("order").URL+"/orders", "application/json", strings.NewReader(ordertest.Body)); err == nil {
				_ = answer.Body.Close()
			}
		}
	})

	for _, o := range outages {
		awaitAllWell(s)
		o.begin()
		testkit.Await(t, o.kind+" of "+o.culprit, true, func() bool {
			sample := concerns(s)
			for _, c := range sample {
				blames := slices.Contains([]string{"service_down", "database_down", "broker_down", "failing_requests"}, c.Kind)
				assert.False(t, blames && c.Service != o.culprit, "during %s of %s: %s", o.kind, o.culprit, c.What)
			}
			return slices.ContainsFunc(sample, func(c opsapi.Concern) bool { return c.Kind == o.kind && c.Service == o.culprit })
		})
		o.end()
	}

	awaitAllWell(s)
	s.Publish("dlx", "order.updated", failedLetters(1, saying("only a person can mend this"))...)
	awaitConcern(s, "dead_letters")
	assert.Len(t, concerns(s), 1)
}
