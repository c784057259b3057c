package trace

import (
	"cmp"
	"context"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/services"
)

// gatherWorkflows finds the workflows of the id that was asked for, and of every aggregate in the dossier.
func (t *Tracer) gatherWorkflows(ctx context.Context, s *services.Survey, d *dossier) {
	ids := append(d.aggregates(), d.asked)
	for _, service := range t.Directory.Services {
		if s.Missed(service.Name) {
			continue
		}
		found, err := service.SearchWorkflows(ctx, ids)
		if err != nil {
			s.Miss(service.Name, err)
		}
		d.workflows = append(d.workflows, found...)
	}
}

func workflowJourney(w adminapi.WorkflowDetail) opsapi.Journey {
	journey := opsapi.Journey{Workflow: w.Kind, MessageID: w.ID, Type: "workflow " + w.Kind, AggregateID: w.ID, Steps: []opsapi.Step{}}
	for _, step := range w.History {
		journey.Steps = append(journey.Steps, opsapi.Step{At: step.At, Service: w.Service, Text: step.What})
	}
	verdict := opsapi.Verdict{Subscriber: w.Service, State: "running", Text: "the workflow is " + cmp.Or(w.State, "waiting for its start")}
	if w.Review != "" {
		verdict.State, verdict.Text = "parked", "the workflow is in review: "+w.Review
	} else if w.Finished {
		verdict.State = "finished"
	}
	journey.Verdicts = []opsapi.Verdict{verdict}
	return journey
}
