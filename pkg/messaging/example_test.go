package messaging_test

import (
	"context"
	"fmt"
	"log"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

const ledgerQueue = "invoice-ledger-queue"

type InvoiceIssued struct {
	Number string `json:"number"`
}

func (InvoiceIssued) EventType() string     { return "invoice.issued" }
func (e InvoiceIssued) AggregateID() string { return e.Number }

// One process that both publishes and subscribes.
func Example() {
	servers := testkit.NewScratch() // a service takes the two URLs from its settings
	defer servers.Drop()
	ctx, stop := context.WithTimeout(context.Background(), testkit.Patience)
	defer stop()

	check(messaging.Migrate(ctx, servers.DatabaseURL))
	pool, err := pgxpool.New(ctx, servers.DatabaseURL)
	check(err)
	defer pool.Close()
	bus, err := messaging.New(pool, messaging.Config{
		Name:          "billing",
		URL:           servers.AMQPURL,
		Exchange:      "invoice",
		Subscriptions: []messaging.Subscription{{Queue: ledgerQueue, Exchange: "invoice", Pattern: "invoice.issued"}},
	})
	check(err)

	book := func(_ context.Context, tx messaging.Tx, m messaging.Message[InvoiceIssued]) error {
		// Writes to tx go here. They commit with the inbox row.
		tx.AfterCommit(func() {
			fmt.Println("booked", m.Event.Number)
			stop()
		})
		return nil
	}
	bus.Subscribe(ledgerQueue, messaging.On(book))

	check(bus.InTx(ctx, func(tx messaging.Tx) error {
		// The invoice itself is written to tx here, and commits with its event.
		return messaging.Enqueue(ctx, tx, InvoiceIssued{Number: "A-1"})
	}))
	bus.Run(ctx)
	// Output: booked A-1
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
