package main

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"example.com/orderflow/pkg/web"
)

const longestSilence = time.Minute

// faults are each the share of requests that suffer them, from 0 to 1.
type faults struct {
	Decline       float64 `json:"decline"`
	RefuseRefunds float64 `json:"refuse_refunds"`
	// Pending has a request answered as pending, and decided a little later.
	Pending float64 `json:"pending"`
	// Reject answers 422. StoreFailure answers 500, and gives that answer again for the key. Neither moves money.
	Reject       float64 `json:"reject"`
	StoreFailure float64 `json:"store_failure"`
	// These three come before any money moves.
	Throttle float64 `json:"throttle"`
	Fail     float64 `json:"fail"`
	Cut      float64 `json:"cut"`
	// These three come after it has, and so only to a POST.
	FailAfter  float64 `json:"fail_after"`
	LoseAnswer float64 `json:"lose_answer"`
	FallSilent float64 `json:"fall_silent"`
	// Dawdle has a POST take effect only after its caller has given up.
	Dawdle float64 `json:"dawdle"`
}

func happens(share float64) bool { return rand.Float64() < share }

type switchboard struct{ current atomic.Pointer[faults] }

func (s *switchboard) get() faults {
	if f := s.current.Load(); f != nil {
		return *f
	}
	return faults{}
}

// put replaces all the switches.
func (s *switchboard) put(r *http.Request) (faults, error) {
	f, err := web.Decode[faults](r)
	if err == nil {
		s.current.Store(&f)
	}
	return f, err
}

func (s *switchboard) interfere(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f, movesMoney := s.get(), r.Method == http.MethodPost
		unheard := func() { next.ServeHTTP(httptest.NewRecorder(), r) }
		switch {
		case happens(f.Throttle):
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		case happens(f.Fail):
			w.WriteHeader(http.StatusServiceUnavailable)
		case happens(f.Cut):
			panic(http.ErrAbortHandler)
		case movesMoney && happens(f.FailAfter):
			unheard()
			w.WriteHeader(http.StatusInternalServerError)
		case movesMoney && happens(f.LoseAnswer):
			unheard()
			panic(http.ErrAbortHandler)
		case movesMoney && happens(f.FallSilent):
			unheard()
			awaitHangUp(r)
			panic(http.ErrAbortHandler)
		case movesMoney && happens(f.Dawdle):
			body, _ := web.Body(r)
			r.Body = io.NopCloser(bytes.NewReader(body))
			awaitHangUp(r)
			time.Sleep(rand.N(2 * time.Second))
			unheard()
			panic(http.ErrAbortHandler)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func awaitHangUp(r *http.Request) {
	select {
	case <-r.Context().Done():
	case <-time.After(longestSilence):
	}
}
