// Package drill is a service that only chaos runs have. It sends events to itself, and its handler misbehaves
// as each event tells it to. Each also goes through an ordered subscriber and a job. That keeps such code out of the real services.
package drill

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"runtime"
	"time"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/pkg/web"
)

const (
	// Name is also that of its exchange.
	Name = "drill"
	// Queue is where its handler misbehaves.
	Queue = "drill-drill-queue"
	// Switch is the variable that turns the program which holds this package into the service.
	Switch = "ORDERFLOW_CHAOS_DRILL"

	slowness = 500 * time.Millisecond
)

// Env is the service's settings. Short waits let a bad message reach the parking lot within a run.
func Env() []string { return []string{Switch + "=1", "RETRY_DELAYS=0s,500ms", "HANDLER_TIMEOUT=3s"} }

// Act is what the handler does.
type Act string

// The first three end in an effect. The others end in the parking lot.
const (
	Behave     Act = "behaves"
	FailOnce   Act = "fails once"
	BeSlow     Act = "is slow"
	Fail       Act = "always fails"
	Panic      Act = "panics"
	Exit       Act = "ends its goroutine"
	Hang       Act = "ignores its context"
	Disconnect Act = "breaks its connection"
	Crash      Act = "ends the process"
)

// Misdeeds lists every act but Behave.
func Misdeeds() []Act { return []Act{Crash, Fail, BeSlow, Hang, Disconnect, FailOnce, Panic, Exit} }

// Cause is a part of the error with which the act's message is parked, or "" if it takes effect.
func (a Act) Cause() string {
	return map[Act]string{
		Fail: string(Fail), Panic: "panic: " + string(Panic), Exit: "Goexit", Hang: "ignored its context",
		Disconnect: "terminating connection", Crash: "the process ended",
	}[a]
}

// Step is both the request and its event.
type Step struct {
	ID  string `json:"id"`
	Act Act    `json:"act"`
}

// EventType is "drill.step".
func (Step) EventType() string { return "drill.step" }

// AggregateID is the step's own id.
func (s Step) AggregateID() string { return s.ID }

//go:embed migrations
var files embed.FS

// Main is the service's whole main function.
func Main() {
	migrations, _ := fs.Sub(files, "migrations")
	service.Main(service.Spec{
		Name: Name, Migrations: migrations, Exchange: Name,
		Subscriptions: []messaging.Subscription{
			{Queue: Queue, Exchange: Name, Pattern: "drill.step"},
			{Queue: OrderedQueue, Exchange: Name, Pattern: "drill.count.#"},
		},
	}, func(app *service.App) error {
		app.Router.Post("/steps", web.JSON(func(r *http.Request) (Step, error) { return accept(r, app.Bus) }))
		app.Bus.Subscribe(Queue, messaging.On(perform))
		app.Bus.SubscribeWith(OrderedQueue, messaging.Options{InOrder: true}, messaging.On(see))
		app.Jobs.Handle(jobs.Do(call))
		return nil
	})
}

// accept is safe to repeat.
func accept(r *http.Request, bus *messaging.Bus) (Step, error) {
	step, err := web.Decode[Step](r)
	if err != nil {
		return step, err
	}
	ctx := r.Context()
	return step, bus.InTx(ctx, func(tx messaging.Tx) error {
		inserted, err := tx.Exec(ctx, "INSERT INTO steps VALUES ($1) ON CONFLICT DO NOTHING", step.ID)
		if err != nil || inserted.RowsAffected() == 0 {
			return err
		}
		return errors.Join(count(ctx, tx, step.ID), messaging.Enqueue(ctx, tx, step))
	})
}

// perform writes its effect first, so that a failure has something to roll back.
func perform(ctx context.Context, tx messaging.Tx, m messaging.Message[Step]) error {
	if _, err := tx.Exec(ctx, "INSERT INTO effects VALUES ($1)", m.Event.ID); err != nil {
		return err
	}
	switch act := m.Event.Act; act {
	case FailOnce:
		if m.Attempt == 1 {
			return errors.New(string(act))
		}
	case BeSlow:
		time.Sleep(slowness)
	case Fail:
		return errors.New(string(act))
	case Panic:
		panic(string(act))
	case Exit:
		runtime.Goexit()
	case Hang:
		time.Sleep(time.Hour)
	case Disconnect:
		_, err := tx.Exec(ctx, "SELECT pg_terminate_backend(pg_backend_pid())")
		return err
	case Crash:
		os.Exit(3)
	}
	return nil
}
