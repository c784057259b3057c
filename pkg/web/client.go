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
	"time"

	"go.opentelemetry.io/otel/propagation"
	"golang.org/x/net/http/httpguts"

	"example.com/orderflow/internal/lineage"
)

// Client calls a JSON API. Each request carries its context's correlation id and trace.
type Client struct {
	BaseURL string
	// Header goes with every request.
	Header http.Header
	// Direct ignores HTTP_PROXY, for a service on our own network.
	Direct bool
}

var direct = func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = nil
	return &http.Client{Transport: transport}
}()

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
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(request.Header))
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
	client := http.DefaultClient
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
	problem.Status, problem.RetryAfter = response.StatusCode, retryAfter(response.Header.Get("Retry-After"))
	return nil, problem
}

// retryAfter reads a number of seconds, or a date.
func retryAfter(header string) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	wait, _ := time.ParseDuration(header + "s")
	return wait
}

const maxProblem = 32 << 20

// Get fetches a T.
func Get[T any](ctx context.Context, c Client, path string) (T, error) {
	return Exchange[T](ctx, c, http.MethodGet, path, nil)
}

// Post sends a body and returns the answer, or the zero T for a 204.
func Post[T, Body any](ctx context.Context, c Client, path string, body Body) (answer T, err error) {
	encoded, err := json.Marshal(body)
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
	encoded, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusNoContent {
		return answer, err
	}
	if err := json.Unmarshal(encoded, &answer); err != nil {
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
