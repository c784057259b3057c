package messaging_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/pkg/messaging"
)

type InvoiceIssued struct {
	Number string `json:"number"`
}

func (InvoiceIssued) EventType() string     { return "invoice.issued" }
func (e InvoiceIssued) AggregateID() string { return e.Number }

// One process that both publishes and subscribes. It needs DATABASE_URL and AMQP_URL.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	check(messaging.Migrate(ctx, os.Getenv("DATABASE_URL")))
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	check(err)
	defer pool.Close()

	bus, err := messaging.New(pool, messaging.Config{
		Name: "billing", URL: os.Getenv("AMQP_URL"), Exchange: "invoice",
		Subscriptions: []messaging.Subscription{{Queue: "invoice-ledger-queue", Exchange: "invoice", Pattern: "invoice.issued"}},
	})
	check(err)

	bus.Subscribe("invoice-ledger-queue", messaging.On(func(_ context.Context, tx messaging.Tx, m messaging.Message[InvoiceIssued]) error {
		// Writes to tx go here. They commit with the inbox row.
		tx.AfterCommit(func() {
			fmt.Println("booked", m.Event.Number)
			stop()
		})
		return nil
	}))

	check(bus.InTx(ctx, func(tx messaging.Tx) error {
		// The invoice itself is written to tx here, and commits with its event.
		return messaging.Enqueue(ctx, tx, InvoiceIssued{Number: "A-1"})
	}))
	bus.Run(ctx)
}
