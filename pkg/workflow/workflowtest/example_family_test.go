package workflowtest_test

import (
	"fmt"
	"testing"

	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/workflowtest"
)

type (
	tour       struct{}
	traveller  struct{}
	calledOff  struct{}
	paidInCash struct{}
)

// A tour has one traveller, whose card is charged.
func tours() (workflow.Definition[tour], workflow.Definition[traveller]) {
	type child = workflow.Run[traveller]
	travellers := workflow.Define[traveller]("traveller",
		workflow.StartOn(func(w *child, _ requested) {
			w.Label("pays", "by card")
			w.Call(charge{w.ID})
			w.GoTo(charging)
		}, charging),
		workflow.In(charging,
			workflow.On(func(w *child, _ charged) { w.GoTo(booked) }, booked),
			workflow.On(func(w *child, _ paidInCash) { w.GoTo(booked) }, booked),
			workflow.On(func(w *child, _ calledOff) { w.Withdraw(charge{}) }),
			workflow.On(func(w *child, _ workflow.GaveUp[charge]) { w.GoTo(dropped) }, dropped),
			workflow.On(func(w *child, e workflow.Withdrawn[charge]) {
				if e.InTime {
					w.GoTo(dropped)
				}
			}, dropped),
		),
		workflow.Final(booked, workflow.Ignore(charged{}, paidInCash{}, workflow.GaveUp[charge]{})),
		workflow.Final(dropped, workflow.Ignore(paidInCash{})),
	)
	return workflow.Define[tour]("tour",
		workflow.StartOn(func(w *workflow.Run[tour], e requested) {
			w.StartChild(travellers, "ann", e)
			w.GoTo(booking)
		}, booking),
		workflow.In(booking,
			workflow.On(func(w *workflow.Run[tour], e calledOff) { w.TellChildren(e) }),
			workflow.On(func(w *workflow.Run[tour], _ workflow.Ended[traveller]) { w.GoTo(booked) }, booked),
		),
		workflow.Final(booked),
	), travellers
}

// A script can hold a parent's message back, to show what happens if it comes late.
func TestChargeThatHasBegunCannotBeCalledOff(t *testing.T) {
	parent, child := tours()
	s := workflowtest.NewScript(t, parent, "T-1", child)
	s.Send(requested{})
	ann := s.Child("traveller", "ann")
	ann.ExpectLabel("pays", "by card")

	s.HoldMessages()
	s.Send(calledOff{})
	ann.Begin("charge")
	ann.Receive("called-off", "T-1")
	ann.ExpectState(charging)
}

// An outsider can speak to a child, here before it has started or at any time after.
func ExampleTurn_SignalChild() {
	parent, child := tours()
	report := workflowtest.Search(workflowtest.Model[tour, bool]{
		Definition: parent, Children: []workflow.AnyDefinition{child}, ID: "T-1", Start: requested{},
		Parties: []workflowtest.Party[bool]{
			workflowtest.Answers(func(*workflowtest.Turn[bool], charge) workflow.Message { return charged{} }),
			workflowtest.Outsider("Ann pays at the desk", func(t *workflowtest.Turn[bool]) {
				t.OnlyIf(!*t.World)
				*t.World = true
				t.SignalChild(child, "ann", paidInCash{})
			}),
		},
	})
	fmt.Printf("%q\n", report.Problem)
	// Output: ""
}
