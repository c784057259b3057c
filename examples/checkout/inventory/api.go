package main

import (
	"errors"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/examples/checkout/inventory/internal/store"
	"example.com/orderflow/pkg/web"
)

const maxSKU = 1000

type api struct{ queries *store.Queries }

func (a api) get(r *http.Request) (store.Stock, error) {
	sku, err := web.Param(r, "sku")
	if err != nil {
		return store.Stock{}, err
	}
	stock, err := a.queries.GetStock(r.Context(), sku)
	if errors.Is(err, pgx.ErrNoRows) {
		return stock, web.Refuse(http.StatusNotFound, "This SKU has never been stocked, so it is out of stock.")
	}
	return stock, err
}

func (a api) put(r *http.Request) (store.Stock, error) {
	sku, err := web.Param(r, "sku")
	if err != nil {
		return store.Stock{}, err
	}
	count, err := web.Decode[struct {
		OnHand *int64 `json:"on_hand"`
	}](r)
	if err != nil {
		return store.Stock{}, err
	}
	if count.OnHand == nil || *count.OnHand < 0 || len(sku) > maxSKU || strings.TrimSpace(sku) == "" {
		return store.Stock{}, web.Refuse(http.StatusUnprocessableEntity,
			"on_hand must be a whole number from 0, and the SKU not blank and at most %d bytes.", maxSKU)
	}
	stock, err := a.queries.SetStock(r.Context(), store.SetStockParams{Sku: sku, OnHand: *count.OnHand})
	if errors.Is(err, pgx.ErrNoRows) {
		return stock, web.Refuse(http.StatusConflict, "More than %d are reserved. Cancel some orders first.", *count.OnHand)
	}
	return stock, err
}
