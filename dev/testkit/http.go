package testkit

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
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

// Email is a message in Mailpit.
type Email struct{ ID, MessageID, Subject, Text, HTML string }

// Emails lists the emails whose subject has the text, without their bodies.
func (s *System) Emails(subject string) []Email {
	query := url.QueryEscape(fmt.Sprintf("subject:%q", subject))
	return Get[struct{ Messages []Email }](s.T, s.Endpoints.Mailpit+"/api/v1/search?query="+query).Messages
}

// AwaitEmail waits for the one email whose subject has the text, and returns it whole.
func (s *System) AwaitEmail(subject string) Email {
	s.T.Helper()
	Await(s.T, "emails about "+subject, 1, func() int { return len(s.Emails(subject)) })
	return Get[Email](s.T, s.Endpoints.Mailpit+"/api/v1/message/"+s.Emails(subject)[0].ID)
}
