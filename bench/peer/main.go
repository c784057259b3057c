// Command peer is the same three services built on Watermill. It takes its role from the name it is run
// under, and its tuning from VARIANT. It has the services' own tables and statements, and is spared their
// validation, logs, metrics, retries and trace records.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/jackc/pgx/v5/pgxpool"

	notification "example.com/orderflow/db/migrations/notification"
	order "example.com/orderflow/db/migrations/order"
	summary "example.com/orderflow/db/migrations/summary"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

// tuning leaves Watermill's default in place of each zero.
type tuning struct {
	tables, batch, channels int
	poll                    time.Duration
	handlers, prefetch      int
}

type peer struct {
	tuning
	role   string
	pool   *pgxpool.Pool
	router *message.Router
}

func main() {
	ctx := context.Background()
	p := peer{role: filepath.Base(os.Args[0]), tuning: map[string]tuning{
		"defaults":   {tables: 1, handlers: 1},
		"throughput": {tables: 64, batch: 500, channels: 64, poll: 100 * time.Millisecond, handlers: 16, prefetch: 64},
		"balanced":   {tables: 16, batch: 500, channels: 16, poll: 50 * time.Millisecond, handlers: 16, prefetch: 64},
		"far":        {tables: 16, batch: 500, channels: 16, poll: 50 * time.Millisecond, handlers: 32, prefetch: 64},
		"latency":    {tables: 1, batch: 500, channels: 1, poll: 2 * time.Millisecond, handlers: 16, prefetch: 64},
	}[os.Getenv("VARIANT")]}
	url := os.Getenv("DATABASE_URL")
	check(errors.Join(messaging.Migrate(ctx, url), jobs.Migrate(ctx, url))) // the services' own migrations refer to these tables
	files := map[string]fs.FS{"order": order.Files, "summary": summary.Files, "notification": notification.Files}
	check(postgres.Migrate(ctx, url, postgres.History{Owner: p.role, Files: files[p.role]}))
	p.pool = must(pgxpool.New(ctx, fmt.Sprint(url, "&pool_max_conns=", p.tables+16)))
	p.router = must(message.NewRouter(message.RouterConfig{}, watermill.NopLogger{}))
	if p.role == "order" {
		p.produce()
	} else {
		p.consume(ctx)
	}
	go func() { check(p.router.Run(ctx)) }()
	<-p.router.Running()
	check(http.ListenAndServe(os.Getenv("ADMIN_ADDR"), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
