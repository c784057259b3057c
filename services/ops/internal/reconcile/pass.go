package reconcile

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// Each stage starts no new work this long after the survey, so that all fit in a turn and none starves the next.
const (
	readUntil   = 6 * time.Second
	lookUntil   = 11 * time.Second
	sendUntil   = 19 * time.Second
	searchUntil = 22 * time.Second
)

// pass is one pass of reconciliation. Outboxes, and then queues, are worked on side by side, and each fails alone.
type pass struct {
	*Reconciler
	by         audit.Actor
	grace      time.Duration
	unattended bool
	survey     *services.Survey
	began      time.Time

	mu         sync.Mutex
	report     opsapi.Reconciled
	failures   []error
	unfinished bool
}

func (h *Reconciler) newPass(by audit.Actor, grace time.Duration, dryRun bool) *pass {
	return &pass{Reconciler: h, by: by, grace: grace, report: opsapi.Reconciled{DryRun: dryRun, Skipped: []string{}}}
}

func (p *pass) run(ctx context.Context) (err error) {
	if p.survey, err = p.directory.Survey(ctx); err != nil {
		return err
	}
	p.began = time.Now()
	unchecked := p.setAsideForeign(ctx)
	for _, u := range p.survey.Unreachable {
		p.cannot("%s cannot be reached: %s", u.Service, u.Error)
	}
	if err := p.rewind(ctx); err != nil {
		return err
	}
	sideBySide(p.survey.Producers, func(from services.Producer) { p.check("reading "+from.Name, p.readOutbox(ctx, from)) })
	sideBySide(p.survey.Queues, func(q *services.Queue) { p.check("mending "+q.Name, p.mend(ctx, q)) })
	p.check("following up restores", p.followRestores(ctx))
	if !p.report.DryRun {
		next, err := p.letters.Settle(ctx, p.survey, p.settledUpTo.Load())
		p.settledUpTo.Store(next)
		p.check("settling dead letters", err)
	}
	if p.unattended { // a hold that no later pass would lift would keep an outbox from being pruned
		sideBySide(p.survey.Producers, func(from services.Producer) { p.check("holding "+from.Name, p.holdPruning(ctx, from)) })
	}

	if p.unfinished {
		p.cannot("there is more than one pass can do; run it again")
	}
	slices.Sort(p.report.Skipped)
	p.report.Skipped = slices.Compact(p.report.Skipped)
	p.report.Complete = len(p.report.Skipped) == 0
	p.report.Skipped = append(p.report.Skipped, unchecked...)
	return nil
}

// holdPruning keeps in the outbox whatever has not been read yet, or is still open somewhere.
func (p *pass) holdPruning(ctx context.Context, from services.Producer) error {
	needed, err := p.db.StillNeededFrom(ctx, store.StillNeededFromParams{Service: from.Name, Queues: names(p.survey.Queues)})
	if err != nil {
		return err
	}
	return services.Tell(ctx, from.Service, adminapi.KeepEvents, adminapi.Keep{From: needed})
}

func (p *pass) update(change func(*opsapi.Reconciled)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.report)
}

// later notes what cannot be judged yet.
func (p *pass) later(format string, args ...any) {
	p.update(func(r *opsapi.Reconciled) { r.Skipped = append(r.Skipped, fmt.Sprintf(format, args...)) })
}

// cannot notes what should have been done, and was not.
func (p *pass) cannot(format string, args ...any) {
	p.later(format, args...)
	p.update(func(r *opsapi.Reconciled) { r.Failed = true })
}

func (p *pass) check(what string, err error) {
	if err != nil {
		p.cannot("%s failed: %v", what, err)
		p.update(func(*opsapi.Reconciled) { p.failures = append(p.failures, fmt.Errorf("%s: %w", what, err)) })
	}
}

// outOfTime is asked while there is more to do.
func (p *pass) outOfTime(limit time.Duration) bool {
	out := time.Since(p.began) > limit
	if out {
		p.update(func(*opsapi.Reconciled) { p.unfinished = true })
	}
	return out
}

func sideBySide[T any](items []T, do func(T)) {
	var running sync.WaitGroup
	for _, item := range items {
		running.Go(func() { do(item) })
	}
	running.Wait()
}

func names(queues []*services.Queue) []string {
	all := make([]string, len(queues))
	for i, q := range queues {
		all[i] = q.Name
	}
	return all
}
