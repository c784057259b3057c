package summaries

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/summary/internal/store"
)

type api struct{ queries *store.Queries }

// Mount adds the routes.
func Mount(router chi.Router, pool *pgxpool.Pool) {
	a := api{store.New(pool)}
	router.Get("/summaries", web.JSON(a.list))
	router.Get("/summaries/{order_id}", web.JSON(a.get))
	router.Get("/stats", web.JSON(a.stats))
}

type summary struct {
	OrderID     string          `json:"order_id"`
	Status      string          `json:"status"`
	Version     int64           `json:"version"`
	Currency    string          `json:"currency"`
	TotalAmount int64           `json:"total_amount"`
	ItemCount   int64           `json:"item_count"`
	History     json.RawMessage `json:"history"`
}

func show(s store.Summary, history []byte) summary {
	return summary{s.OrderID, s.Status, s.Version, s.Currency, s.TotalAmount, s.ItemCount, history}
}

func (a api) get(r *http.Request) (summary, error) {
	id, err := web.Param(r, "order_id")
	if err != nil {
		return summary{}, err
	}
	row, err := a.queries.GetSummary(r.Context(), id)
	if errors.Is(err, pgx.ErrNoRows) {
		err = web.Refuse(http.StatusNotFound, "No event of this order has been handled yet.")
	}
	return show(row.Summary, row.History), err
}

func (a api) list(r *http.Request) (page web.Page[summary], err error) {
	paging, err := web.ReadPaging(r, math.MaxInt64, web.ParseInt)
	if err != nil {
		return page, err
	}
	rows, err := a.queries.ListSummaries(r.Context(), store.ListSummariesParams{Before: paging.Cursor, MaxRows: paging.Fetch()})
	return web.NewPage(paging, rows, func(row store.ListSummariesRow) (summary, int64) {
		return show(row.Summary, row.History), row.Summary.Position
	}), err
}
