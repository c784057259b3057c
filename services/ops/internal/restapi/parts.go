package restapi

import (
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/services/ops/internal/attention"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/erase"
	"example.com/orderflow/services/ops/internal/held"
	"example.com/orderflow/services/ops/internal/jobdesk"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/overview"
	"example.com/orderflow/services/ops/internal/reconcile"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/stuck"
	"example.com/orderflow/services/ops/internal/trace"
	"example.com/orderflow/services/ops/internal/unclaimed"
	"example.com/orderflow/services/ops/internal/workflows"
)

// Parts are what the API and the console put in front of an operator.
type Parts struct {
	Attention   *attention.Watch
	Overview    *overview.Overview
	Tracer      *trace.Tracer
	DeadLetters *deadletters.Store
	Reconciler  *reconcile.Reconciler
	Stuck       *stuck.Desk
	Jobs        *jobdesk.Desk
	Held        *held.Desk
	Unclaimed   *unclaimed.Desk
	Erase       *erase.Desk
	Workflows   *workflows.Desk
	Audit       audit.Log
	Operations  *operations.Desk
}

// NewParts connects to nothing.
func NewParts(app *service.App, all *services.Directory, healing reconcile.Config) Parts {
	letters := deadletters.New(all, app.Log, app.Metrics)
	reconciler := reconcile.New(healing, all, letters, app.Log, app.Metrics)
	p := Parts{
		Overview:    &overview.Overview{Directory: all, DeadLetters: letters, Reconciler: reconciler},
		Tracer:      &trace.Tracer{Directory: all},
		DeadLetters: letters,
		Reconciler:  reconciler,
		Stuck:       &stuck.Desk{Directory: all},
		Jobs:        &jobdesk.Desk{Directory: all},
		Held:        &held.Desk{Directory: all, DeadLetters: letters, Reconciler: reconciler},
		Unclaimed:   &unclaimed.Desk{Directory: all},
		Erase:       &erase.Desk{Directory: all, DeadLetters: letters},
		Workflows:   &workflows.Desk{Directory: all},
		Audit:       audit.Log{Directory: all},
	}
	p.Attention = &attention.Watch{Directory: all, Overview: p.Overview, DeadLetters: letters}
	p.Operations = operations.New(all.DB, app.Bus, app.Jobs,
		letters.ReplayAction(), letters.DiscardAction(), p.Stuck.RetryAction(), p.Stuck.DiscardAction(),
		p.Jobs.RunNowAction(), p.Jobs.CancelAction(), p.Jobs.AbortAction(), p.Jobs.PauseAction(), p.Jobs.ResumeAction(),
		reconciler.ReconcileAction(), reconciler.ResendAction(), reconciler.RefillAction(), reconciler.DismissAction(),
		p.Held.SkipAction(), p.Workflows.ActAction(), p.Erase.EraseAction(), p.Unclaimed.RemoveAction(),
	)
	return p
}
