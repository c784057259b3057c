package jobs_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

// operator uses a runner's admin API.
type operator struct {
	t      *testing.T
	client web.Client
}

func operate(t *testing.T, runner *jobs.Runner) operator {
	server := httptest.NewServer(runner.AdminHandler("token"))
	t.Cleanup(server.Close)
	return operator{t, web.Client{BaseURL: server.URL, Header: http.Header{"Authorization": {"Bearer token"}}}}
}

func (o operator) status() adminapi.JobsStatus {
	status, err := web.Get[adminapi.JobsStatus](o.t.Context(), o.client, "/jobs/status")
	require.NoError(o.t, err)
	return status
}

func (o operator) list(filter adminapi.JobFilter) []adminapi.Job {
	list, err := web.Post[adminapi.JobList](o.t.Context(), o.client, "/jobs/list", filter)
	require.NoError(o.t, err)
	assert.Len(o.t, list.Items, int(list.Total))
	return list.Items
}

func (o operator) steer(key, action string) error {
	found := o.list(adminapi.JobFilter{Key: key})
	require.Len(o.t, found, 1)
	_, err := web.Post[struct{}](o.t.Context(), o.client, "/jobs/"+found[0].ID+"/"+action, struct{}{})
	return err
}

func (o operator) steerKind(action, destination string) {
	_, err := web.Post[struct{}](o.t.Context(), o.client, "/jobs/"+action, adminapi.Pause{Kind: "call", Destination: destination, By: "ada"})
	require.NoError(o.t, err)
}

func TestListShowsEveryStandingAndFilters(t *testing.T) {
	s := newStopped(t)
	s.Runner.Handle(jobs.Do(func(_ context.Context, a attempt) error {
		if a.Job.Name == "parked" {
			return messaging.Permanent(errors.New("never"))
		}
		return errors.New("not now")
	}))
	s.add("parked", jobs.Key("parked"))
	s.add("retrying", jobs.Key("retrying"), jobs.Destination("Acme"))
	s.add("timed", jobs.Key("timed"), jobs.At(time.Now().AddDate(50, 0, 0))) // lists go by the real clock
	s.pass(3 * time.Minute)
	ctx := messaging.WithHeader(t.Context(), "tenant", "a&b")
	require.NoError(t, s.bus.InTx(ctx, func(tx messaging.Tx) error { return jobs.Add(ctx, tx, call{}, jobs.Key("waiting")) }))

	o := operate(t, s.Runner)
	for _, state := range []string{"parked", "retrying", "timed", "waiting"} {
		assert.Equal(t, o.list(adminapi.JobFilter{Key: state}), o.list(adminapi.JobFilter{State: state}), state)
	}
	assert.Len(t, o.list(adminapi.JobFilter{Kind: "CALL"}), 4)
	assert.Equal(t, "not now", o.list(adminapi.JobFilter{Destination: "acme"})[0].Error)
	assert.Len(t, o.list(adminapi.JobFilter{Headers: map[string]string{"tenant": "a&b"}}), 1)
	assert.Empty(t, o.list(adminapi.JobFilter{Headers: map[string]string{"tenant": "a"}}))
	assert.Equal(t, int64(1), o.status().Kinds[0].Failing.Jobs)
}

func TestPauseHoldsAKindOrOneDestinationUntilResumed(t *testing.T) {
	s := newStopped(t)
	s.Runner.Handle(jobs.Do(finish))
	o := operate(t, s.Runner)
	o.steerKind("pause", "a")
	s.add("a", jobs.Destination("a"))
	s.add("b", jobs.Destination("b"))
	s.pass(time.Minute)
	o.steerKind("pause", "")
	s.add("c", jobs.Destination("b"))
	s.pass(48 * time.Hour)
	assert.Equal(t, "b", s.Text(db, ran))
	assert.Len(t, o.list(adminapi.JobFilter{State: "paused"}), 2)
	assert.Len(t, o.status().Pauses, 2)

	o.steerKind("resume", "")
	s.pass(time.Minute)
	o.steerKind("resume", "a")
	s.pass(time.Minute)
	assert.Equal(t, "b c a", s.Text(db, ran))
}

func TestCancelTellsTheKindAndRunNowRunsATimer(t *testing.T) {
	s := newStopped(t)
	s.Runner.Handle(jobs.Kind[call]{Do: finish, Parked: func(ctx context.Context, tx messaging.Tx, a attempt, cause error) error {
		if a.Job.Name == "needed" {
			return errors.New("it is needed")
		}
		_, err := tx.Exec(ctx, "INSERT INTO effects (name) VALUES ($1)", cause.Error())
		return err
	}})
	s.add("needed", jobs.Key("needed"), jobs.After(time.Hour))
	s.add("spare", jobs.Key("spare"), jobs.After(time.Hour))
	o := operate(t, s.Runner)
	require.NoError(t, o.steer("spare", "cancel"))
	assert.ErrorContains(t, o.steer("needed", "cancel"), "it is needed")
	assert.ErrorContains(t, o.steer("needed", "abort"), "No job with this id is running")
	require.NoError(t, o.steer("needed", "run-now"))
	require.NoError(t, s.RunDue(t.Context()))
	assert.Equal(t, "cancelled by an operator needed", s.Text(db, ran))
	assert.Empty(t, o.list(adminapi.JobFilter{}))
}

func TestAbortEndsAnAttemptOnAnotherReplicaAndParksItsJob(t *testing.T) {
	r := newRig(t)
	r.replica(jobs.Kind[call]{Options: jobs.Options{Timeout: time.Hour}, Do: func(ctx context.Context, a attempt) error {
		if a.Number == 1 {
			<-ctx.Done()
			return ctx.Err()
		}
		assert.True(t, a.Unknown)
		return finish(ctx, a)
	}}).add("", jobs.Key("k"))
	r.AwaitInt(1, db, inState, "running")
	o := operate(t, r.replica().Runner)
	require.NoError(t, o.steer("k", "abort"))
	r.AwaitInt(1, db, inState, "parked")
	assert.Contains(t, o.list(adminapi.JobFilter{})[0].Error, "aborted by an operator")
	require.NoError(t, o.steer("k", "run-now"))
	r.AwaitInt(1, db, effects)
}

func TestGraceIsHowLongAnAttemptMayOutlastAShutdown(t *testing.T) {
	r := newRig(t)
	r.grace = 6 * time.Second
	cutOff := make(chan time.Time, 1)
	p := r.replica(jobs.Do(func(ctx context.Context, _ attempt) error {
		<-ctx.Done()
		cutOff <- time.Now()
		return ctx.Err()
	}))
	p.add("")
	r.AwaitInt(1, db, inState, "running")
	began := time.Now()
	p.stop()
	assert.GreaterOrEqual(t, (<-cutOff).Sub(began), r.grace)
}
