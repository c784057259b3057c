package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/workflowtest"
)

const (
	owing      workflow.State = "owing"
	settled    workflow.State = "settled"
	writtenOff workflow.State = "written_off"
)

type debt struct {
	Amount    int64 `json:"amount"`
	Reminders int   `json:"reminders"`
}

type run = workflow.Run[debt]

// InvoiceIssued, InvoicePaid and ReminderDue are events. The others are a timer and an operator's action.
type (
	InvoiceIssued struct {
		Invoice
		Amount int64
	}
	InvoicePaid struct{ Invoice }
	ReminderDue struct{ Invoice }
	weekPassed  struct{}
	writeOff    struct {
		ApprovedBy string `json:"approved_by"`
	}
)

const week = 7 * 24 * time.Hour

func dunning() workflow.Definition[debt] {
	return workflow.Define[debt]("dunning",
		workflow.StartOn(func(w *run, e InvoiceIssued) {
			w.Data.Amount = e.Amount
			w.SetTimer(weekPassed{}, week)
			w.GoTo(owing)
		}, owing),
		workflow.In(owing,
			workflow.On(remindOrAskAPerson),
			workflow.On(settle, settled),
			workflow.On(func(w *run, _ writeOff) { w.GoTo(writtenOff) }, writtenOff),
		),
		workflow.Final(settled),
		workflow.Final(writtenOff, workflow.On(settle, settled)), // a late payment still counts
	)
}

func remindOrAskAPerson(w *run, _ weekPassed) {
	if w.Data.Reminders == 3 {
		w.NeedsReview("The invoice is unpaid after three reminders.", writeOff{})
		return
	}
	w.Data.Reminders++
	w.Send(ReminderDue{Invoice{w.ID}})
	w.SetTimer(weekPassed{}, week)
}

func settle(w *run, _ InvoicePaid) {
	w.StopTimer(weekPassed{})
	w.EndReview()
	w.GoTo(settled)
}

func TestMonthOfSilenceGoesToAPerson(t *testing.T) {
	s, invoice := workflowtest.NewScript(t, dunning(), "A-1"), Invoice{"A-1"}
	s.Send(InvoiceIssued{invoice, 1530})
	s.Advance(4 * week)
	s.ExpectSent(ReminderDue{invoice}, ReminderDue{invoice}, ReminderDue{invoice})
	s.ExpectReview("unpaid after three reminders")
	s.Act(writeOff{ApprovedBy: "finance"})
	s.ExpectState(writtenOff)
}

func TestEachWeekBringsOneReminder(t *testing.T) {
	s := workflowtest.NewScript(t, dunning(), "A-1")
	s.Send(InvoiceIssued{Invoice{"A-1"}, 1530})
	s.Fire("week-passed")
	assert.Equal(t, debt{Amount: 1530, Reminders: 1}, s.Data())
}

type customer struct{ HasPaid bool }

func dunningModel() workflowtest.Model[debt, customer] {
	type view = workflowtest.View[debt, customer]
	return workflowtest.Model[debt, customer]{
		Definition: dunning(),
		ID:         "A-1",
		Start:      InvoiceIssued{Invoice{"A-1"}, 1530},
		Parties: []workflowtest.Party[customer]{
			workflowtest.Outsider("the customer pays", func(t *workflowtest.Turn[customer]) {
				t.OnlyIf(!t.World.HasPaid)
				t.World.HasPaid = true
				t.Send(InvoicePaid{Invoice{"A-1"}})
			}),
		},
		AtRest: map[string]func(view) bool{
			"a paid invoice is settled": func(v view) bool { return v.World.HasPaid == (v.State == settled) },
		},
		ExpectsReview: func(v view) bool { return v.Data.Reminders == 3 },
	}
}

func TestDunningIsRightInEveryOrder(t *testing.T) { workflowtest.Explore(t, dunningModel()) }

type Invoice struct{ Number string }

func (i Invoice) AggregateID() string   { return i.Number }
func (InvoiceIssued) EventType() string { return "invoice.issued" }
func (InvoicePaid) EventType() string   { return "invoice.paid" }
func (ReminderDue) EventType() string   { return "reminder.due" }

func ExampleDefinition_Diagram() {
	fmt.Print(dunning().Diagram())
	// Output:
	// stateDiagram-v2
	//     [*] --> owing: invoice.issued
	//     owing --> settled: invoice.paid
	//     owing --> written_off: write-off
	//     settled --> [*]
	//     written_off --> settled: invoice.paid
	//     written_off --> [*]
}

// The explorer finds the run in which a forgotten StopTimer matters.
func ExampleDefinition_Replacing() {
	model := dunningModel()
	model.Definition = dunning().Replacing(owing, workflow.On(func(w *run, _ InvoicePaid) { w.GoTo(settled) }, settled))
	report := workflowtest.Search(model)
	fmt.Println(report.Problem)
	fmt.Print(report.Script)
	// Output:
	// This run reaches review by surprise: The state settled has no rule for week-passed.
	// s.Send(InvoiceIssued{Invoice: Invoice{Number: "A-1"}, Amount: 1530}) // 1. invoice.issued arrives. Workflow: set the timer week-passed to 7 days; went to owing.
	// // 2. Meanwhile the customer pays; invoice.paid is on its way.
	// s.Send(InvoicePaid{Invoice: Invoice{Number: "A-1"}}) // 3. invoice.paid arrives. Workflow: went to settled.
	// s.Fire("week-passed") // 4. The timer week-passed fires. Workflow: left it unhandled.
}

// A service without pkg/service makes its own host. A signal that comes before the start waits for it.
func ExampleServe() {
	servers, ctx := testkit.NewScratch(), context.Background()
	defer servers.Drop()
	check(errors.Join(jobs.Migrate(ctx, servers.DatabaseURL), workflow.Migrate(ctx, servers.DatabaseURL)))
	pool, err := pgxpool.New(ctx, servers.DatabaseURL)
	check(err)
	defer pool.Close()
	bus, err := messaging.New(pool, messaging.Config{Name: "billing"})
	check(err)
	host := workflow.NewHost(pool, bus, jobs.New(pool, bus, jobs.Config{}), workflow.Config{})
	debts, err := workflow.Serve(host, dunning())
	check(err)

	check(bus.InTx(ctx, func(tx messaging.Tx) error {
		return debts.Signal(ctx, tx, "A-1", InvoicePaid{}, workflow.HoldUntilStart())
	}))
	check(bus.InTx(ctx, func(tx messaging.Tx) error { return debts.Start(ctx, tx, "A-1", InvoiceIssued{Amount: 1530}) }))
	found, err := debts.Get(ctx, "A-1")
	check(err)
	for _, step := range found.History {
		fmt.Println(step.What)
	}
	// Output:
	// invoice.paid: held; it waits for the start
	// invoice.issued: set the timer week-passed to 7 days; went to owing
	// invoice.paid: stopped the timer week-passed; went to settled
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
