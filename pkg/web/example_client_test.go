package web_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"example.com/orderflow/pkg/web"
)

type invoice struct {
	Number string `json:"number"`
}

func invoiceServer() *httptest.Server {
	router := web.NewRouter()
	router.Use(web.RequireToken("secret"))
	router.Get("/invoices/{number}", web.JSON(func(r *http.Request) (invoice, error) {
		number, err := web.Param(r, "number")
		return invoice{Number: number}, err
	}))
	router.Post("/invoices", web.Handle(func(w http.ResponseWriter, r *http.Request) error {
		issued, err := web.Decode[invoice](r)
		if err == nil {
			web.Write(w, http.StatusCreated, issued)
		}
		return err
	}))
	return httptest.NewServer(router)
}

// A client decodes the answer, and returns a refusal as a *Problem.
func ExampleClient() {
	server := invoiceServer()
	defer server.Close()
	ctx := context.Background()
	billing := web.Client{BaseURL: server.URL, Header: http.Header{"Authorization": {"Bearer secret"}}}

	fmt.Println(web.Post[invoice](ctx, billing, "/invoices", invoice{Number: "A-1"}))
	fmt.Println(web.Get[invoice](ctx, billing, "/invoices/A%2F2"))
	_, err := web.Exchange[invoice](ctx, billing, http.MethodPost, "/invoices", []byte(`{"nmber": "A-3"}`))
	fmt.Println(web.HasStatus(err, http.StatusBadRequest))
	// Output:
	// {A-1} <nil>
	// {A/2} <nil>
	// true
}

// The text of an error that is not a Problem is logged, and never shown to the caller.
func ExampleExplain() {
	answer := httptest.NewRecorder()
	web.WriteProblem(answer, web.Explain(httptest.NewRequest(http.MethodGet, "/", nil), errors.New("a private detail")))
	fmt.Println(answer.Code, strings.Contains(answer.Body.String(), "private"))
	// Output: 500 false
}

func ExampleBasicAuth() {
	request := http.Request{Header: web.BasicAuth("ada", "secret")}
	name, password, _ := request.BasicAuth()
	fmt.Println(name, web.SameSecret(password, "secret"))
	// Output: ada true
}

func ExampleBody() {
	savedWithAMark := strings.NewReader("\ufeff{}")
	body, err := web.Body(httptest.NewRequest(http.MethodPost, "/", savedWithAMark))
	fmt.Println(string(body), err)
	// Output: {} <nil>
}

// Open is for an answer that is not JSON. RawBody reads a request byte for byte.
func ExampleClient_Open() {
	echo := httptest.NewServer(web.Handle(func(w http.ResponseWriter, r *http.Request) error {
		body, err := web.RawBody(r)
		if err == nil {
			_, err = w.Write(body)
		}
		return err
	}))
	defer echo.Close()
	response, err := web.Client{BaseURL: echo.URL}.Open(context.Background(), http.MethodPost, "/", []byte("A-1,1530"))
	if errors.Is(err, web.ErrRepeated) {
		fmt.Println("it may have arrived all the same")
	}
	if err != nil {
		return
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.Copy(os.Stdout, response.Body)
	// Output: A-1,1530
}

// Your own authentication names the caller, which keeps each caller's idempotency keys apart.
func ExampleWithCaller() {
	request := web.WithCaller(httptest.NewRequest(http.MethodGet, "/", nil), "acme")
	fmt.Println(web.Caller(request), web.CallerIsNamed(request))
	// Output: acme true
}
