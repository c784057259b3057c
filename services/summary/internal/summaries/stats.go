package summaries

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/services/summary/internal/store"
)

const (
	foldEvery   = 5 * time.Second
	foldTimeout = 30 * time.Second
	foldAtLeast = 2000
	// foldAtMost is several times what handlers can append in foldEvery.
	foldAtMost = 500_000
)

type stats struct {
	Totals []total `json:"totals"`
}

type total struct {
	Currency string `json:"currency"`
	Status   string `json:"status"`
	Orders   int64  `json:"orders"`
	// TotalAmount can pass what an int64 holds.
	TotalAmount json.Number `json:"total_amount"`
}

func (a api) stats(r *http.Request) (stats, error) {
	rows, err := a.queries.Totals(r.Context())
	totals := make([]total, len(rows))
	for i, row := range rows {
		totals[i] = total{row.Currency, row.Status, row.Orders, json.Number(row.TotalAmount)}
	}
	return stats{totals}, err
}

// FoldTotals keeps /stats quick, by adding up the differences that handlers have appended.
func FoldTotals(pool *pgxpool.Pool, log *slog.Logger) loop.Job {
	return loop.Job{Name: "folding totals", Log: log, Every: foldEvery, Step: func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, foldTimeout)
		defer cancel()
		queries := store.New(service.ReadCommitted(pool))
		return false, queries.FoldTotals(ctx, store.FoldTotalsParams{MinRows: foldAtLeast, MaxRows: foldAtMost})
	}}
}
