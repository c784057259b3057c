package messaging_test

import (
	"context"
	"fmt"
	"time"

	"example.com/orderflow/pkg/messaging"
)

type InvoiceAmended struct {
	InvoiceIssued
	Revision int64
	Opened   time.Time
}

func (InvoiceAmended) EventType() string              { return "invoice.amended" }
func (e InvoiceAmended) Sequence() (int64, time.Time) { return e.Revision, e.Opened }

// An ordered subscriber's handler sees 1, 2, 3, however the events arrive.
func ExampleOptions_inOrder() {
	ctx, app := startBilling()
	defer app.close()
	options := messaging.Options{InOrder: true, History: true}
	app.bus.SubscribeWith(ledgerQueue, options, messaging.On(func(_ context.Context, tx messaging.Tx, m messaging.Message[InvoiceAmended]) error {
		fmt.Println("revision", m.Event.Revision)
		if m.Event.Revision == 3 {
			tx.AfterCommit(app.stop)
		}
		return nil
	}))
	for _, revision := range []int64{3, 1, 2} {
		app.enqueue(ctx, InvoiceAmended{InvoiceIssued: InvoiceIssued{Number: "A-1"}, Revision: revision})
	}
	app.bus.Run(ctx)
	// Output:
	// revision 1
	// revision 2
	// revision 3
}

type VoidInvoice struct{ InvoiceIssued }

func (VoidInvoice) EventType() string     { return "invoice.void" }
func (VoidInvoice) Exchange() string      { return "invoice" }
func (c VoidInvoice) BusinessKey() string { return c.Number }

// A command names its receiver's exchange, and takes effect once for its business key however often it is sent.
func ExampleEvent_command() {
	ctx, app := startBilling()
	defer app.close()
	void := func(_ context.Context, _ messaging.Tx, m messaging.Message[VoidInvoice]) error {
		fmt.Println("voided", m.Event.Number)
		return nil
	}
	app.bus.SubscribeWith(ledgerQueue, messaging.Options{MaxBatch: 1}, messaging.On(void), messaging.On(app.printAndStop))
	app.enqueue(ctx, VoidInvoice{InvoiceIssued{Number: "A-1"}})
	app.enqueue(ctx, VoidInvoice{InvoiceIssued{Number: "A-1"}})
	app.issue(ctx, "A-1")
	app.bus.Run(ctx)
	// Output:
	// voided A-1
	// received A-1
}

// A subscriber can let its publisher add types without waiting for it.
func ExampleOptions_ignoreUnknownTypes() {
	ctx, app := startBilling()
	defer app.close()
	app.bus.SubscribeWith(ledgerQueue, messaging.Options{IgnoreUnknownTypes: true}, messaging.On(app.printAndStop))
	app.enqueue(ctx, VoidInvoice{InvoiceIssued{Number: "A-1"}})
	app.issue(ctx, "A-1")
	app.bus.Run(ctx)
	// Output: received A-1
}
