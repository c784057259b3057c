// Package chaos drives load and faults at a private stack, then checks that every acknowledged change took
// effect exactly once.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/dev/chaos/drill"
	"example.com/orderflow/dev/proxy"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/web"
)

const (
	replicas = 2
	// settleLimit is how long the system may make no headway. It allows for an email's lease and every retry delay to run out.
	settleLimit = 4 * time.Minute
	checkEvery  = 2 * time.Second
	reportEvery = 5 * time.Second
)

// Options describe a run. The seed fixes the orders and the faults that are drawn; timing still varies.
type Options struct {
	Seed     uint64
	Duration time.Duration
	Rate     int
	// FaultEvery is the mean time between two faults.
	FaultEvery time.Duration
	Topology   string
	Cluster    bool
	Reconcile  bool
	// Disasters adds the faults that destroy data. It needs Reconcile, and one broker node.
	Disasters bool
	// Bin holds the service binaries.
	Bin string
	// Drill is a program that becomes the drill service when drill.Switch is set.
	Drill string
	// Example is the checkout example's programs, for a run that tests those in place of the drill.
	Example  []stack.Entry
	Progress io.Writer
}

// Report is the result of a run.
type Report struct {
	Seed      uint64 `json:"seed"`
	Topology  string `json:"topology"`
	Cluster   bool   `json:"cluster"`
	Reconcile bool   `json:"reconcile"`
	Faults    int    `json:"faults"`
	Findings
	// Checkout is set for a run of that example.
	Checkout *Takings `json:"checkout,omitempty"`
	// Redeliveries counts the copies that the inboxes recognized and ignored.
	Redeliveries int `json:"redeliveries"`
	Reconciled   int `json:"resent_by_reconciliation"`
	// LongestRecovery runs from a fault being undone to a new order's summary, through any faults that follow.
	LongestRecovery float64 `json:"longest_recovery_seconds"`
	Logs            string  `json:"logs"`
}

// run is one run's stack and state.
type run struct {
	Options
	servers *stack.Servers
	system  *stack.System
	// database and brokers stand between the services and the servers.
	database *proxy.Proxy
	brokers  []*proxy.Proxy
	ledger   *Ledger
	// books is nil without the example.
	books *Books
	began time.Time

	mu     sync.Mutex
	report Report
	errs   []error
}

// Run returns an error if the run could not be carried out. Whether it passed is in the report.
func Run(ctx context.Context, options Options) (Report, error) {
	dir, err := stack.TempDir("chaos")
	if err != nil {
		return Report{}, err
	}
	r := &run{Options: options, ledger: NewLedger(), began: time.Now(), report: Report{
		Seed: options.Seed, Topology: options.Topology, Cluster: options.Cluster, Reconcile: options.Reconcile, Logs: filepath.Join(dir, "logs"),
	}}
	r.say("seed %d, %s topology; starting the stack, with logs in %s", r.Seed, r.Topology, r.report.Logs)
	defer r.stop()
	if err := r.start(ctx, dir); err != nil {
		return r.report, err
	}

	r.began = time.Now()
	storm, calm := context.WithTimeout(ctx, r.Duration)
	defer calm()
	patience, giveUp := context.WithTimeout(ctx, r.Duration+settleLimit)
	defer giveUp()
	restarting, stopRestarting := context.WithCancel(ctx)
	var restarter, running sync.WaitGroup
	defer restarter.Wait()
	defer stopRestarting()
	if r.books != nil {
		running.Go(func() { r.shop(patience, storm) })
	} else {
		restarter.Go(func() { r.restartDrill(restarting) })
		running.Go(func() { r.drill(patience, storm) })
		running.Go(func() { r.load(patience, storm) })
	}
	running.Go(func() { r.inject(patience, storm) })
	for loop.Sleep(storm, reportEvery) {
		orders, events := r.ledger.Size()
		r.say("%d orders and %d events acknowledged", orders, events)
	}
	running.Wait()
	if err := errors.Join(append(r.errs, ctx.Err())...); err != nil {
		return r.report, err
	}
	r.say("the faults are over; letting the system settle")
	err = r.settle(ctx)
	return r.report, err
}

func (r *run) start(ctx context.Context, dir string) (err error) {
	options := stack.Options{PostgresSettings: []string{"max_connections=200"}}
	if r.Cluster {
		options.RabbitNodes = 3
	}
	if r.servers, err = stack.NewServers(dir, options); err != nil {
		return err
	}
	if err := r.servers.Start(ctx); err != nil {
		return err
	}
	endpoints := r.servers.Endpoints
	if r.database, err = proxy.New(endpoints.Postgres); err != nil {
		return err
	}
	endpoints.Postgres, endpoints.AMQP = r.database.URL, nil
	for _, node := range r.servers.Rabbits {
		link, err := proxy.New(node.URL())
		if err != nil {
			return err
		}
		r.brokers, endpoints.AMQP = append(r.brokers, link), append(endpoints.AMQP, link.URL)
	}
	return r.startServices(ctx, endpoints)
}

func (r *run) startServices(ctx context.Context, endpoints stack.Endpoints) error {
	interval := map[bool]string{true: "2s", false: "0"}[r.Reconcile]
	r.system = &stack.System{Endpoints: endpoints, Name: "chaos", Bin: r.Bin, Logs: r.report.Logs, Env: []string{
		"TOPOLOGY=" + r.Topology, "RECONCILE_INTERVAL=" + interval, "RECONCILE_GRACE=10s",
	}}
	r.system.Programs = append(stack.CaseStudy().Services, r.Example...)
	if r.Example != nil {
		r.books, r.system.Env = NewBooks(), append(r.system.Env, checkoutEnv()...)
	} else {
		r.system.Programs = append(r.system.Programs, stack.Entry{Name: drill.Name})
		for i := range replicas {
			replica := r.system.Replica(drill.Name, i)
			replica.Path, replica.Env = r.Drill, append(replica.Env, drill.Env()...)
		}
	}
	if err := r.system.Provision(ctx, r.system.Names()...); err != nil {
		return err
	}
	if err := r.system.Start(ctx, r.system.Names()...); err != nil {
		return err
	}
	for _, name := range r.system.Names() {
		for i := 1; i < replicas && name != provider; i++ {
			if err := r.system.Replica(name, i).Start(ctx); err != nil {
				return err
			}
		}
	}
	if r.books != nil {
		return r.stockUp(ctx)
	}
	return nil
}

func (r *run) stop() {
	if r.system != nil {
		r.system.Stop()
	}
	for _, link := range append(r.brokers, r.database) {
		if link != nil {
			link.Close()
		}
	}
	if r.servers != nil {
		r.servers.Discard()
	}
}

func (r *run) check(ctx context.Context) (Findings, error) {
	if r.books != nil {
		takings, orders, err := r.books.Check(ctx, r.system)
		if err != nil {
			return Findings{}, err
		}
		r.report.Checkout = &takings
		for _, order := range orders {
			r.ledger.Update(order)
		}
	}
	return r.ledger.Check(ctx, r.system)
}

func (r *run) quiet(ctx context.Context, badMessages int) bool {
	status, err := web.Get[opsapi.Status](ctx, r.ops(), "/api/status")
	delete(status.DeadLetters, "unroutable") // the events of an added service that nothing subscribes to yet
	if status.DeadLetters["failed"] == int64(badMessages) {
		delete(status.DeadLetters, "failed")
	}
	waiting := len(status.DeadLetters) + len(status.Unreachable) + len(status.Restores)
	figures := []string{opsapi.Figure(status.DLQ)}
	for _, producer := range status.Producers {
		waiting += int(producer.Pending + producer.Parked)
	}
	for _, queue := range status.Queues {
		figures = append(figures, opsapi.Figure(queue.Ready), opsapi.Figure(queue.Retrying), opsapi.Figure(queue.Held))
	}
	allZero := !slices.ContainsFunc(figures, func(figure string) bool { return figure != "0" })
	return err == nil && waiting == 0 && allZero
}

func (r *run) count(ctx context.Context) error {
	add := func(total *int, service, sql string) error {
		conn, err := pgx.Connect(ctx, r.system.DatabaseURL(service))
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close(ctx) }()
		var n int
		err = conn.QueryRow(ctx, sql).Scan(&n)
		*total += n
		return err
	}
	const duplicates = "SELECT coalesce(sum(duplicates), 0) FROM messaging_inbox"
	return errors.Join(add(&r.report.Redeliveries, "summary", duplicates), add(&r.report.Redeliveries, "notification", duplicates),
		add(&r.report.Reconciled, "ops", "SELECT coalesce(sum(cardinality(message_ids)), 0) FROM audit WHERE action = 'reconcile'"))
}

func (r *run) ops() web.Client {
	return web.Client{BaseURL: r.system.Service("ops").URL, Header: web.BasicAuth(stack.OpsUser, stack.OpsPassword)}
}

func (r *run) say(format string, args ...any) {
	_, _ = fmt.Fprintf(r.Progress, "%6.1fs  %s\n", time.Since(r.began).Seconds(), fmt.Sprintf(format, args...))
}

func (r *run) countFault() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Faults++
}

func (r *run) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.errs = append(r.errs, err)
}
