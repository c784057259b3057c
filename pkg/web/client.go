package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"go.opentelemetry.io/otel/propagation"
	"golang.org/x/net/http/httpguts"

	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/retry"
)

// Client calls a JSON API. Each request carries its context's correlation id and trace. It follows a redirect only if
// that repeats the same request on the same host. Any other is returned as a [Problem] that names the new address.
type Client struct {
	BaseURL string
	// Header goes with every request.
	Header http.Header
	// Direct ignores HTTP_PROXY, for a service on our own network.
	Direct bool
}

const maxRedirects = 10

var (
	proxied = &http.Client{CheckRedirect: followOnlyTheSameRequest}
	direct  = &http.Client{CheckRedirect: followOnlyTheSameRequest, Transport: withoutProxy()}
)

func withoutProxy() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = nil
	return transport
}

// followOnlyTheSameRequest keeps net/http from turning a POST into a GET with no body, which would pass for a success,
// and from taking the headers, which may hold a key, to another host or off TLS.
func followOnlyTheSameRequest(next *http.Request, earlier []*http.Request) error {
	first := earlier[0]
	sameServer := next.URL.Host == first.URL.Host && (next.URL.Scheme == first.URL.Scheme || next.URL.Scheme == "https")
	if next.Method != first.Method || !sameServer || len(earlier) >= maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// Open makes a request and returns a successful response, which the caller must close. A refusal is
// returned as a *Problem.
func (c Client) Open(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.BaseURL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if id := lineage.From(ctx).CorrelationID; id != "" && httpguts.ValidHeaderFieldValue(id) {
		request.Header.Set("X-Correlation-Id", id)
	}
	lineage.HTTPPropagator().Inject(ctx, propagation.HeaderCarrier(request.Header))
	maps.Copy(request.Header, c.Header)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if request.Header.Get("Idempotency-Key") == "" {
		return c.send(request)
	}
	return c.sendKeyed(request)
}

// ErrRepeated is wrapped in the error of a request that went out more than once. The rest of that error speaks
// only of the last time, and an earlier one may have had its effect.
var ErrRepeated = errors.New("the request had been sent before")

// sendKeyed notices when net/http repeats a request, which it does silently if the request has an
// Idempotency-Key and its connection breaks.
func (c Client) sendKeyed(request *http.Request) (*http.Response, error) {
	var tries atomic.Int32
	trace := &httptrace.ClientTrace{GetConn: func(string) { tries.Add(1) }}
	response, err := c.send(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if err != nil && tries.Load() > 1 {
		return nil, fmt.Errorf("%w (%w)", err, ErrRepeated)
	}
	return response, err
}

func (c Client) send(request *http.Request) (*http.Response, error) {
	client := proxied
	if c.Direct {
		client = direct
	}
	response, err := client.Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer func() { _ = response.Body.Close() }()
	problem := Refuse(response.StatusCode, "%s answered %s.", request.URL.Host, response.Status)
	_ = json.NewDecoder(io.LimitReader(response.Body, maxProblem)).Decode(problem)
	if moved, err := response.Location(); err == nil && response.StatusCode < http.StatusBadRequest {
		moved.User, moved.RawQuery, moved.Fragment = nil, "", "" // which may hold secrets
		problem.Detail = fmt.Sprintf("%s answered %s: the new address is %s", request.URL.Host, response.Status, moved)
	}
	problem.Status, problem.RetryAfter = response.StatusCode, retry.AskedFor(response.Header.Get("Retry-After"))
	return nil, problem
}

const (
	// maxProblem has room for a fault in every line of the largest order.
	maxProblem = 4 << 20
	maxAnswer  = 64 << 20
)

// Get fetches a T.
func Get[T any](ctx context.Context, c Client, path string) (T, error) {
	return Exchange[T](ctx, c, http.MethodGet, path, nil)
}

// Post sends a body and returns the answer, or the zero T for a 204.
func Post[T, Body any](ctx context.Context, c Client, path string, body Body) (answer T, err error) {
	encoded, err := payload.EncodeAnswer(body)
	if err != nil {
		return answer, err
	}
	return Exchange[T](ctx, c, http.MethodPost, path, encoded)
}

// Exchange sends a body that is already encoded.
func Exchange[T any](ctx context.Context, c Client, method, path string, body []byte) (answer T, err error) {
	response, err := c.Open(ctx, method, path, body)
	if err != nil {
		return answer, err
	}
	defer func() { _ = response.Body.Close() }()
	encoded, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if err != nil || response.StatusCode == http.StatusNoContent {
		return answer, err
	}
	if len(encoded) > maxAnswer {
		return answer, fmt.Errorf("the answer to %s is over the limit of 64 MiB", path)
	}
	if err := payload.Decode(encoded, &answer); err != nil {
		return answer, fmt.Errorf("read the answer to %s: %w", path, err)
	}
	return answer, nil
}

// HasStatus reports whether err is a refusal with that status.
func HasStatus(err error, status int) bool {
	var problem *Problem
	return errors.As(err, &problem) && problem.Status == status
}

// BasicAuth is the header for a login.
func BasicAuth(name, password string) http.Header {
	request := http.Request{Header: http.Header{}}
	request.SetBasicAuth(name, password)
	return request.Header
}
