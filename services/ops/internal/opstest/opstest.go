// Package opstest gives the tests of ops's packages a real database and broker, and one service whose answers they choose.
package opstest

import (
	"cmp"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/services"
)

// Queue is the one that the service, billing, consumes.
const Queue = "invoice-billing-queue"

// Ops is what the parts of ops are made from.
type Ops struct {
	*testkit.System
	Directory *services.Directory

	mu      sync.Mutex
	answers map[string]string
	posts   []string
}

// New starts with a service that consumes Queue in order.
func New(t *testing.T) *Ops {
	t.Parallel()
	o := &Ops{System: testkit.NewSystem(t), answers: map[string]string{}}
	o.Answer("/messaging/status", `{"inbox_retention_seconds": 86400, "subscriptions": [{"queue": "`+Queue+`", "exchange": "invoice",
		"pattern": "invoice.#", "since": "2020-01-01T00:00:00Z", "consumes": true, "in_order": true}]}`)
	server := httptest.NewServer(http.HandlerFunc(o.serve))
	t.Cleanup(server.Close)

	db := database.New(o.DB("ops"))
	listed, err := services.Parse("billing="+server.URL, "token")
	require.NoError(t, err)
	broker, err := queues.New(messaging.Config{Name: "ops", URL: o.AMQPURL()})
	require.NoError(t, err)
	t.Cleanup(broker.Close)
	o.Directory = &services.Directory{Services: listed, Broker: broker, DB: db}
	return o
}

// Answer sets the JSON with which the service answers a path. It answers 404 to any other, and to a request with a cursor.
func (o *Ops) Answer(path, body string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.answers[path] = body
}

// Posts lists the path and body of each POST that the service has answered.
func (o *Ops) Posts() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.posts)
}

func (o *Ops) serve(w http.ResponseWriter, r *http.Request) {
	o.mu.Lock()
	defer o.mu.Unlock()
	answer := o.answers[r.URL.Path]
	if answer == "" || r.URL.Query().Get("cursor") != "" {
		http.NotFound(w, r)
		return
	}
	if r.Method == http.MethodPost {
		body, _ := io.ReadAll(r.Body)
		o.posts = append(o.posts, r.URL.Path+" "+string(body))
	}
	_, _ = io.WriteString(w, answer)
}

// Operate takes an action as that operator, and returns the preview or the finished operation.
func Operate[R opsapi.Request](o *Ops, actor string, action operations.Action[R], request R) (opsapi.Operation, error) {
	ctx := o.T.Context()
	bus, err := messaging.New(o.DB("ops"), messaging.Config{Name: "ops"})
	require.NoError(o.T, err)
	runner := jobs.New(o.DB("ops"), bus, jobs.Config{Logger: slog.New(slog.DiscardHandler)})
	desk := operations.New(o.Directory.DB, bus, runner, action)
	op, err := operations.Start(ctx, desk, actor, action, request)
	if err != nil {
		return op, err
	}
	require.NoError(o.T, runner.RunDue(ctx))
	op, err = desk.Get(ctx, op.ID)
	return op, cmp.Or(err, op.Err())
}
