package trace

import (
	"context"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/services"
)

// gatherWorkflows adds the workflows that have one of the ids or aliases, and their whole families.
func (t *Tracer) gatherWorkflows(ctx context.Context, s *services.Survey, d *dossier, ids []string) {
	for _, service := range t.Directory.Services {
		for next := ids; len(next) > 0 && !s.Missed(service.Name); {
			found, err := service.SearchWorkflows(ctx, next[:min(len(next), maxTraced)])
			if err != nil {
				s.Miss(service.Name, err)
			}
			next = nil
			for _, w := range found {
				next = append(next, d.addWorkflow(w)...)
			}
		}
	}
}

// addWorkflow returns the ids of its parent and its children, if it is new.
func (d *dossier) addWorkflow(w adminapi.WorkflowDetail) (relatives []string) {
	isKnown := slices.ContainsFunc(d.workflows, func(known adminapi.WorkflowDetail) bool {
		return known.Service == w.Service && known.Kind == w.Kind && known.ID == w.ID
	})
	if isFull := len(d.workflows) == maxTraced; isKnown || isFull {
		d.truncated = d.truncated || !isKnown
		return nil
	}
	d.workflows, d.truncated = append(d.workflows, w), d.truncated || w.ChildrenRunning > len(w.Children)
	if w.Parent != nil {
		relatives = append(relatives, w.Parent.ID)
	}
	for _, child := range w.Children {
		relatives = append(relatives, child.ID)
	}
	return relatives
}

func (d *dossier) workflowIDs() (ids []string) {
	for _, w := range d.workflows {
		ids = append(ids, w.ID)
	}
	return ids
}

func workflowJourney(w adminapi.WorkflowDetail) opsapi.Journey {
	journey := opsapi.Journey{Workflow: w.Kind, MessageID: w.ID, Type: "workflow " + w.Kind, AggregateID: w.ID, Steps: []opsapi.Step{}}
	for _, step := range w.History {
		journey.Steps = append(journey.Steps, opsapi.Step{At: step.At, Service: w.Service, Text: step.What})
	}
	verdict := opsapi.Verdict{Subscriber: w.Service, State: "running", Text: w.Standing()}
	if w.Review != "" {
		verdict.State, verdict.Text = "parked", "the workflow is in review: "+w.Review
	} else if w.Finished {
		verdict.State = "finished"
	}
	journey.Verdicts = []opsapi.Verdict{verdict}
	return journey
}
