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

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	// These are what River's documents name for speed: more workers, and less of a rest between fetches.
	var maxWorkers, connections, restMillis int
	if _, err := fmt.Sscanf(os.Getenv("VARIANT"), "%d workers, %d connections, %dms rest", &maxWorkers, &connections, &restMillis); err != nil {
		return err
	}
	rest := time.Duration(restMillis) * time.Millisecond
	pool, err := pgxpool.New(ctx, fmt.Sprint(os.Getenv("DATABASE_URL"), "&pool_max_conns=", connections))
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
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: maxWorkers}},
		FetchCooldown: rest, FetchPollInterval: rest,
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
