// Package attention works out what needs a person. The console's first page, orderctl attention and the alerts all show its list.
package attention

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/overview"
	"example.com/orderflow/services/ops/internal/services"
)

// The kinds of concern.
const (
	databaseDown    = "database_down"
	brokerDown      = "broker_down"
	serviceDown     = "service_down"
	failingRequests = "failing_requests"
	oldSnapshot     = "old_snapshot"
	review          = "review"
	restored        = "restored"
	outboxStuck     = "outbox_stuck"
	noConsumer      = "no_consumer"
	queueNearLimit  = "queue_near_limit"
	deadLetters     = "dead_letters"
	parkedJobs      = "parked_jobs"
	paused          = "paused"
	failingJobs     = "failing_jobs"
	gap             = "gap"
	scheduleOverdue = "schedule_overdue"
	backlog         = "backlog"
	lateJobs        = "late_jobs"
	unclaimed       = "unclaimed"
)

// kinds lists them, worst first.
func kinds() []string {
	return []string{
		databaseDown, brokerDown, serviceDown, failingRequests, review, restored, outboxStuck, noConsumer, queueNearLimit, deadLetters,
		parkedJobs, paused, failingJobs, gap, scheduleOverdue, backlog, lateJobs, oldSnapshot, unclaimed,
	}
}

const maxQuote = 300

// Watch looks at everything anew each time that it is asked.
type Watch struct {
	Directory   *services.Directory
	Overview    *overview.Overview
	DeadLetters *deadletters.Store
}

// List is Look without the status. While ops's own database is down, the list says so.
func (w *Watch) List(ctx context.Context, _ endpoint.None) (opsapi.Attention, error) {
	_, list, err := w.Look(ctx)
	if !postgres.Unavailable(err) {
		return list, err
	}
	return opsapi.Attention{Items: []opsapi.Concern{{
		Kind: databaseDown, Service: "ops", Count: 1, Link: "/",
		What:   "The PostgreSQL database of ops does not answer, so nothing else can be seen.",
		Advice: "Start PostgreSQL, or check DATABASE_URL. Everything resumes by itself when it returns.",
	}}}, nil
}

// Look returns the status, and the list that follows from it.
func (w *Watch) Look(ctx context.Context) (opsapi.Status, opsapi.Attention, error) {
	ctx, stop := w.Directory.DB.Watch(ctx)
	defer stop()
	status, err := w.Overview.Status(ctx)
	if err != nil || ctx.Err() != nil {
		return status, opsapi.Attention{}, cmp.Or(context.Cause(ctx), err)
	}
	letters, err := w.letters(ctx)
	if err != nil {
		return status, opsapi.Attention{}, err
	}
	all := slices.Concat([]opsapi.Concern{}, servers(status), troubles(status), outboxes(status), workQueues(status), jobs(status), letters, w.askServices(ctx, status))
	slices.SortStableFunc(all, func(a, b opsapi.Concern) int {
		return cmp.Or(cmp.Compare(slices.Index(kinds(), a.Kind), slices.Index(kinds(), b.Kind)), cmp.Compare(b.Count, a.Count), a.Since.Compare(b.Since))
	})
	return status, opsapi.Attention{Items: append([]opsapi.Concern{}, all...)}, nil
}

// askServices gets what the status does not have. A service that fails now is a concern too.
func (w *Watch) askServices(ctx context.Context, status opsapi.Status) []opsapi.Concern {
	found := make([][]opsapi.Concern, len(w.Directory.Services))
	var asking sync.WaitGroup
	for i, service := range w.Directory.Services {
		if slices.ContainsFunc(status.Unreachable, func(u opsapi.Unreachable) bool { return u.Service == service.Name }) {
			continue
		}
		asking.Go(func() {
			inReview, reviewsErr := reviews(ctx, service)
			held, gapsErr := gaps(ctx, service, status)
			waiting, startsErr := unstarted(ctx, service, status.At)
			found[i] = slices.Concat(inReview, held, waiting)
			if err := cmp.Or(reviewsErr, gapsErr, startsErr); err != nil {
				var missed services.Survey
				missed.Miss(service.Name, err)
				found[i] = append(found[i], down(missed.Unreachable[0]))
			}
		})
	}
	asking.Wait()
	return slices.Concat(found...)
}

// quote gives the start of somebody else's text.
func quote(s string) string {
	return text.Bounded(text.FirstLine(s), maxQuote)
}

// count writes "1 job is" or "2 jobs are".
func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun + " is"
	}
	return fmt.Sprintf("%d %ss are", n, noun)
}
