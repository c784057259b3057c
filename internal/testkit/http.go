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

	"example.com/orderflow/internal/stack"
	"example.com/orderflow/pkg/events"
)

// OrderBody is the order that the contract uses as its example.
const OrderBody = `{"reference":"PO-1001","customer":{"email":"ada@example.com","name":"Ada Lovelace"},` +
	`"shipping_address":"12 Mill Lane, Leeds","currency":"GBP",` +
	`"items":[{"sku":"85123A","name":"Tea light holder","quantity":6,"unit_amount":255}]}`

// Order is a valid order, for an event published by hand.
func Order(id string, version int64, status events.Status) events.Order {
	return events.Order{
		ID: id, Version: version, Status: status, Currency: "GBP", TotalAmount: 255 * version,
		Customer: events.Customer{Email: "ada@example.com"}, Items: []events.Item{{SKU: "85123A", Quantity: version, UnitAmount: 255}},
	}
}

// Response is an answer, read whole. Status is 0 if none came.
type Response struct {
	Status int
	Header http.Header
	Body   string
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
	checkContract(t, request, body, response, answer)
	return Response{response.StatusCode, response.Header, string(answer)}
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

// Place places n orders, and returns the last.
func (s *System) Place(n int) (order events.Order) {
	s.T.Helper()
	for range n {
		order = Decode[events.Order](s.T, http.StatusCreated, Do(s.T, http.MethodPost, s.Service("order").URL+"/orders", OrderBody))
	}
	return order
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

// AwaitEmail waits for the one email about an order, and returns it whole.
func (s *System) AwaitEmail(orderID string) Email {
	s.T.Helper()
	Await(s.T, "emails about "+orderID, 1, func() int { return len(s.Emails(orderID)) })
	return Get[Email](s.T, s.Endpoints.Mailpit+"/api/v1/message/"+s.Emails(orderID)[0].ID)
}
