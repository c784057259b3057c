package tests

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web/idempotent"
	"example.com/orderflow/pkg/workflow"
)

type member struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func (member) EventType() string     { return "member.joined" }
func (member) JobKind() string       { return "greet" }
func (m member) AggregateID() string { return m.ID }

// club is a service in which one person is the aggregate 1001. It handles its own events with a job and a workflow.
type club struct {
	*testkit.System
	name  string
	bus   *messaging.Bus
	admin string
}

func openClub(s *testkit.System, name, email string) club {
	c, t, quiet := club{System: s, name: name}, s.T, slog.New(slog.DiscardHandler)
	var err error
	c.bus, err = messaging.New(s.DB(name), messaging.Config{
		Name: name, URL: s.AMQPURL(), Exchange: name, Logger: quiet,
		Subscriptions: []messaging.Subscription{{Queue: name, Exchange: name, Pattern: "#"}},
	})
	require.NoError(t, err)
	c.bus.AddEraser(messaging.Eraser{Name: "members", Fields: []string{"name"}, Find: func(_ context.Context, subject string) ([]string, error) {
		return map[string][]string{email: {"1001"}}[subject], nil
	}})
	remember := func(w *workflow.Run[[]member], m member) { *w.Data = append(*w.Data, m); w.GoTo("in") }
	host := workflow.NewHost(s.DB(name), c.bus, jobs.New(s.DB(name), c.bus, jobs.Config{}), workflow.Config{})
	all, err := workflow.Serve(host, workflow.Define[[]member]("stay", workflow.StartOn(remember, "in"), workflow.Final("in", workflow.On(remember, "in"))))
	require.NoError(t, err)
	c.bus.Subscribe(name, all.Handlers()...)
	server := httptest.NewServer(c.bus.AdminHandler(stack.AdminToken))
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { c.bus.Run(ctx) })
	t.Cleanup(func() { stop(); running.Wait(); server.Close() })
	c.admin = name + "=" + server.URL
	return c
}

func (c club) join(person string, nth int) {
	ctx, m := c.T.Context(), member{ID: "1001", Name: person}
	require.NoError(c.T, c.bus.InTx(ctx, func(tx messaging.Tx) error { return cmp.Or(messaging.Enqueue(ctx, tx, m), jobs.Add(ctx, tx, m)) }))
	c.AwaitInt(nth, c.name, "SELECT count(*) FROM messaging_inbox")
}

func (c club) mentionsOf(person string) int {
	return strings.Count(c.Text(c.name, `SELECT convert_from(string_agg(stored, ''), 'UTF8') FROM (
		SELECT body FROM messaging_outbox UNION ALL SELECT args FROM messaging_jobs UNION ALL SELECT instance FROM messaging_workflows
	) rows (stored)`), person)
}

func TestErasingOnePersonSparesAnotherWhoseAggregateHasTheSameID(t *testing.T) {
	s := newSystem(t)
	gym, choir := openClub(s, "gym", "ann@example.com"), openClub(s, "choir", "bob@example.com")
	s.Prepare("ops", 0, "OPS_SERVICES="+gym.admin+","+choir.admin)
	s.Up("ops")
	gym.join("Ann", 1)
	choir.join("Bob", 1)
	ctl(s, "erase", "--email", "ann@example.com", "--reason", "asked")
	assert.Equal(t, []int{0, 3}, []int{gym.mentionsOf("Ann"), choir.mentionsOf("Bob")})

	gym.join("Ann", 2)
	choir.join("Bob", 2)
	assert.Equal(t, 6, choir.mentionsOf("Bob"))
	assert.NotContains(t, s.Text("gym", "SELECT convert_from(instance, 'UTF8') FROM messaging_workflows"), "Ann")
}

func TestErasingAnAddressSparesTheLongerOnesThatHoldIt(t *testing.T) {
	s := newSystem(t)
	gym := openClub(s, "gym", "")
	route := httptest.NewServer(idempotent.JSON(idempotent.New(s.DB("gym"), gym.bus, idempotent.Config{}), http.StatusOK,
		func(_ *http.Request, _ messaging.Tx, body map[string]string) (map[string]string, error) {
			return body, nil
		}))
	t.Cleanup(route.Close)
	s.Prepare("ops", 0, "OPS_SERVICES="+gym.admin)
	s.Up("ops")
	post := func(email string) string {
		return testkit.Do(t, http.MethodPost, route.URL, `{"email":"`+email+`","name":"A Name"}`, "Idempotency-Key: "+email).Body
	}
	others := []string{"joann@example.com", "ann@example.com.au", "o'ann@example.com"}
	for _, email := range append(others, "ann@example.com") {
		post(email)
	}
	ctl(s, "erase", "--email", "ann@example.com", "--reason", "asked")
	assert.NotContains(t, post("ann@example.com"), "A Name")
	for _, email := range others {
		assert.Contains(t, post(email), "A Name")
	}
}
