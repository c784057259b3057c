package tests

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web/idempotent"
	"example.com/orderflow/pkg/web/webhook"
	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/workflowtest"
)

// These benchmarks time each feature at a usual size and at ten times that. docs/performance.md has the command.

func atTwoSizes(b *testing.B, usual int, run func(b *testing.B, size int)) {
	for _, size := range []int{usual, 10 * usual} {
		b.Run(fmt.Sprint(size), func(b *testing.B) { run(b, size) })
	}
}

// reportEach reports how long f takes for each of n things.
func reportEach(b *testing.B, n int, thing string, f func()) {
	began := time.Now()
	f()
	b.ReportMetric(time.Since(began).Seconds()*1000/float64(n), "ms/"+thing)
}

func timeRepeats(b *testing.B, name string, f func()) {
	f()
	b.Run(strings.NewReplacer("/", "", "?", " ").Replace(name), func(b *testing.B) {
		for b.Loop() {
			f()
		}
	})
}

func fillForOperators(s *testkit.System, rows int) {
	s.Exec("ops", `INSERT INTO dead_letters (fingerprint, properties, body, message_id, type, aggregate_id, correlation_id, queue, reason, error, attempts, written_at)
		SELECT int4send(n), '{}', '', 'm' || n, 't', 'a' || n, 'c', 'q', 'failed', 'error ' || repeat('x', n % 50) || n, 4, now() FROM generate_series(1, $1::int / 10) n`, rows)
	s.Exec("ops", `INSERT INTO audit (actor, action, queue, message_ids, reason)
		SELECT 'admin', 'replay', 'q', ARRAY['m' || n], 'fixed' FROM generate_series(1, $1::int / 10) n`, rows)
	s.Exec("notification", `INSERT INTO messaging_jobs (id, kind, destination, state, attempts, last_error, due_at, first_due_at, aggregate_id, correlation_id, causation_id, traceparent, tracestate, headers)
		SELECT gen_random_uuid(), 'email', 'email', (ARRAY['waiting', 'waiting', 'parked', 'waiting'])[n % 4 + 1], n % 4 * 2, 'no', now() + interval '1 day',
		       now() - interval '1 hour', n, n, n, '', '', '' FROM generate_series(1, $1::int) n`, rows)
	s.Exec("checkout", `INSERT INTO messaging_workflows (kind, id, instance, state, review, finished_at)
		SELECT 'checkout', n, '{"state":"charging"}', 'charging', CASE WHEN n % 1000 = 1 THEN 'Look.' ELSE '' END, CASE WHEN n % 2 = 0 THEN now() END
		FROM generate_series(1, $1::int) n`, rows)
	for _, database := range []string{"ops", "notification", "checkout"} {
		s.Exec(database, "VACUUM ANALYZE")
	}
}

// The size is that of the jobs and of the workflows. Dead letters and audit entries are a tenth as many.
func BenchmarkGrowthOfPagesAndLists(b *testing.B) {
	atTwoSizes(b, 100_000, func(b *testing.B, rows int) {
		s := testkit.NewSystem(b, withoutHeal)
		s.Programs = withExample("checkout")
		watchOnly(s, "order", "summary", "notification", "checkout")
		s.Up("order", "summary", "notification", "checkout", "ops")
		fillForOperators(s, rows)
		for _, page := range []string{"/", "/trace?id=a7", "/dead-letters", "/stuck", "/jobs", "/workflows", "/audit"} {
			timeRepeats(b, "page "+page, func() {
				require.Equal(b, http.StatusOK, testkit.Do(b, "GET", s.Service("ops").URL+page, "", asAdmin).Status)
			})
		}
		for _, list := range []string{
			"status", "dlq list", "dlq groups", "stuck list", "jobs list", "schedules list", "workflows list", "held list", "unclaimed list", "restores list", "audit",
		} {
			timeRepeats(b, list, func() { ctl(s, strings.Fields(list)...) })
		}
	})
}

// Import posts each line under a key, so it also times an idempotent route: first new requests, and then repeats.
func BenchmarkGrowthOfImportAndErase(b *testing.B) {
	atTwoSizes(b, 1000, func(b *testing.B, orders int) {
		s := testkit.NewSystem(b, withoutHeal, quorum, "SMTP_URL=smtp://127.0.0.1:1")
		upAll(s)
		var lines strings.Builder
		for n := range orders {
			fmt.Fprintln(&lines, strings.NewReplacer("PO-1001", fmt.Sprint(n), "ada@", fmt.Sprint("ada", n%10, "@")).Replace(ordertest.Body))
		}
		file := filepath.Join(b.TempDir(), "orders.jsonl")
		require.NoError(b, os.WriteFile(file, []byte(lines.String()), 0o600))
		for _, pass := range []string{"new-line", "repeated-line"} {
			reportEach(b, orders, pass, func() { ctl(s, "import", file, "--url", s.Service("order").URL) })
			s.AwaitInt(orders, "notification", "SELECT count(*) FROM notifications")
		}
		reportEach(b, orders/10, "erased-order", func() { ctl(s, "erase", "--email", "ada0@example.com", "--reason", "asked") })
	})
}

func BenchmarkGrowthOfReplicas(b *testing.B) {
	const orders, clients = 6400, 32
	for _, replicas := range []int{1, 2, 4} {
		b.Run(fmt.Sprint(replicas), func(b *testing.B) {
			s := testkit.NewSystem(b, quorum)
			var urls []string
			for i := range replicas {
				require.NoError(b, s.Prepare("summary", i).Start(b.Context()))
				order := s.Prepare("order", i)
				require.NoError(b, order.Start(b.Context()))
				urls = append(urls, order.URL+"/orders")
			}
			reportEach(b, orders, "order", func() {
				var posting sync.WaitGroup
				for client := range clients {
					posting.Go(func() {
						for range orders / clients {
							testkit.Do(b, "POST", urls[client%replicas], ordertest.Body)
						}
					})
				}
				posting.Wait()
				s.AwaitInt(orders, "summary", "SELECT count(*) FROM summaries")
			})
		})
	}
}

// library is a service of one process, with no broker.
type library struct {
	*testkit.System
	bus    *messaging.Bus
	runner *jobs.Runner
}

func newLibrary(b *testing.B) library {
	s, quiet := testkit.NewSystemWithoutBroker(b), slog.New(slog.DiscardHandler)
	pool := s.DB("app")
	require.NoError(b, jobs.Migrate(b.Context(), s.DatabaseURL("app")))
	require.NoError(b, workflow.Migrate(b.Context(), s.DatabaseURL("app")))
	bus, err := messaging.New(pool, messaging.Config{Name: "app", Logger: quiet})
	require.NoError(b, err)
	return library{s, bus, jobs.New(pool, bus, jobs.Config{Logger: quiet})}
}

// Each webhook is sent, and received by the same process.
func BenchmarkGrowthOfWebhooks(b *testing.B) {
	atTwoSizes(b, 1000, func(b *testing.B, webhooks int) {
		app, secrets := newLibrary(b), []webhook.Secret{webhook.NewSecret()}
		receiver := httptest.NewServer(webhook.Receive(idempotent.New(app.DB("app"), app.bus, idempotent.Config{}), secrets,
			func(*http.Request, messaging.Tx, webhook.Event[events.OrderCreated]) error { return nil }))
		defer receiver.Close()
		app.runner.Handle(webhook.Sender{
			Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
			Lookup: func(context.Context, string) (webhook.Endpoint, error) {
				return webhook.Endpoint{URL: receiver.URL, Secrets: secrets}, nil
			},
		}.Kind())
		ctx, stop := context.WithCancel(b.Context())
		var running sync.WaitGroup
		running.Go(func() { app.runner.Run(ctx) })
		defer running.Wait()
		defer stop()

		reportEach(b, webhooks, "webhook", func() {
			var sending errgroup.Group
			sending.SetLimit(4)
			for n := range webhooks {
				event := events.OrderCreated{Order: ordertest.Order(fmt.Sprint(n), 1, events.Created)}
				sending.Go(func() error {
					return app.bus.InTx(ctx, func(tx messaging.Tx) error { return webhook.Send(ctx, tx, fmt.Sprint("tenant", n%100), event) })
				})
			}
			require.NoError(b, sending.Wait())
			app.AwaitInt(webhooks, "app", "SELECT count(*) FROM messaging_jobs WHERE state = 'done'")
		})
	})
}

type (
	opened struct{}
	ticked struct{}
)

func counter() workflow.Definition[int] {
	const counting workflow.State = "counting"
	return workflow.Define[int]("counter",
		workflow.StartOn(func(w *workflow.Run[int], _ opened) { w.GoTo(counting) }, counting),
		workflow.Final(counting, workflow.On(func(w *workflow.Run[int], _ ticked) { *w.Data++ })))
}

func BenchmarkGrowthOfAWorkflowsHistory(b *testing.B) {
	atTwoSizes(b, 900, func(b *testing.B, steps int) {
		app, ctx := newLibrary(b), b.Context()
		counters, err := workflow.Serve(workflow.NewHost(app.DB("app"), app.bus, app.runner, workflow.Config{}), counter())
		require.NoError(b, err)
		signal := func(message workflow.Message) {
			require.NoError(b, app.bus.InTx(ctx, func(tx messaging.Tx) error { return counters.Signal(ctx, tx, "C-1", message) }))
		}
		signal(opened{})
		reportEach(b, steps, "step", func() {
			for range steps {
				signal(ticked{})
			}
		})
	})
}

// The figure is the peak of the whole process, so run this by itself.
func BenchmarkLargeWorkflowsThatAreDueTogether(b *testing.B) {
	const count, bytes = 128, 4_000_000
	const waiting, done workflow.State = "waiting", "done"
	app := newLibrary(b)
	large, err := workflow.Serve(workflow.NewHost(app.DB("app"), app.bus, app.runner, workflow.Config{}), workflow.Define[string]("large",
		workflow.StartOn(func(w *workflow.Run[string], _ opened) {
			*w.Data = strings.Repeat("x", bytes)
			w.SetTimer(ticked{}, time.Millisecond)
			w.GoTo(waiting)
		}, waiting),
		workflow.In(waiting, workflow.On(func(w *workflow.Run[string], _ ticked) { w.GoTo(done) }, done)),
		workflow.Final(done)))
	require.NoError(b, err)
	ctx, stop := context.WithCancel(b.Context())
	for n := range count {
		require.NoError(b, app.bus.InTx(ctx, func(tx messaging.Tx) error { return large.Signal(ctx, tx, fmt.Sprint(n), opened{}) }))
	}
	var running sync.WaitGroup
	running.Go(func() { app.runner.Run(ctx) })
	app.AwaitInt(count, "app", "SELECT count(*) FROM messaging_workflows WHERE state = 'done'")
	stop()
	running.Wait()

	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MiB") // Linux counts in KiB
}

func BenchmarkGrowthOfTheExplorer(b *testing.B) {
	const waiting, done workflow.State = "waiting", "done"
	atTwoSizes(b, 10_000, func(b *testing.B, ticks int) {
		countdown := workflow.Define[int]("countdown",
			workflow.StartOn(func(w *workflow.Run[int], _ opened) {
				w.SetTimer(ticked{}, time.Second)
				w.GoTo(waiting)
			}, waiting),
			workflow.In(waiting, workflow.On(func(w *workflow.Run[int], e ticked) {
				if *w.Data++; *w.Data == ticks {
					w.GoTo(done)
				} else {
					w.SetTimer(e, time.Second)
				}
			}, done)),
			workflow.Final(done))
		began := time.Now()
		report := workflowtest.Search(workflowtest.Model[int, bool]{Definition: countdown, ID: "C-1", Start: opened{}})
		require.Empty(b, report.Problem)
		b.ReportMetric(time.Since(began).Seconds()*1000/float64(report.States), "ms/state")
	})
}
