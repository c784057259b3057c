package workflows

import (
	"context"
	"errors"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/services"
)

const taken = "taken"

// ActAction takes one of the actions that a workflow offers.
func (d *Desk) ActAction() operations.Action[opsapi.Act] {
	return operations.Action[opsapi.Act]{Path: opsapi.ActOnWorkflow.Where(), Name: "act", NeedsReason: true, Lane: "workflows", Preview: d.previewAct, Do: d.doAct}
}

func actOn(item *opsapi.Item, request opsapi.Act) adminapi.WorkflowAct {
	return adminapi.WorkflowAct{Kind: item.Kind, ID: item.ID, Action: strings.TrimSpace(request.Action), Fields: request.Fields}
}

// previewAct has the service take the action and roll it back, so a wrong field is refused before anything is confirmed.
func (d *Desk) previewAct(ctx context.Context, p *operations.Plan, request opsapi.Act) error {
	w, err := d.Show(ctx, opsapi.WorkflowID{Kind: request.Kind, ID: request.ID})
	if err != nil {
		return err
	}
	item := opsapi.Item{ID: w.ID, AggregateID: w.ID, Service: w.Service, Kind: w.Kind, State: w.State, Error: w.Review, Outcome: taken}
	act := actOn(&item, request)
	act.DryRun = true
	if _, err := services.Ask(ctx, d.Directory.Named(w.Service), adminapi.ActOnWorkflow, act); err != nil {
		return err
	}
	item.Note = strings.TrimSpace(act.Action + " " + act.Filled())
	for _, action := range w.Actions {
		if action.Name == act.Action && action.Help != "" {
			p.Said = []string{action.Help}
		}
	}
	return p.Add(ctx, item)
}

func (d *Desk) doAct(ctx context.Context, b *operations.Batch, request opsapi.Act) error {
	item := b.Items[0]
	service, act := d.Directory.Named(item.Service), actOn(item, request)
	act.By, act.Reason, act.Operation = b.By.Name, b.By.Why(), b.By.Operation.String()
	item.Note = strings.TrimSpace(act.Action + " " + act.Filled())
	b.By = b.By.Because("%s %s: %s", act.Kind, item.Note, b.By.Reason)

	check := func(*opsapi.Item) error {
		w, _, err := findIn(ctx, service, act.Kind, []string{act.ID})
		if err == nil && (w.Review != item.Error || hasTaken(w, act.Operation)) {
			return errors.New("its review has changed or ended since the preview")
		}
		return err
	}
	return b.Ask(ctx, operations.Remote{Verb: "act", Success: taken, Check: check, Act: func(*opsapi.Item) error {
		after, err := services.Ask(ctx, service, adminapi.ActOnWorkflow, act)
		if err != nil {
			return err
		}
		if b.Said = []string{"How it stands now: " + after.Standing() + "."}; after.Review != "" {
			b.Said = append(b.Said, "It is in review: "+after.Review)
		}
		return nil
	}})
}

func hasTaken(w adminapi.WorkflowDetail, operation string) bool {
	for _, step := range w.History {
		if step.MessageID == operation {
			return true
		}
	}
	return false
}
