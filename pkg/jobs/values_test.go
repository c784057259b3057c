package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

type wrapper struct{ cause error }

func (w *wrapper) Error() string { return "wrapper" }
func (w *wrapper) Unwrap() error { return w.cause }

func TestNilPointerInAnErrorIsOneFailedAttempt(t *testing.T) {
	r := newRig(t)
	p := r.replica(quickly(func(ctx context.Context, a attempt) error {
		switch {
		case a.Number > 1:
			return nil
		case a.Key == "in finish":
			return a.Finish(ctx, func(messaging.Tx) error { return errors.Join(io.ErrShortWrite, (*net.OpError)(nil)) })
		}
		return fmt.Errorf("call: %w", (*wrapper)(nil))
	}))
	p.add("", jobs.Key("returned"))
	p.add("", jobs.Key("in finish"))
	r.AwaitInt(2, db, inState, "done")
	assert.Equal(t, []string{"failed done", "unknown done"}, []string{r.ledger("returned"), r.ledger("in finish")})
}

// calling is a kind whose jobs post to the path that they name.
func calling(t *testing.T, answer http.HandlerFunc) jobs.Kind[call] {
	server := httptest.NewServer(answer)
	t.Cleanup(server.Close)
	return jobs.Do(func(ctx context.Context, a attempt) error {
		_, err := web.Post[struct{}](ctx, web.Client{BaseURL: server.URL}, "/"+a.Job.Name, 1)
		return jobs.FromHTTP(err)
	})
}

func TestNoRetryAfterHidesAJobFromItsOperator(t *testing.T) {
	r := newRig(t)
	var calls atomic.Int32
	p := r.replica(calling(t, func(w http.ResponseWriter, request *http.Request) {
		calls.Add(1)
		w.Header().Set("Retry-After", strings.TrimPrefix(request.URL.Path, "/"))
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	for _, seconds := range []string{"1800000000", "99999999999999999999", "7200"} {
		p.add(seconds, jobs.Key(seconds))
	}
	r.AwaitInt(3, db, inState+" AND attempts = 1 AND due_at < first_due_at + '24 hours 1 minute'", "waiting")

	admin := httptest.NewServer(p.AdminHandler("token"))
	defer admin.Close()
	stuck := testkit.Get[web.Page[adminapi.Job]](t, admin.URL+"/jobs/stuck", "Authorization: Bearer token").Items
	require.Len(t, stuck, 3)
	assert.Contains(t, stuck[0].Error, "asked to wait until 20")
	for i, action := range []string{"/retry", "/discard"} {
		assert.Equal(t, 204, testkit.Do(t, "POST", admin.URL+"/jobs/stuck/"+stuck[i].ID+action, "", "Authorization: Bearer token").Status)
	}
	r.AwaitInt(1, db, inState+" AND attempts = 2", "waiting")

	r.Exec(db, "UPDATE messaging_jobs SET due_at = now() WHERE key = '1800000000'") // its time limit comes
	r.AwaitInt(1, db, inState+" AND last_error LIKE 'it was asked to wait past its time limit%'", "parked")
	assert.EqualValues(t, 4, calls.Load())
}

func TestWaitGrowsAfterA429ThatNamesNone(t *testing.T) {
	r := newRig(t)
	r.replica(calling(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) })).add("a")
	r.AwaitInt(1, db, inState+" AND spent = 0 AND due_at > now() + '1.2 s'", "waiting")
}

func TestRedirectedPostIsAFailureThatNamesTheNewAddress(t *testing.T) {
	r := newRig(t)
	p := r.replica(calling(t, func(w http.ResponseWriter, request *http.Request) {
		if status, err := strconv.Atoi(request.URL.Path[1:]); err == nil {
			http.Redirect(w, request, "/new?secret=1", status)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}))
	for _, status := range []string{"301", "302", "303", "308"} {
		p.add(status, jobs.Key(status))
	}
	r.AwaitInt(3, db, "SELECT count(*) FROM messaging_jobs WHERE last_error LIKE '%the new address is http://127.0.0.1:%/new'")
	r.AwaitInt(1, db, inState+" AND key = '308'", "done") // which repeats the POST
}

type annotated struct {
	Note  string
	Extra map[string]any
}

func (annotated) JobKind() string { return "annotated" }

func TestJobArrivesAsItWasOrIsRefused(t *testing.T) {
	r := newRig(t)
	arrived := make(chan annotated, 10)
	p := r.replica(jobs.Do(func(_ context.Context, a jobs.Attempt[annotated]) error {
		arrived <- a.Job
		return nil
	}))
	add := func(ctx context.Context, job annotated, options ...jobs.Option) error {
		return p.bus.InTx(ctx, func(tx messaging.Tx) error { return jobs.Add(ctx, tx, job, options...) })
	}
	ctx := t.Context()
	for _, far := range []time.Time{time.Unix(1<<62, 0), time.Unix(math.MaxInt64, 0), time.Date(58963, 1, 1, 0, 0, 0, 0, time.UTC)} {
		assert.ErrorContains(t, add(ctx, annotated{}, jobs.At(far)), "the last is 9999")
	}
	assert.ErrorContains(t, add(ctx, annotated{}, jobs.Key("")), "must not be empty")
	assert.ErrorContains(t, add(ctx, annotated{Note: "caf\xe9"}), "not UTF-8")
	assert.ErrorContains(t, add(messaging.WithHeader(ctx, "tenant", "\xff"), annotated{}), "not UTF-8")
	assert.ErrorContains(t, add(ctx, annotated{Note: strings.Repeat("x", 16<<20)}), "the limit is")

	sent := annotated{Extra: map[string]any{"id": int64(-1<<53 - 1), "price": 2.55}}
	require.NoError(t, add(ctx, sent))
	assert.Equal(t, sent, <-arrived)
}

func TestJobCanHandItsKeyOnAndADiscardedKeyIsFree(t *testing.T) {
	r := newRig(t)
	var p *replica
	ready := make(chan struct{})
	p = r.replica(jobs.Do(func(ctx context.Context, a attempt) error {
		<-ready
		again := func(tx messaging.Tx) error { return jobs.Add(ctx, tx, call{"second"}, jobs.Key(a.Key)) }
		switch a.Job.Name {
		case "in finish":
			return a.Finish(ctx, again)
		case "outside":
			return p.bus.InTx(ctx, again)
		}
		return finish(ctx, a)
	}))
	close(ready)
	p.add("in finish", jobs.Key("a"))
	p.add("outside", jobs.Key("b"))
	r.AwaitInt(1, db, effects+" WHERE name = 'second'")
	r.AwaitInt(1, db, inState+" AND last_error LIKE '%only in its Finish'", "parked")

	r.Exec(db, "UPDATE messaging_jobs SET state = 'discarded', ended_at = now() WHERE key = 'b'")
	assert.Equal(t, jobs.TooLate, p.cancel("b"))
	p.add("anew", jobs.Key("b"))
	r.AwaitInt(1, db, effects+" WHERE name = 'anew'")
}

func TestOneTenantsRefusedKeyHoldsUpNoOther(t *testing.T) {
	r := newRig(t)
	var refused atomic.Int32
	kind := calling(t, func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/bad" {
			refused.Add(1)
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	})
	kind.MaxAttempts = 1
	p := r.replica(kind)
	began := time.Now()
	for i := range 205 {
		p.add(map[bool]string{true: "good", false: "bad"}[i >= 100 && i < 105])
	}
	r.AwaitInt(5, db, inState+" AND attempts = 1", "done")
	r.AwaitInt(200, db, "SELECT count(*) FROM messaging_jobs WHERE attempts > 0 AND spent = 0 AND state IN ('waiting', 'paused')")
	assert.Less(t, float64(refused.Load()), 200*(4+math.Log2(1+time.Since(began).Seconds())), "each backs off")
}

func TestJobsThatSayDownHoldUpNoneThatWouldGetThrough(t *testing.T) {
	r := newRig(t)
	p := r.replica(jobs.Do(func(ctx context.Context, a attempt) error {
		if a.Job.Name == "bad" {
			return jobs.Down(errors.New("403"))
		}
		return finish(ctx, a)
	}))
	for range 200 {
		p.add("bad")
	}
	r.AwaitInt(1, db, "SELECT count(*) FROM messaging_job_pauses")
	for range 3 {
		p.add("good")
	}
	r.AwaitInt(3, db, effects)
}
