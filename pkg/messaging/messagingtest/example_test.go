package messagingtest_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/messaging/messagingtest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type InvoiceIssued struct{ Number string }

func (InvoiceIssued) EventType() string     { return "invoice.issued" }
func (e InvoiceIssued) AggregateID() string { return e.Number }

type InvoiceBooked struct{ Number string }

func (InvoiceBooked) EventType() string     { return "invoice.booked" }
func (e InvoiceBooked) AggregateID() string { return e.Number }

// book is the handler under test.
func book(ctx context.Context, tx messaging.Tx, m messaging.Message[InvoiceIssued]) error {
	if err := messaging.Enqueue(ctx, tx, InvoiceBooked(m.Event)); err != nil {
		return err
	}
	if m.Event.Number == "Z-9" {
		return errors.New("not one of ours")
	}
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A handler runs through the real inbox: a copy is ignored, and a failure takes its events with it.
func Example() {
	ctx, servers := context.Background(), testkit.NewScratch()
	defer servers.Drop()
	pool := must(pgxpool.New(ctx, servers.DatabaseURL))
	defer pool.Close()
	h := must(messagingtest.New(ctx, pool, messaging.On(book)))

	message := messaging.Message[InvoiceIssued]{ID: "m1", Event: InvoiceIssued{"A-1"}}
	fmt.Println(messagingtest.Deliver(ctx, h, message))
	fmt.Println(messagingtest.Deliver(ctx, h, message))
	fmt.Println(h.Handle(ctx, InvoiceIssued{"Z-9"}))
	fmt.Println(must(messagingtest.Events[InvoiceBooked](ctx, h)))
	// Output:
	// <nil>
	// <nil>
	// not one of ours
	// [{A-1}]
}

// A producer is given the harness's bus.
func ExampleHarness_Enqueued() {
	ctx, servers := context.Background(), testkit.NewScratch()
	defer servers.Drop()
	pool := must(pgxpool.New(ctx, servers.DatabaseURL))
	defer pool.Close()
	h := must(messagingtest.New(ctx, pool))

	ctx = messaging.WithHeader(ctx, "tenant", "acme")
	fmt.Println(h.Bus.InTx(ctx, func(tx messaging.Tx) error { return messaging.Enqueue(ctx, tx, InvoiceIssued{"A-1"}) }))
	for _, row := range must(h.Enqueued(ctx)) {
		fmt.Println(row.Type, row.Headers, string(row.Body))
	}
	// Output:
	// <nil>
	// invoice.issued map[tenant:acme] {"Number":"A-1"}
}

// A handler can be made from a value, when its type is not known until the program runs.
func ExampleNewSendingTo() {
	ctx, servers := context.Background(), testkit.NewScratch()
	defer servers.Drop()
	pool := must(pgxpool.New(ctx, servers.DatabaseURL))
	defer pool.Close()
	askForPayment := messaging.OnLike(InvoiceIssued{}, func(ctx context.Context, tx messaging.Tx, m messaging.Message[messaging.Event]) error {
		return messaging.Enqueue(ctx, tx, Collect{m.Event.AggregateID()})
	})
	h := must(messagingtest.NewSendingTo(ctx, pool, []string{"payment"}, askForPayment))
	fmt.Println(h.Handle(ctx, InvoiceIssued{"A-1"}))
	fmt.Println(must(messagingtest.Events[Collect](ctx, h)))
	// Output:
	// <nil>
	// [{A-1}]
}

// Collect is a command to another service.
type Collect struct{ Number string }

func (Collect) EventType() string     { return "payment.collect" }
func (Collect) Exchange() string      { return "payment" }
func (c Collect) AggregateID() string { return c.Number }
