// Package reconcile finds events that a subscriber should have and has not, and sends them again.
//
// A pass of reconciliation reads what each outbox has published since the last pass, and opens an event for each
// queue that has not processed it (read.go). Then it closes the open events that are settled, and re-sends those
// that are nowhere to be found (gaps.go). A database that has gone back in time undoes some of that (restores.go).
package reconcile

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/services"
)

const turnRetry = 200 * time.Millisecond

// Config says how unattended passes run. With no Interval, none does.
type Config struct {
	Interval, Grace time.Duration
	// Management may be nil.
	Management *services.Management
}

// Reconciler is one replica's part in healing.
type Reconciler struct {
	Config
	db        database.DB
	directory *services.Directory
	letters   *deadletters.Store
	log       *slog.Logger
	metrics   *metrics
	// settledUpTo is where the last pass stopped in the parking lot.
	settledUpTo atomic.Int64
}

// New connects to nothing.
func New(config Config, directory *services.Directory, letters *deadletters.Store, log *slog.Logger, registerer prometheus.Registerer) *Reconciler {
	h := &Reconciler{Config: config, db: directory.DB, directory: directory, letters: letters, log: log}
	h.metrics = newMetrics(h, registerer)
	return h
}

// Jobs lists its unattended work.
func (h *Reconciler) Jobs() []loop.Job {
	if h.Interval == 0 {
		return nil
	}
	return []loop.Job{
		{Name: "reconciling", Every: h.Interval, Step: h.reconcileUnattended},
		{Name: "watching for restores", Every: min(h.Interval, bookmarkEvery), Step: h.moveBookmarks},
	}
}

func (h *Reconciler) reconcileUnattended(ctx context.Context) (more bool, err error) {
	p := h.newPass(audit.Automatically("missing from the queue and the inbox"), h.Grace, false)
	p.unattended = true
	if _, err = h.db.TakeTurn(ctx, "reconcile", p.run); p.report.Gaps > 0 {
		h.log.WarnContext(ctx, "reconciliation found gaps", "gaps", p.report.Gaps, "resent", p.report.Resent)
	}
	for _, failure := range p.failures {
		h.log.WarnContext(ctx, "part of reconciliation failed", "error", failure)
	}
	return p.unfinished, err
}

// reconcile runs a pass now, after any that is under way. A dry run sends nothing.
func (h *Reconciler) reconcile(ctx context.Context, by audit.Actor, request opsapi.Reconcile, dryRun bool) (_ opsapi.Reconciled, err error) {
	grace := h.Grace
	if request.Grace != "" {
		if grace, err = time.ParseDuration(request.Grace); err != nil || grace < 0 {
			return opsapi.Reconciled{}, web.Refuse(http.StatusUnprocessableEntity, "grace must be a duration such as 30s.")
		}
	}
	p := h.newPass(by, grace, dryRun)
	err = h.awaitTurn(ctx, p.run)
	return p.report, err
}

func (h *Reconciler) awaitTurn(ctx context.Context, f func(context.Context) error) error {
	for {
		if ran, err := h.db.TakeTurn(ctx, "reconcile", f); ran || err != nil {
			return err
		}
		if !loop.Sleep(ctx, turnRetry) {
			return ctx.Err()
		}
	}
}
