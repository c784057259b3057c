package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow"
)

const (
	open   workflow.State = "open"
	closed workflow.State = "closed"
)

type (
	trip    struct{ Booked int }
	booking struct{ Rooms int }

	planned   struct{ Hotels []string }
	wanted    struct{ Rooms int }
	calledOff struct{ Hotel string }
	progress  struct{}
	reserve   struct{ Booking string }
	reserved  struct{ Code string }
	noAnswer  struct{}
	// confirmed comes from the hotel, which knows only its own code.
	confirmed struct{ Code string }
)

func (reserve) JobKind() string       { return "reserve" }
func (r reserve) AggregateID() string { return r.Booking }

var hotelBooking = workflow.Define[booking]("booking",
	workflow.By("code", func(e confirmed) string { return e.Code }),
	workflow.StartOn(func(w *workflow.Run[booking], e wanted) {
		for room := range e.Rooms {
			w.Named(fmt.Sprint(room)).Call(reserve{w.ID}, jobs.Priority(1))
			w.Named(fmt.Sprint(room)).SetTimer(noAnswer{}, time.Hour)
		}
		w.Data.Rooms = e.Rooms
		w.GoTo(open)
	}, open),
	workflow.In(open,
		workflow.On(func(w *workflow.Run[booking], e reserved) {
			w.Named(w.Name).StopTimer(noAnswer{})
			w.Alias("code", e.Code)
			w.TellParent(progress{})
		}),
		workflow.On(func(w *workflow.Run[booking], _ noAnswer) { w.Named(w.Name).Withdraw(reserve{}) }),
		workflow.On(func(w *workflow.Run[booking], _ calledOff) {
			for room := range w.Data.Rooms {
				w.Named(fmt.Sprint(room)).Withdraw(reserve{})
			}
		}),
		workflow.On(func(w *workflow.Run[booking], e workflow.Withdrawn[reserve]) {
			if e.InTime {
				w.Named(w.Name).StopTimer(noAnswer{})
				w.GoTo(closed)
			}
		}, closed),
		workflow.On(func(w *workflow.Run[booking], _ confirmed) { w.GoTo(closed) }, closed),
	),
	workflow.Final(closed, workflow.Ignore(confirmed{}, workflow.Withdrawn[reserve]{})),
)

var wholeTrip = workflow.Define[trip]("trip",
	workflow.Offer(calledOff{}),
	workflow.StartOn(func(w *workflow.Run[trip], e planned) {
		for _, hotel := range e.Hotels {
			w.StartChild(hotelBooking, w.ID+":"+hotel, wanted{Rooms: 1})
			w.Label("hotel", hotel)
		}
		w.GoTo(open)
	}, open),
	workflow.In(open,
		workflow.On(func(w *workflow.Run[trip], _ workflow.Ended[booking]) {
			if w.ChildrenRunning() == 0 {
				w.GoTo(closed)
			}
		}, closed),
		workflow.On(func(w *workflow.Run[trip], e calledOff) {
			if e.Hotel == "all" {
				w.TellChildren(e)
			} else {
				w.TellChild(hotelBooking, w.ID+":"+e.Hotel, e)
			}
		}),
	),
	workflow.Final(closed),
	workflow.Always(workflow.On(func(w *workflow.Run[trip], _ progress) { w.Data.Booked++ })),
)

// A trip starts a booking for each hotel, and ends when they have. No broker is involved.
func ExampleRun_StartChild() {
	servers, quiet := testkit.NewScratch(), slog.New(slog.DiscardHandler)
	defer servers.Drop()
	ctx, stop := context.WithCancel(context.Background())
	check(errors.Join(jobs.Migrate(ctx, servers.DatabaseURL), workflow.Migrate(ctx, servers.DatabaseURL)))
	pool, err := pgxpool.New(ctx, servers.DatabaseURL)
	check(err)
	defer pool.Close()
	bus, err := messaging.New(pool, messaging.Config{Name: "travel", Logger: quiet})
	check(err)
	runner := jobs.New(pool, bus, jobs.Config{Logger: quiet})
	host := workflow.NewHost(pool, bus, runner, workflow.Config{})
	trips, err := workflow.Serve(host, wholeTrip)
	check(err)
	bookings, err := workflow.Serve(host, hotelBooking, workflow.Do(func(_ context.Context, a jobs.Attempt[reserve]) (workflow.Message, error) {
		return reserved{Code: "code of " + a.Job.Booking}, nil
	}, jobs.Options{}))
	check(err)
	_, err = pool.Exec(ctx, "CREATE TABLE trips (id text PRIMARY KEY, state text)")
	check(err)
	trips.AfterStep(func(ctx context.Context, tx messaging.Tx, id string, s workflow.Snapshot[trip]) error {
		_, err := tx.Exec(ctx, "INSERT INTO trips VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET state = $2", id, s.State)
		return err
	})
	var running sync.WaitGroup
	running.Go(func() { runner.Run(ctx) })
	defer running.Wait()
	defer stop()

	var standing workflow.Standing
	check(bus.InTx(ctx, func(tx messaging.Tx) error {
		return trips.Start(ctx, tx, "T-1", planned{Hotels: []string{"ritz"}}, workflow.Report(&standing))
	}))
	check(bus.InTx(ctx, func(tx messaging.Tx) error { return bookings.Route(ctx, tx, confirmed{Code: "code of T-1:ritz"}) }))
	ended, err := trips.Await(ctx, "T-1")
	check(err)

	var state string
	check(pool.QueryRow(ctx, "SELECT state FROM trips").Scan(&state))
	fmt.Println(standing == workflow.Began, ended.Finished, state)
	// Output: true true closed
}
