package messaging_test

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
)

// billing is the set-up of the package's first example, for the others to share.
type billing struct {
	bus     *messaging.Bus
	pool    *pgxpool.Pool
	servers *testkit.Scratch
	// stop ends the context, and so Run.
	stop func()
}

func startBilling() (context.Context, *billing) {
	ctx, stop := context.WithTimeout(context.Background(), testkit.Patience)
	servers := testkit.NewMigratedScratch()
	pool, err := pgxpool.New(ctx, servers.DatabaseURL)
	check(err)
	_, err = pool.Exec(ctx, "CREATE TABLE invoices (number text PRIMARY KEY)")
	check(err)
	bus, err := messaging.New(pool, messaging.Config{
		Name: "billing", URL: servers.AMQPURL, Exchange: "invoice", Logger: slog.New(slog.DiscardHandler),
		Subscriptions: []messaging.Subscription{{Queue: ledgerQueue, Exchange: "invoice", Pattern: "invoice.#"}},
	})
	check(err)
	return ctx, &billing{bus: bus, pool: pool, servers: servers, stop: stop}
}

func (b *billing) close() {
	b.stop()
	b.pool.Close()
	b.servers.Drop()
}

func (b *billing) enqueue(ctx context.Context, event messaging.Event) {
	check(b.bus.InTx(ctx, func(tx messaging.Tx) error { return messaging.Enqueue(ctx, tx, event) }))
}

func (b *billing) issue(ctx context.Context, number string) {
	b.enqueue(ctx, InvoiceIssued{Number: number})
}

func (b *billing) printAndStop(_ context.Context, tx messaging.Tx, m messaging.Message[InvoiceIssued]) error {
	fmt.Println("received", m.Event.Number)
	tx.AfterCommit(b.stop)
	return nil
}

func (b *billing) printInbox() {
	const query = "SELECT format('%s after %s: %s', status, attempts, last_error) FROM messaging_inbox"
	var row string
	check(b.pool.QueryRow(context.Background(), query).Scan(&row))
	fmt.Println(row)
}
