package workflowtest_test

import (
	"fmt"
	"strings"

	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/workflowtest"
)

const (
	charging workflow.State = "charging"
	booking  workflow.State = "booking"
	booked   workflow.State = "booked"
	dropped  workflow.State = "dropped"
)

type (
	trip struct{}
	run  = workflow.Run[trip]

	requested struct{}
	// charge is a call, and charged and declined are its answers.
	charge   struct{ Trip string }
	charged  struct{}
	declined struct{}
	// bookSeat is a command, and seatBooked is its reply.
	bookSeat   struct{ Trip string }
	seatBooked struct{}
	// refundedByHand is an operator's action.
	refundedByHand struct{}
)

func (charge) JobKind() string         { return "charge" }
func (c charge) AggregateID() string   { return c.Trip }
func (bookSeat) EventType() string     { return "seat.book" }
func (b bookSeat) AggregateID() string { return b.Trip }

func trips() workflow.Definition[trip] {
	return workflow.Define[trip]("trip",
		workflow.StartOn(func(w *run, _ requested) {
			w.Call(charge{w.ID})
			w.GoTo(charging)
		}, charging),
		workflow.In(charging,
			workflow.On(func(w *run, _ charged) {
				w.Send(bookSeat{w.ID})
				w.GoTo(booking)
			}, booking),
			workflow.On(func(w *run, _ declined) { w.GoTo(dropped) }, dropped),
			workflow.On(func(w *run, _ workflow.GaveUp[charge]) {
				w.NeedsReview("The card may have been charged.", refundedByHand{})
			}),
			workflow.On(func(w *run, _ refundedByHand) { w.GoTo(dropped) }, dropped),
		),
		workflow.In(booking, workflow.On(func(w *run, _ seatBooked) { w.GoTo(booked) }, booked)),
		workflow.Final(booked),
		workflow.Final(dropped),
	)
}

type (
	world struct{ Paid, Declined, HasSeat bool }
	turn  = workflowtest.Turn[world]
	view  = workflowtest.View[trip, world]
)

// provider gives a repeated call the same answer as the first.
func provider(t *turn, _ charge) workflow.Message {
	if t.World.Declined || !t.World.Paid && t.Maybe("the card is declined") {
		t.World.Declined = true
		return declined{}
	}
	t.World.Paid = true
	return charged{}
}

func airline(t *turn, _ bookSeat) {
	t.World.HasSeat = true
	t.Send(seatBooked{})
}

// The first search finds nothing wrong. The second breaks a rule, which now assumes that a call with no answer charged nothing.
func ExampleSearch() {
	model := workflowtest.Model[trip, world]{
		Definition: trips(),
		ID:         "T-1",
		Start:      requested{},
		Parties: []workflowtest.Party[world]{
			workflowtest.Answers(provider),
			workflowtest.Receives(airline),
			workflowtest.Operator(refundedByHand{}, func(t *turn) { t.World.Paid = false }),
		},
		AtRest: map[string]func(view) bool{
			"whoever has paid has a seat": func(v view) bool { return v.World.Paid == v.World.HasSeat || v.Review != "" },
		},
		ExpectsReview: func(v view) bool { return v.State == charging },
	}
	fmt.Printf("%q\n", workflowtest.Search(model).Problem)

	model.Definition = trips().Replacing(charging, workflow.On(func(w *run, _ workflow.GaveUp[charge]) { w.GoTo(dropped) }, dropped))
	report := workflowtest.Search(model)
	fmt.Println(report.Problem)
	fmt.Println(strings.Join(report.Steps, "\n"))
	// Output:
	// ""
	// This run comes to rest, and breaks the invariant "whoever has paid has a seat".
	// requested arrives. Workflow: called charge; went to charging.
	// The call charge is made, but its answer is lost.
	// The call charge is given up on. Workflow: went to dropped.
}
