// Package cards is a client of the card provider, which takes a charge or a refund to its end and never makes one twice.
package cards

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

// Provider is the card provider's API.
type Provider struct {
	URL     string
	Timeout time.Duration
}

// The provider's two kinds of request.
const (
	charges = "/charges"
	refunds = "/refunds"
)

// Verdict is the provider's last word on a request: an ID if the money has moved, and otherwise why it has not.
type Verdict struct{ ID, Refusal string }

var (
	// ErrNotFound proves nothing while a request may be in flight.
	ErrNotFound = errors.New("the provider has nothing under this key")
	// errInvalid is a request that the provider will never take.
	errInvalid = errors.New("the provider rejected the request")
)

type receipt struct {
	ID     string `json:"id"`
	Status string `json:"status"`
}

// FindCharge asks what has become of the charge that has this key.
func (p Provider) FindCharge(ctx context.Context, key string) (Verdict, error) {
	return p.find(ctx, charges, key)
}

// find asks what has become of a request.
func (p Provider) find(ctx context.Context, path, key string) (Verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	answer, err := web.Get[receipt](ctx, web.Client{BaseURL: p.URL}, path+"?key="+url.QueryEscape(key))
	if web.HasStatus(err, http.StatusNotFound) || web.HasStatus(err, http.StatusMethodNotAllowed) {
		return Verdict{}, ErrNotFound
	}
	return verdictOf(answer, err)
}

func post[Body any](ctx context.Context, p Provider, path, key string, body Body) (Verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	client := web.Client{BaseURL: p.URL, Header: http.Header{"Idempotency-Key": {key}}}
	answer, err := web.Post[receipt](ctx, client, path, body)
	if web.HasStatus(err, http.StatusBadRequest) || web.HasStatus(err, http.StatusUnprocessableEntity) {
		return Verdict{}, fmt.Errorf("%w: %s", errInvalid, describe(err))
	}
	return verdictOf(answer, err)
}

// verdictOf believes that money has moved only on a status that is known to mean so.
func verdictOf(answer receipt, err error) (Verdict, error) {
	switch {
	case web.HasStatus(err, http.StatusPaymentRequired):
		return Verdict{Refusal: "the provider declined"}, nil
	case err != nil:
		return Verdict{}, jobs.FromHTTP(err)
	case answer.Status == "failed":
		return Verdict{Refusal: "the provider says that it failed"}, nil
	case answer.ID == "":
		return Verdict{}, jobs.Unknown(errors.New("the provider's answer has no id"))
	case answer.Status == "succeeded" || answer.Status == "":
		return Verdict{ID: answer.ID}, nil
	}
	// It may yet succeed, so the job can no longer be cancelled, and its next attempt asks.
	return Verdict{}, jobs.NotBefore(0, jobs.Unknown(fmt.Errorf("the provider says that it is %.40q", answer.Status)))
}

// describe gives a refusal's status and the start of its text.
func describe(err error) string {
	problem, _ := errors.AsType[*web.Problem](err)
	return fmt.Sprintf("%d %.300q", problem.Status, problem.Detail)
}
