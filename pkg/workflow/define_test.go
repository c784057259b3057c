package workflow_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/workflowtest"
)

func TestDefinitionThatCannotWorkIsRefusedByName(t *testing.T) {
	start := workflow.StartOn(func(*run, InvoiceIssued) {}, owing)
	ends := workflow.In(owing, workflow.On(settle, settled))
	for cause, parts := range map[string][]workflow.Part{
		"it has no StartOn":                              {workflow.Final(settled)},
		"goes to the unknown state settled":              {start, ends},
		"the state owing has two rules for invoice.paid": {start, workflow.Final(owing, workflow.On(settle), workflow.Ignore(InvoicePaid{}))},
		"nothing reaches the state written_off":          {start, ends, workflow.Final(settled), workflow.Final(writtenOff)},
		"nothing leaves the state owing":                 {start, workflow.In(owing)},
		"the state owing is defined twice":               {start, workflow.Final(owing), workflow.Final(owing)},
		"takes a Run of int":                             {start, workflow.Final(owing, workflow.On(func(*workflow.Run[int], InvoicePaid) {}))},
		"must be a named struct":                         {start, workflow.Final(owing, workflow.On(func(*run, *InvoicePaid) {}))},
		"needs an upgrade function":                      {start, workflow.Final(owing), workflow.Version(2, nil)},
	} {
		_, err := workflow.Serve(nil, workflow.Define[debt]("dunning", parts...))
		assert.ErrorContains(t, err, cause)
	}
}

func TestExplorerFailsIfItStopsAtItsBound(t *testing.T) {
	model := dunningModel()
	model.MaxStates = 5
	assert.Contains(t, workflowtest.Search(model).Problem, "stopped at its bound of 5 states")
}

func TestExplorerFindsAWorkflowThatWaitsForEver(t *testing.T) {
	model := dunningModel()
	model.Parties, model.Definition = nil, dunning().Replacing(owing, workflow.Ignore(weekPassed{}))
	report := workflowtest.Search(model)
	assert.Equal(t, "After this run the workflow can never finish.", report.Problem)
	assert.Len(t, report.Steps, 2)
}

func TestDroppingTheNewsOfAParkedCallEndsThatCall(t *testing.T) {
	calling := workflow.Define[counted]("count",
		workflow.StartOn(func(w *tally, _ InvoiceIssued) { w.GoTo(owing) }, owing),
		workflow.Final(owing, workflow.On(func(w *tally, _ Do) { w.Call(ask{Invoice{w.ID}}) })))
	s := workflowtest.NewScript(t, calling, "a")
	s.Send(InvoiceIssued{})
	s.Send(Do{})
	s.GiveUp("ask", "no line")
	s.ExpectReview("The call ask was given up on")
	type dropMessage struct{}
	s.Act(dropMessage{})
	s.Send(Do{})
	s.ExpectState(owing)
}
