package jobs_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/web"
)

func TestRequestThatNetHTTPRepeatedMayHaveHadItsEffect(t *testing.T) {
	r := startRig(t) // alone, since closing any httptest server drops the idle connection that this needs
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		switch requests.Add(1) {
		case 1:
			w.WriteHeader(http.StatusNoContent)
		case 2:
			panic(http.ErrAbortHandler)
		default:
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer server.Close()
	client := web.Client{BaseURL: server.URL, Header: http.Header{"Idempotency-Key": {"k"}}}
	charge := func(ctx context.Context) error {
		_, err := web.Post[struct{}](ctx, client, "/", 1)
		return jobs.FromHTTP(err)
	}
	require.NoError(t, charge(t.Context()), "leaves a connection to be reused")

	p := r.replica(jobs.Kind[call]{
		Do:      func(ctx context.Context, _ attempt) error { return charge(ctx) },
		Options: jobs.Options{MaxAttempts: 1},
	})
	p.add("a", jobs.Key("a"))
	r.AwaitInt(1, db, inState, "parked")
	require.Equal(t, "unknown", r.ledger("a"))
	require.Equal(t, jobs.TooLate, p.cancel("a"))
}
