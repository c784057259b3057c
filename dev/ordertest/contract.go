package ordertest

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/stretchr/testify/assert"

	"example.com/orderflow/api"
	"example.com/orderflow/dev/testkit"
)

// LoadContract parses an OpenAPI document and makes it strict: the documents allow new fields, but a test
// must notice one that they do not describe.
func LoadContract(source string) *openapi3.T {
	document, err := openapi3.NewLoader().LoadFromData([]byte(source))
	if err == nil {
		err = document.Validate(context.Background())
	}
	if err != nil {
		panic(err)
	}
	document.Servers = nil
	for _, schema := range document.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return document
}

var contracts = sync.OnceValue(func() (all []routers.Router) {
	for _, source := range []string{api.Order, api.Summary, api.Notification, api.Ops, api.Admin} {
		router, err := legacy.NewRouter(LoadContract(source))
		if err != nil {
			panic(err)
		}
		all = append(all, router)
	}
	return all
})

// Do is testkit.Do, with the answer held to its OpenAPI document, and an accepted request too.
func Do(t testing.TB, method, url, body string, headers ...string) testkit.Response {
	t.Helper()
	response := testkit.Do(t, method, url, body, headers...)
	if response.Status != 0 {
		checkContract(t, body, response)
	}
	return response
}

// Get is testkit.Get, checked as Do is.
func Get[T any](t testing.TB, url string, headers ...string) T {
	t.Helper()
	return testkit.Decode[T](t, http.StatusOK, Do(t, http.MethodGet, url, "", headers...))
}

func checkContract(t testing.TB, body string, response testkit.Response) {
	t.Helper()
	request := response.Request
	for _, router := range contracts() {
		route, params, err := router.FindRoute(request)
		if err != nil {
			continue
		}
		request.Body = io.NopCloser(strings.NewReader(body))
		request.Header.Set("Content-Type", "application/json")
		input := &openapi3filter.RequestValidationInput{Request: request, PathParams: params, Route: route, Options: &openapi3filter.Options{
			AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true,
			ExcludeRequestBody: !json.Valid([]byte(body)), // it has a byte-order mark, which OpenAPI cannot describe
		}}
		if response.Status < http.StatusMultipleChoices {
			assert.NoError(t, openapi3filter.ValidateRequest(t.Context(), input))
		}
		assert.NoError(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: input, Status: response.Status, Header: response.Header, Body: io.NopCloser(strings.NewReader(response.Body)), Options: input.Options,
		}))
	}
}
