package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

type Charge struct{ Invoice string }

func (Charge) JobKind() string { return "charge" }

type Remind struct{ Invoice, Text string }

func (Remind) JobKind() string { return "remind" }

// shop is a service with jobs and no broker.
type shop struct {
	bus    *messaging.Bus
	runner *jobs.Runner
	// stop ends the context, and so Run.
	stop, close func()
}

func openShop() (context.Context, shop) {
	servers := testkit.NewScratch()
	ctx, stop := context.WithTimeout(context.Background(), testkit.Patience)
	check(jobs.Migrate(ctx, servers.DatabaseURL))
	pool, err := pgxpool.New(ctx, servers.DatabaseURL)
	check(err)
	bus, err := messaging.New(pool, messaging.Config{Name: "shop"})
	check(err)
	runner := jobs.New(pool, bus, jobs.Config{Logger: slog.New(slog.DiscardHandler)})
	return ctx, shop{bus: bus, runner: runner, stop: stop, close: func() { pool.Close(); servers.Drop() }}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A job is a type, a function and a line. This one's first answer is lost, and the next attempt is told so.
func Example() {
	ctx, s := openShop()
	defer s.close()
	s.runner.Handle(jobs.Do(func(ctx context.Context, a jobs.Attempt[Charge]) error {
		fmt.Println("charging under key", a.Key, "- unknown:", a.Unknown)
		if a.Number == 1 {
			return jobs.Unknown(errors.New("the provider answered 502"))
		}
		return a.Finish(ctx, func(tx messaging.Tx) error {
			tx.AfterCommit(s.stop) // the receipt is written to tx here
			return nil
		})
	}))

	check(s.bus.InTx(ctx, func(tx messaging.Tx) error { return jobs.Add(ctx, tx, Charge{"A-1"}, jobs.Key("A-1")) }))
	s.runner.Run(ctx)
	// Output:
	// charging under key A-1 - unknown: false
	// charging under key A-1 - unknown: true
}

// A timer is moved by cancelling it and adding its key again.
func ExampleCancel() {
	ctx, s := openShop()
	defer s.close()
	s.runner.Handle(jobs.Do(func(_ context.Context, a jobs.Attempt[Remind]) error {
		defer s.stop()
		fmt.Println(a.Job.Text)
		return nil
	}))

	check(s.bus.InTx(ctx, func(tx messaging.Tx) error {
		check(jobs.Add(ctx, tx, Remind{"A-1", "next week"}, jobs.Key("A-1"), jobs.After(7*24*time.Hour)))
		result, err := jobs.Cancel[Remind](ctx, tx, "A-1")
		check(err)
		fmt.Println("cancelled:", result == jobs.Cancelled)
		return jobs.Add(ctx, tx, Remind{"A-1", "in a moment"}, jobs.Key("A-1"), jobs.After(100*time.Millisecond))
	}))
	s.runner.Run(ctx)
	// Output:
	// cancelled: true
	// in a moment
}

// Neither a destination that is down nor one that asks for a wait spends an attempt. A refusal parks the job,
// and the kind's Parked function commits with that.
func ExampleKind() {
	ctx, s := openShop()
	defer s.close()
	answers := []error{
		jobs.Down(errors.New("503")),
		jobs.NotBefore(100*time.Millisecond, errors.New("429")),
		errors.New("400"),
	}
	s.runner.Handle(jobs.Kind[Charge]{
		Do: func(ctx context.Context, a jobs.Attempt[Charge]) error {
			fmt.Printf("attempt %d, with progress %q\n", a.Number, a.Progress)
			check(a.SaveProgress(ctx, fmt.Sprint("asked ", a.Number)))
			return answers[a.Number-1]
		},
		Parked: func(_ context.Context, tx messaging.Tx, _ jobs.Attempt[Charge], cause error) error {
			fmt.Println("parked:", cause)
			tx.AfterCommit(s.stop)
			return nil
		},
		Options: jobs.Options{MaxAttempts: 1},
	})

	check(s.bus.InTx(ctx, func(tx messaging.Tx) error { return jobs.Add(ctx, tx, Charge{"A-1"}, jobs.Destination("provider")) }))
	s.runner.Run(ctx)
	// Output:
	// attempt 1, with progress ""
	// attempt 2, with progress "asked 1"
	// attempt 3, with progress "asked 2"
	// parked: 400
}

// Report tells a new job from a repeat, and Find says where a job stands.
func ExampleReport() {
	ctx, s := openShop()
	defer s.close()
	id, tomorrow := uuid.New(), time.Now().Add(24*time.Hour)
	for range 2 {
		var result jobs.Addition
		check(s.bus.InTx(ctx, func(tx messaging.Tx) error {
			return jobs.Add(ctx, tx, Charge{"A-1"}, jobs.ID(id), jobs.At(tomorrow), jobs.Report(&result))
		}))
		fmt.Println("added:", result == jobs.Added)
	}
	found, err := s.runner.Find(ctx, id)
	fmt.Println(found[id].State, err)
	// Output:
	// added: true
	// added: false
	// waiting <nil>
}

// FromHTTP and Refused say what another service's answer means for a job. A 429 is a wait, which is not a failed attempt.
func ExampleFromHTTP() {
	ctx, s := openShop()
	defer s.close()
	s.runner.Handle(jobs.Kind[Charge]{
		Do: func(_ context.Context, a jobs.Attempt[Charge]) error {
			fmt.Println("attempt", a.Number)
			if a.Number == 1 {
				return jobs.FromHTTP(web.Refuse(http.StatusTooManyRequests, "Slow down."))
			}
			return jobs.Refused(errors.New("blocked")) // which may mean this card, or our whole account
		},
		Parked: func(_ context.Context, tx messaging.Tx, _ jobs.Attempt[Charge], cause error) error {
			fmt.Println("parked:", cause)
			tx.AfterCommit(s.stop)
			return nil
		},
		Options: jobs.Options{MaxAttempts: 1, FirstWait: time.Millisecond},
	})
	check(s.bus.InTx(ctx, func(tx messaging.Tx) error { return jobs.Add(ctx, tx, Charge{"A-1"}) }))
	s.runner.Run(ctx)
	// Output:
	// attempt 1
	// attempt 2
	// parked: blocked
}

// A service can pause a destination itself, and a destination can say how long its jobs must wait.
func ExamplePause() {
	ctx, servers := context.Background(), testkit.NewMigratedScratch()
	defer servers.Drop()
	pool, err := pgxpool.New(ctx, servers.DatabaseURL)
	check(err)
	defer pool.Close()
	bus, err := messaging.New(pool, messaging.Config{Name: "example"})
	check(err)
	runner := jobs.New(pool, bus, jobs.Config{Logger: slog.New(slog.DiscardHandler)})
	runner.Handle(jobs.Do(func(context.Context, jobs.Attempt[Charge]) error {
		fmt.Println("called")
		return jobs.DownFor(time.Hour, errors.New("closed for maintenance"))
	}))
	runner.OnAbandoned(func(_ context.Context, _ messaging.Tx, job jobs.Abandoned) error {
		fmt.Println("an operator has given up on", job.ID)
		return nil
	})
	check(bus.InTx(ctx, func(tx messaging.Tx) error {
		return errors.Join(jobs.Pause[Charge](ctx, tx, "bank", "its contract has ended"), jobs.Add(ctx, tx, Charge{}, jobs.Destination("bank")))
	}))
	check(runner.RunDue(ctx))
	fmt.Println("resuming")
	check(bus.InTx(ctx, func(tx messaging.Tx) error { return jobs.Resume[Charge](ctx, tx, "bank") }))
	check(runner.RunDue(ctx))
	// Output:
	// resuming
	// called
}
