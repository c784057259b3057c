package workflow_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const db = "billing"

// Do is a signal that runs the rule's function of that name.
type (
	Do      struct{ What string }
	ask     struct{ Invoice }
	answer  struct{}
	counted struct {
		Count int    `json:"count"`
		Email string `json:"email,omitempty"`
	}
	tally = workflow.Run[counted]
)

func (ask) JobKind() string { return "ask" }

func counting(more ...workflow.Part) workflow.Definition[counted] {
	do := func(w *tally, m Do) {
		w.Data.Count++
		switch m.What {
		case "panic":
			w.Send(ReminderDue{Invoice{w.ID}})
			w.SetTimer(weekPassed{}, week)
			panic("a bug")
		case "stray":
			w.GoTo(owing)
		case "grow":
			w.Data.Email = strings.Repeat("x", 5<<20)
		case "refuse":
			w.Refuse("Not now.")
		case "timer":
			w.SetTimer(weekPassed{}, week)
		case "stop":
			w.StopTimer(weekPassed{})
		case "call":
			w.Call(ask{Invoice{w.ID}})
		case "review":
			w.Data.Email = "ada@example.com"
			w.NeedsReview("Write to ada@example.com.", writeOff{})
		}
	}
	return workflow.Define[counted]("count", append(more,
		workflow.StartOn(func(w *tally, _ InvoiceIssued) { w.GoTo(owing) }, owing),
		workflow.In(owing,
			workflow.On(do),
			workflow.On(func(w *tally, _ InvoicePaid) { do(w, Do{strings.TrimRight(w.MessageID, "0123456789")}) }),
			workflow.On(func(w *tally, _ weekPassed) { w.Data.Count += 100 }),
			workflow.On(func(w *tally, _ answer) { w.Data.Count += 1000 }),
			workflow.On(func(w *tally, e workflow.GaveUp[ask]) { w.NeedsReview(e.Cause, writeOff{}) }),
			workflow.On(func(w *tally, _ writeOff) { w.GoTo(writtenOff) }, writtenOff),
		),
		workflow.Final(writtenOff),
	)...)
}

type replica struct {
	*testkit.System
	bus       *messaging.Bus
	counts    *workflow.Workflows[counted]
	metrics   *prometheus.Registry
	admin     web.Client
	stop      func()
	asked     atomic.Int32
	mayAnswer atomic.Bool
}

func newSystem(t *testing.T) *testkit.System {
	t.Parallel()
	return testkit.NewSystem(t)
}

func start(s *testkit.System, definition workflow.Definition[counted]) *replica {
	pool, err := pgxpool.New(s.T.Context(), s.DB(db).Config().ConnString()+"&pool_max_conns=8")
	require.NoError(s.T, err)
	r, quiet := &replica{System: s, metrics: prometheus.NewRegistry()}, slog.New(slog.DiscardHandler)
	r.bus, err = messaging.New(pool, messaging.Config{
		Name: db, URL: s.AMQPURL(), Exchange: "invoice", Logger: quiet,
		Subscriptions: []messaging.Subscription{{Queue: "q", Exchange: "invoice", Pattern: "invoice.#"}},
	})
	require.NoError(s.T, err)
	runner := jobs.New(pool, r.bus, jobs.Config{Logger: quiet})
	host := workflow.NewHost(pool, r.bus, runner, workflow.Config{Metrics: r.metrics, Logger: quiet})
	r.counts, err = workflow.Serve(host, definition, workflow.Do(func(context.Context, jobs.Attempt[ask]) (workflow.Message, error) {
		if r.asked.Add(1); !r.mayAnswer.Load() {
			return nil, messaging.Permanent(errors.New("no line"))
		}
		return answer{}, nil
	}, jobs.Options{}))
	require.NoError(s.T, err)
	r.bus.Subscribe("q", r.counts.Handlers()...)

	routes := http.NewServeMux()
	routes.Handle("/workflows/", host.AdminHandler("t"))
	routes.Handle("/", r.bus.AdminHandler("t"))
	server := httptest.NewServer(routes)
	r.admin = web.Client{BaseURL: server.URL, Header: http.Header{"Authorization": {"Bearer t"}}}
	ctx, cancel := context.WithCancel(s.T.Context())
	var running sync.WaitGroup
	for _, run := range []func(context.Context){r.bus.Run, runner.Run, host.Run} {
		running.Go(func() { run(ctx) })
	}
	r.stop = sync.OnceFunc(func() { cancel(); running.Wait(); server.Close(); pool.Close() })
	s.T.Cleanup(r.stop)
	testkit.Await(s.T, "the consumer", nil, r.bus.Ready)
	return r
}

func (r *replica) signal(id string, message workflow.Message, options ...workflow.SignalOption) error {
	return r.bus.InTx(r.T.Context(), func(tx messaging.Tx) error { return r.counts.Signal(r.T.Context(), tx, id, message, options...) })
}

func (r *replica) begin(id string, then ...string) {
	require.NoError(r.T, r.signal(id, InvoiceIssued{}))
	for _, what := range then {
		require.NoError(r.T, r.signal(id, Do{what}))
	}
}

// publish sends an event whose message id says what its rule does.
func (r *replica) publish(id, messageID string) {
	r.Publish("", "q", testkit.Message(messageID, InvoicePaid{Invoice{id}}))
}

func (r *replica) get(id string) workflow.Snapshot[counted] {
	found, _ := r.counts.Get(r.T.Context(), id)
	return found
}

func (r *replica) awaitCount(id string, want int) {
	r.T.Helper()
	testkit.Await(r.T, "the count", want, func() int { return r.get(id).Data.Count })
}

func (r *replica) awaitReview(id, text string) {
	r.T.Helper()
	testkit.Await(r.T, text, true, func() bool { return strings.Contains(r.get(id).Review, text) })
}

func (r *replica) act(id, action string, fields map[string]string) error {
	act := adminapi.WorkflowAct{Kind: "count", ID: id, Action: action, Fields: fields, By: "ada", Reason: "why"}
	_, err := web.Post[adminapi.WorkflowDetail](r.T.Context(), r.admin, "/workflows/act", act)
	return err
}
