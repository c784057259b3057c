package jobstest_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/jobs/jobstest"
	"example.com/orderflow/pkg/messaging"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// start returns a harness on a database of its own, whose clock stands at noon on 26 March 2027.
func start(ctx context.Context) (h *jobstest.Harness, bus *messaging.Bus, stop func()) {
	servers := testkit.NewScratch()
	pool := must(pgxpool.New(ctx, servers.DatabaseURL))
	bus = must(messaging.New(pool, messaging.Config{Name: "example"}))
	h = must(jobstest.New(ctx, pool, bus, time.Date(2027, time.March, 26, 12, 0, 0, 0, time.UTC)))
	return h, bus, func() { pool.Close(); servers.Drop() }
}

type Report struct{ Day time.Time }

func (Report) JobKind() string { return "report" }

func scheduleReports(runner *jobs.Runner) error {
	return runner.Schedule("daily-report", "CRON_TZ=Europe/London 0 9 * * *", func(due time.Time) jobs.Job {
		return Report{Day: due}
	})
}

// London's clocks go forward between these two reports.
func Example_schedule() {
	ctx := context.Background()
	h, _, stop := start(ctx)
	defer stop()
	h.Runner.Handle(jobs.Do(func(_ context.Context, a jobs.Attempt[Report]) error {
		fmt.Println(a.Job.Day.Format(time.RFC3339))
		return nil
	}))
	check(scheduleReports(h.Runner))
	check(h.Advance(ctx, 48*time.Hour))
	// Output:
	// 2027-03-27T09:00:00Z
	// 2027-03-28T09:00:00+01:00
}

// Three days pass while nothing runs. Each still gets its report, and one finds nothing to do.
func Example_missed() {
	ctx, servers := context.Background(), testkit.NewScratch()
	defer servers.Drop()
	pool := must(pgxpool.New(ctx, servers.DatabaseURL))
	defer pool.Close()
	friday := time.Date(2027, time.March, 26, 12, 0, 0, 0, time.UTC)
	for _, startedAt := range []time.Time{friday, friday.AddDate(0, 0, 3)} {
		h := must(jobstest.New(ctx, pool, must(messaging.New(pool, messaging.Config{Name: "example"})), startedAt))
		h.Runner.Handle(jobs.Do(func(ctx context.Context, a jobs.Attempt[Report]) error {
			if a.Job.Day.Weekday() == time.Sunday {
				return a.Skip(ctx, "the shop is closed", nil)
			}
			fmt.Println(a.Job.Day.Weekday())
			return nil
		}))
		check(h.Runner.Schedule("daily-report", "@daily", func(due time.Time) jobs.Job { return Report{Day: due} }, jobs.EachMissed()))
		check(h.RunDue(ctx))
	}
	// Output:
	// Saturday
	// Monday
}

type Sync struct{ Tenant, Version string }

func (Sync) JobKind() string { return "sync" }

func paced(sync func(context.Context, jobs.Attempt[Sync]) error) jobs.Kind[Sync] {
	return jobs.Kind[Sync]{Do: sync, Options: jobs.Options{AtOnce: 3, Rate: jobs.Rate{Count: 10, Per: time.Second}}}
}

func addSync(ctx context.Context, tx messaging.Tx, s Sync) error {
	return jobs.Add(ctx, tx, s, jobs.Destination(s.Tenant))
}

func Example_limits() {
	ctx := context.Background()
	h, bus, stop := start(ctx)
	defer stop()
	h.Runner.Handle(paced(func(context.Context, jobs.Attempt[Sync]) error { return nil }))
	for range 25 {
		check(bus.InTx(ctx, func(tx messaging.Tx) error { return addSync(ctx, tx, Sync{Tenant: "acme"}) }))
	}
	check(h.Advance(ctx, 1500*time.Millisecond))
	fmt.Println(len(must(jobstest.Pending[Sync](ctx, h))), "still wait")
	// Output: 5 still wait
}

func syncOnceQuiet(ctx context.Context, tx messaging.Tx, s Sync) error {
	return jobs.Add(ctx, tx, s, jobs.Key(s.Tenant), jobs.After(time.Minute), jobs.Replace())
}

func Example_replace() {
	ctx := context.Background()
	h, bus, stop := start(ctx)
	defer stop()
	h.Runner.Handle(jobs.Do(func(_ context.Context, a jobs.Attempt[Sync]) error {
		fmt.Println("synced", a.Job.Version, "at", h.Now().Format(time.TimeOnly))
		return nil
	}))
	for _, version := range []string{"v1", "v2", "v3"} {
		check(bus.InTx(ctx, func(tx messaging.Tx) error { return syncOnceQuiet(ctx, tx, Sync{"acme", version}) }))
		check(h.Advance(ctx, 30*time.Second))
	}
	check(h.Advance(ctx, time.Hour))
	// Output: synced v3 at 12:02:00
}

func Example() {
	ctx := context.Background()
	h, bus, stop := start(ctx)
	defer stop()

	h.Runner.Handle(jobs.Do(func(context.Context, jobs.Attempt[Sync]) error { return errors.New("no answer") }))
	check(bus.InTx(ctx, func(tx messaging.Tx) error { return jobs.Add(ctx, tx, Sync{Tenant: "acme"}) }))
	check(h.Advance(ctx, 24*time.Hour))
	for _, job := range must(jobstest.Pending[Sync](ctx, h)) {
		fmt.Println(job.Job.Tenant, job.State, job.Attempts, job.LastError)
	}
	// Output: acme parked 20 no answer
}

func addUrgentSync(ctx context.Context, tx messaging.Tx, s Sync) error {
	return jobs.Add(ctx, tx, s, jobs.Destination(s.Tenant), jobs.Priority(1))
}

func Example_priority() {
	ctx := context.Background()
	h, bus, stop := start(ctx)
	defer stop()
	h.Runner.Handle(jobs.Kind[Sync]{Options: jobs.Options{AtOnce: 1}, Do: func(_ context.Context, a jobs.Attempt[Sync]) error {
		fmt.Println("synced", a.Job.Version)
		return nil
	}})
	check(bus.InTx(ctx, func(tx messaging.Tx) error {
		return errors.Join(addSync(ctx, tx, Sync{"acme", "ordinary"}), addUrgentSync(ctx, tx, Sync{"acme", "urgent"}))
	}))
	check(h.Advance(ctx, time.Minute))
	// Output:
	// synced urgent
	// synced ordinary
}

// A parked job whose work has been done in another way needs no operator.
func Example_settle() {
	ctx := context.Background()
	h, bus, stop := start(ctx)
	defer stop()
	h.Runner.Handle(jobs.Do(func(context.Context, jobs.Attempt[Sync]) error { return errors.New("no answer") }))
	check(bus.InTx(ctx, func(tx messaging.Tx) error { return jobs.Add(ctx, tx, Sync{Tenant: "acme"}, jobs.Key("acme")) }))
	check(h.Advance(ctx, 24*time.Hour))
	fmt.Println(len(must(jobstest.Pending[Sync](ctx, h))), "parked")

	check(bus.InTx(ctx, func(tx messaging.Tx) error { return jobs.Settle[Sync](ctx, tx, "acme", "the tenant has left") }))
	fmt.Println(len(must(jobstest.Pending[Sync](ctx, h))), "parked")
	// Output:
	// 1 parked
	// 0 parked
}
