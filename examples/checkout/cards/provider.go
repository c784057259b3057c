package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/web"
)

// provider is the card provider's API.
type provider struct {
	url     string
	timeout time.Duration
}

// The provider's two kinds of request.
const (
	charges = "/charges"
	refunds = "/refunds"
)

// verdict is the provider's last word on a request: an id if the money has moved, and otherwise why it has not.
type verdict struct{ id, refusal string }

var (
	errNotFound = errors.New("the provider has nothing under this key")
	// errInvalid is a request that the provider will never take.
	errInvalid = errors.New("the provider rejected the request")
)

type receipt struct {
	ID     string `json:"id"`
	Status string `json:"status"`
}

// find asks what has become of a request.
func (p provider) find(ctx context.Context, path, key string) (verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	answer, err := web.Get[receipt](ctx, web.Client{BaseURL: p.url}, path+"?key="+url.QueryEscape(key))
	if web.HasStatus(err, http.StatusNotFound) || web.HasStatus(err, http.StatusMethodNotAllowed) {
		return verdict{}, errNotFound
	}
	return verdictOf(answer, err)
}

func post[Body any](ctx context.Context, p provider, path, key string, body Body) (verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	client := web.Client{BaseURL: p.url, Header: http.Header{"Idempotency-Key": {key}}}
	answer, err := web.Post[receipt](ctx, client, path, body)
	if web.HasStatus(err, http.StatusBadRequest) || web.HasStatus(err, http.StatusUnprocessableEntity) {
		return verdict{}, fmt.Errorf("%w: %s", errInvalid, describe(err))
	}
	return verdictOf(answer, err)
}

// verdictOf believes that money has moved only on a status that is known to mean so.
func verdictOf(answer receipt, err error) (verdict, error) {
	switch {
	case web.HasStatus(err, http.StatusPaymentRequired):
		return verdict{refusal: "the provider declined"}, nil
	case err != nil:
		return verdict{}, jobs.FromHTTP(err)
	case answer.Status == "failed":
		return verdict{refusal: "the provider says that it failed"}, nil
	case answer.ID == "":
		return verdict{}, jobs.Unknown(errors.New("the provider's answer has no id"))
	case answer.Status == "succeeded" || answer.Status == "":
		return verdict{id: answer.ID}, nil
	}
	// It may yet succeed, so the job can no longer be cancelled, and its next attempt asks.
	return verdict{}, jobs.NotBefore(0, jobs.Unknown(fmt.Errorf("the provider says that it is %.40q", answer.Status)))
}

// describe gives a refusal's status and the start of its text.
func describe(err error) string {
	problem, _ := errors.AsType[*web.Problem](err)
	return fmt.Sprintf("%d %.300q", problem.Status, problem.Detail)
}
