// Package readme runs the README's code. TestReadmeShowsCodeThatRuns keeps the two alike.
package readme

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

type InvoiceIssued struct {
	Number string `json:"number"`
	Amount int64  `json:"amount"`
}

func (InvoiceIssued) EventType() string     { return "invoice.issued" }
func (e InvoiceIssued) AggregateID() string { return e.Number }

func issue(ctx context.Context, bus *messaging.Bus, e InvoiceIssued) error {
	return bus.InTx(ctx, func(tx messaging.Tx) error {
		if _, err := tx.Exec(ctx, "INSERT INTO invoices VALUES ($1, $2)", e.Number, e.Amount); err != nil {
			return err
		}
		return messaging.Enqueue(ctx, tx, e) // published only if the invoice commits
	})
}

func book(ctx context.Context, tx messaging.Tx, m messaging.Message[InvoiceIssued]) error {
	_, err := tx.Exec(ctx, "UPDATE ledger SET owed = owed + $1", m.Event.Amount)
	return err
}

func subscribe(bus *messaging.Bus) { bus.Subscribe("invoice-ledger-queue", messaging.On(book)) }

func TestMain(m *testing.M) { testkit.Main(m) }

func TestInvoiceIsBooked(t *testing.T) {
	s := testkit.NewSystem(t)
	s.Exec("billing", "CREATE TABLE invoices (number text, amount bigint); CREATE TABLE ledger AS SELECT 0::bigint AS owed")
	bus, err := messaging.New(s.DB("billing"), messaging.Config{
		Name: "billing", URL: s.AMQPURL(), Exchange: "invoice",
		Subscriptions: []messaging.Subscription{{Queue: "invoice-ledger-queue", Exchange: "invoice", Pattern: "invoice.#"}},
	})
	require.NoError(t, err)
	subscribe(bus)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { bus.Run(t.Context()) })

	require.NoError(t, issue(t.Context(), bus, InvoiceIssued{Number: "A-1", Amount: 1530}))
	s.AwaitInt(1530, "billing", "SELECT owed FROM ledger")
}
