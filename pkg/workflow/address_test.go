package workflow_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/pkg/workflow/workflowtest"
)

// failing records that a script has failed, and stops it.
type failing struct {
	testing.TB
	said string
}

func (f *failing) Fatal(args ...any) {
	f.said = fmt.Sprint(args...)
	panic(f)
}

func TestEventOfAnotherAggregateFailsAsInProduction(t *testing.T) {
	stray, script := InvoicePaid{Invoice{"payment-7"}}, &failing{TB: t}
	assert.Panics(t, func() { workflowtest.NewScript(script, dunning(), "A-1").Send(stray) })
	assert.Contains(t, script.said, "would never reach")

	model := dunningModel()
	model.Parties = []workflowtest.Party[customer]{workflowtest.Outsider("the customer pays", func(t *workflowtest.Turn[customer]) {
		t.OnlyIf(!t.World.HasPaid)
		t.World.HasPaid = true
		t.Send(stray)
	})}
	assert.Contains(t, workflowtest.Search(model).Problem, "would never reach")
}
