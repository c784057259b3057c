package main

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/web"
)

// provider is the card provider's API. Each call returns an id, or "" for a definite no.
type provider struct {
	url     string
	timeout time.Duration
}

type receipt struct {
	ID string `json:"id"`
}

func (p provider) charge(ctx context.Context, key string, job chargeJob) (string, error) {
	return post(ctx, p, key, "/charges", struct {
		OrderID  string `json:"order_id"`
		Amount   int64  `json:"amount"`
		Currency string `json:"currency"`
	}{job.OrderID, job.Amount, job.Currency})
}

func (p provider) refund(ctx context.Context, key, chargeID string) (string, error) {
	return post(ctx, p, key, "/refunds", map[string]string{"charge_id": chargeID})
}

func (p provider) find(ctx context.Context, key string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	answer, err := web.Get[receipt](ctx, web.Client{BaseURL: p.url}, "/charges?key="+url.QueryEscape(key))
	return idOf(answer, err, http.StatusNotFound)
}

func post[Body any](ctx context.Context, p provider, key, path string, body Body) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	client := web.Client{BaseURL: p.url, Header: http.Header{"Idempotency-Key": {key}}}
	answer, err := web.Post[receipt](ctx, client, path, body)
	return idOf(answer, err, http.StatusPaymentRequired)
}

func idOf(answer receipt, err error, statusOfNo int) (string, error) {
	switch {
	case web.HasStatus(err, statusOfNo):
		return "", nil
	case err == nil && answer.ID == "":
		return "", jobs.Unknown(errors.New("the provider's answer has no id"))
	}
	return answer.ID, jobs.FromHTTP(err)
}
