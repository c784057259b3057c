package workflowtest_test

import (
	"fmt"
	"strings"
	"testing"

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

// A script plays one run, with no servers.
func TestPaidTripIsBooked(t *testing.T) {
	s := workflowtest.NewScript(t, trips(), "T-1")
	s.Send(requested{})
	s.ExpectCalled(charge{"T-1"})
	s.Answer("charge", charged{})
	s.ExpectSent(bookSeat{"T-1"})
	s.Send(seatBooked{})
	s.ExpectState(booked)
}

func TestChargeWithNoAnswerGoesToAPerson(t *testing.T) {
	s := workflowtest.NewScript(t, trips(), "T-1")
	s.Send(requested{})
	s.GiveUp("charge", "the provider is silent")
	s.ExpectReview("may have been charged")
	s.Act(refundedByHand{})
	s.ExpectState(dropped)
}

// What is sent in order cannot overtake the start, or an earlier such message.
func ExampleTurn_SendInOrder() {
	type ticket struct{ Stamps string }
	type stamp struct{ Letter string }
	stamped := workflow.Define[ticket]("ticket",
		workflow.StartOn(func(w *workflow.Run[ticket], _ requested) { w.GoTo(booked) }, booked),
		workflow.Final(booked, workflow.On(func(w *workflow.Run[ticket], s stamp) { w.Data.Stamps += s.Letter })),
	)
	report := workflowtest.Search(workflowtest.Model[ticket, bool]{
		Definition: stamped, ID: "T-1", Start: requested{},
		Parties: []workflowtest.Party[bool]{workflowtest.Outsider("the clerk stamps it", func(t *workflowtest.Turn[bool]) {
			t.OnlyIf(!*t.World)
			*t.World = true
			t.SendInOrder(stamp{"a"})
			t.SendInOrder(stamp{"b"})
		})},
		Always: map[string]func(workflowtest.View[ticket, bool]) bool{
			"a comes first": func(v workflowtest.View[ticket, bool]) bool { return !strings.HasPrefix(v.Data.Stamps, "b") },
		},
	})
	fmt.Println(report)
	// Output: Nothing is wrong in any of the 6 states.
}

// Your own code can give a workflow an event of another aggregate, with Signal.
func ExampleTurn_Signal() {
	definition := workflow.Define[trip]("trip",
		workflow.StartOn(func(w *run, _ requested) { w.GoTo(booked) }, booked),
		workflow.Final(booked, workflow.Ignore(bookSeat{})))
	report := workflowtest.Search(workflowtest.Model[trip, bool]{Definition: definition, ID: "T-1", Start: requested{}, Parties: []workflowtest.Party[bool]{
		workflowtest.Outsider("a friend books", func(t *workflowtest.Turn[bool]) {
			t.OnlyIf(!*t.World)
			*t.World = true
			t.Signal(bookSeat{Trip: "T-2"})
		}),
	}})
	fmt.Println(report.Problem == "")
	// Output: true
}
