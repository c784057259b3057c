// Command river is the worker's job on River, completing in the transaction that writes its row. It takes its
// tuning from VARIANT, and is spared logs and metrics.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"example.com/orderflow/bench/wire"
)

type write struct{ N string }

func (write) Kind() string { return "write" }

// tuning is what River's documents name for speed: more workers, and less of a rest between fetches.
type tuning struct {
	workers, connections int
	cooldown             time.Duration
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	tuned := map[string]tuning{
		"throughput": {workers: 2000, connections: 16, cooldown: 20 * time.Millisecond},
		"latency":    {workers: 100, connections: 16, cooldown: river.FetchCooldownMin},
	}[os.Getenv("VARIANT")]
	pool, err := pgxpool.New(ctx, fmt.Sprint(os.Getenv("DATABASE_URL"), "&pool_max_conns=", tuned.connections))
	if err != nil {
		return err
	}
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), nil)
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}

	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[write]) error {
		started := time.Now()
		return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, wire.WriteRow, job.Args.N, started); err != nil {
				return err
			}
			_, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
			return err
		})
	}))
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: tuned.workers}},
		FetchCooldown: tuned.cooldown, FetchPollInterval: tuned.cooldown,
	})
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}

	add := func(w http.ResponseWriter, _ *http.Request) {
		job := write{wire.NewID()}
		if err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, wire.WriteMark, job.N); err != nil {
				return err
			}
			_, err := client.InsertTx(ctx, tx, job, nil)
			return err
		}); err != nil {
			log.Fatal(err)
		}
		w.WriteHeader(http.StatusCreated)
	}
	go func() { log.Fatal(http.ListenAndServe(os.Getenv("HTTP_ADDR"), http.HandlerFunc(add))) }()
	return http.ListenAndServe(os.Getenv("ADMIN_ADDR"), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
}
