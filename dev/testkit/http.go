package testkit

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/stack"
)

// Response is an answer, read whole. Status is 0 if none came.
type Response struct {
	Status  int
	Header  http.Header
	Body    string
	Request *http.Request
}

// Do makes a request. Each header is "Name: value". It may be called from any goroutine.
func Do(t testing.TB, method, url, body string, headers ...string) Response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Error(err)
		return Response{}
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Response{Body: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body)
	return Response{Status: response.StatusCode, Header: response.Header, Body: string(answer), Request: request}
}

// Decode requires the status and decodes the body.
func Decode[T any](t testing.TB, status int, r Response) (value T) {
	t.Helper()
	require.Equal(t, status, r.Status, r.Body)
	require.NoError(t, json.Unmarshal([]byte(r.Body), &value), r.Body)
	return value
}

// Get requires a 200 and decodes it.
func Get[T any](t testing.TB, url string, headers ...string) T {
	t.Helper()
	return Decode[T](t, http.StatusOK, Do(t, http.MethodGet, url, "", headers...))
}

// Metric reads one series, written as /metrics writes it. It is -1 if the series is absent.
func Metric(t testing.TB, service *stack.Service, series string) float64 {
	for line := range strings.Lines(Do(t, http.MethodGet, service.AdminURL+"/metrics", "").Body) {
		if text, ok := strings.CutPrefix(line, series+" "); ok {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			require.NoError(t, err)
			return value
		}
	}
	return -1
}
