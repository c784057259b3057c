// Package web holds the HTTP conventions that every API here shares: problem details, paging and tokens.
package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/retry"
)

// statusClientGone is the conventional code for a request whose caller hung up.
const statusClientGone = 499

// Problem is an RFC 9457 problem detail. As an error, it is shown to the caller as it stands.
type Problem struct {
	Type   string       `json:"type"`
	Title  string       `json:"title"`
	Status int          `json:"status"`
	Detail string       `json:"detail"`
	Errors []FieldError `json:"errors,omitempty"`
	// RetryAfter is what a server asked of a Client, if anything.
	RetryAfter time.Duration `json:"-"`
	// Extensions are further members of the problem's JSON object.
	Extensions map[string]any `json:",inline"`
}

// FieldError locates one bad field with a JSON pointer.
type FieldError struct {
	Pointer string `json:"pointer"`
	Detail  string `json:"detail"`
}

func (p *Problem) Error() string { return p.Detail }

// Refuse returns an error that the caller sees as a problem detail, with this status and text.
func Refuse(status int, format string, args ...any) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

// Explain turns any error into the problem that the caller should see. It returns a *Problem as it is. It logs any other
// error, and returns a 503 if a server is down or else a 500, without the error's text.
func Explain(r *http.Request, err error) *Problem {
	postgres.NoteFailure(r.Context(), err)
	var problem *Problem
	switch {
	case errors.As(err, &problem):
		return problem
	case errors.Is(r.Context().Err(), context.Canceled):
		return Refuse(statusClientGone, "The request was cancelled.")
	case errors.Is(err, retry.ErrBrokerDown):
		return unavailable(r, "The broker is unavailable.", err)
	case postgres.Down(err):
		return unavailable(r, "The database is unavailable.", err)
	case postgres.Unavailable(err):
		return unavailable(r, "A server that this service depends on did not answer.", err)
	}
	slog.ErrorContext(r.Context(), "request failed", "error", postgres.Advise(err))
	return Refuse(http.StatusInternalServerError, "The request failed. The service's log has the cause.")
}

func unavailable(r *http.Request, what string, err error) *Problem {
	slog.WarnContext(r.Context(), "request failed", "cause", what, "error", err)
	advice := "Try again."
	if r.Header.Get("Idempotency-Key") != "" {
		advice = "Try again, with the same Idempotency-Key."
	}
	return Refuse(http.StatusServiceUnavailable, "%s %s", what, advice)
}

// Handle adapts a handler that returns its error.
func Handle(handler func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handler(w, r); err != nil {
			WriteProblem(w, Explain(r, err))
		}
	}
}

// JSON adapts a handler that returns the body of a 200.
func JSON[T any](handler func(*http.Request) (T, error)) http.HandlerFunc {
	return Handle(func(w http.ResponseWriter, r *http.Request) error {
		body, err := handler(r)
		if err == nil {
			Write(w, http.StatusOK, body)
		}
		return err
	})
}

// Write sends a JSON answer, or a 500 if the body cannot be encoded.
func Write[T any](w http.ResponseWriter, status int, body T) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		slog.Error("an answer cannot be encoded", "error", err)
		WriteProblem(w, Refuse(http.StatusInternalServerError, "The answer could not be written. The service's log has the cause."))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = encoded.WriteTo(w)
}

// WriteProblem sends an error.
func WriteProblem(w http.ResponseWriter, problem *Problem) {
	w.Header().Set("Content-Type", "application/problem+json")
	if problem.Status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(problem.Status)
	// This encoder, unlike the standard one, can put Extensions beside the other members.
	_ = jsonv2.MarshalWrite(w, problem, jsonv2.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	_, _ = io.WriteString(w, "\n")
}
