// Command dbos is the worker's three-step workflow on DBOS Transact. VARIANT gives the size of its pool. It starts each
// workflow directly, which is quicker than through a queue, and is spared logs and metrics.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/bench/wire"
)

func threeSteps(ctx dbos.Context, total int) (int, error) {
	for range wire.Steps {
		answer, err := dbos.RunAsStep(ctx, func(context.Context) (int, error) { return 1, nil })
		if err != nil {
			return 0, err
		}
		total += answer
	}
	return total, nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	var connections int
	if _, err := fmt.Sscanf(os.Getenv("VARIANT"), "%d connections", &connections); err != nil {
		return err
	}
	pool, err := pgxpool.New(ctx, fmt.Sprint(os.Getenv("DATABASE_URL"), "&pool_max_conns=", connections))
	if err != nil {
		return err
	}
	engine, err := dbos.NewContext(ctx, dbos.Config{AppName: "bench", SystemDBPool: pool, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	dbos.RegisterWorkflow(engine, threeSteps)
	if err := dbos.Launch(engine); err != nil {
		return err
	}

	start := func(w http.ResponseWriter, _ *http.Request) {
		if _, err := dbos.RunWorkflow(engine, threeSteps, 0, dbos.WithWorkflowID(wire.NewID())); err != nil {
			log.Fatal(err)
		}
		w.WriteHeader(http.StatusCreated)
	}
	go func() { log.Fatal(http.ListenAndServe(os.Getenv("HTTP_ADDR"), http.HandlerFunc(start))) }()
	return http.ListenAndServe(os.Getenv("ADMIN_ADDR"), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
}
