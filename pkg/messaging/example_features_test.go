package messaging_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"example.com/orderflow/pkg/messaging"
)

type invoiceMessage = messaging.Message[InvoiceIssued]

// An event can be written in a pgx transaction that the service already has.
func ExampleBus_EnqueueTx() {
	ctx, app := startBilling()
	defer app.close()
	app.bus.Subscribe(ledgerQueue, messaging.On(app.printAndStop))

	check(pgx.BeginFunc(ctx, app.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "INSERT INTO invoices VALUES ('A-1')"); err != nil {
			return err
		}
		return app.bus.EnqueueTx(ctx, tx, InvoiceIssued{Number: "A-1"})
	}))
	app.bus.Run(ctx)
	// Output: received A-1
}

// The same goes for database/sql, and so for the ORMs that are built on it.
func ExampleBus_EnqueueSQL() {
	ctx, app := startBilling()
	defer app.close()
	app.bus.Subscribe(ledgerQueue, messaging.On(app.printAndStop))

	tx, err := stdlib.OpenDBFromPool(app.pool).BeginTx(ctx, nil)
	check(err)
	check(app.bus.EnqueueSQL(ctx, tx, InvoiceIssued{Number: "A-1"}))
	check(tx.Commit())
	app.bus.Run(ctx)
	// Output: received A-1
}

// JoinSQL gives the library a transaction of database/sql, and SQLTx gives database/sql one of the library's.
func ExampleBus_JoinSQL() {
	ctx, app := startBilling()
	defer app.close()
	app.bus.Subscribe(ledgerQueue, messaging.On(func(ctx context.Context, tx messaging.Tx, m invoiceMessage) error {
		var invoices int
		err := messaging.SQLTx(tx).QueryRowContext(ctx, "SELECT count(*) FROM invoices").Scan(&invoices)
		fmt.Println("invoices:", invoices)
		return errors.Join(err, app.printAndStop(ctx, tx, m))
	}))

	tx, err := stdlib.OpenDBFromPool(app.pool).BeginTx(ctx, nil)
	check(err)
	_, err = tx.ExecContext(ctx, "INSERT INTO invoices VALUES ('A-1')")
	check(err)
	check(messaging.Enqueue(ctx, app.bus.JoinSQL(tx), InvoiceIssued{Number: "A-1"}))
	check(tx.Commit())
	app.bus.Run(ctx)
	// Output:
	// invoices: 1
	// received A-1
}

// Callers that only write can share a commit.
func ExampleBus_InSharedTx() {
	ctx, app := startBilling()
	defer app.close()
	app.bus.Subscribe(ledgerQueue, messaging.On(app.printAndStop))

	check(app.bus.InSharedTx(ctx, func(tx messaging.Tx) error {
		if _, err := tx.Deferred().Exec(ctx, "INSERT INTO invoices VALUES ('A-1')"); err != nil {
			return err
		}
		return messaging.Enqueue(ctx, tx, InvoiceIssued{Number: "A-1"})
	}))
	app.bus.Run(ctx)
	// Output: received A-1
}

// A queue can have retry delays, a timeout and a number of workers of its own.
func ExampleBus_SubscribeWith() {
	ctx, app := startBilling()
	defer app.close()
	options := messaging.Options{Workers: 1, Timeout: time.Minute, RetryDelays: []time.Duration{0, 100 * time.Millisecond}}
	app.bus.SubscribeWith(ledgerQueue, options, messaging.On(func(ctx context.Context, tx messaging.Tx, m invoiceMessage) error {
		fmt.Println("attempt", m.Attempt)
		if m.Attempt < 3 {
			return errors.New("not yet")
		}
		return app.printAndStop(ctx, tx, m)
	}))
	app.issue(ctx, "A-1")
	app.bus.Run(ctx)
	// Output:
	// attempt 1
	// attempt 2
	// attempt 3
	// received A-1
}

// With no retries, the first failure dead-letters the message.
func ExampleOptions_noRetries() {
	ctx, app := startBilling()
	defer app.close()
	app.bus.SubscribeWith(ledgerQueue, messaging.Options{NoRetries: true}, messaging.On(func(context.Context, messaging.Tx, invoiceMessage) error {
		defer app.stop()
		return errors.New("the ledger is closed")
	}))
	app.issue(ctx, "A-1")
	app.bus.Run(ctx)
	app.printInbox()
	// Output: dead_lettered after 1: the ledger is closed
}

// An error that no retry can cure skips the retries.
func ExamplePermanent() {
	ctx, app := startBilling()
	defer app.close()
	app.bus.Subscribe(ledgerQueue, messaging.On(func(_ context.Context, _ messaging.Tx, m invoiceMessage) error {
		defer app.stop()
		return messaging.Permanent(fmt.Errorf("%s is not one of ours", m.Event.Number))
	}))
	app.issue(ctx, "Z-9")
	app.bus.Run(ctx)
	app.printInbox()
	// Output: dead_lettered after 1: Z-9 is not one of ours
}

// A correlation id and headers of your own go from the producer's context to the handler's.
func ExampleWithHeader() {
	ctx, app := startBilling()
	defer app.close()
	app.bus.Subscribe(ledgerQueue, messaging.On(func(ctx context.Context, _ messaging.Tx, m invoiceMessage) error {
		defer app.stop()
		fmt.Println(messaging.Header(ctx, "tenant"), messaging.CorrelationID(ctx), m.CausationID, m.SchemaVersion)
		return nil
	}))

	request := messaging.WithCorrelationID(ctx, "request-7")
	request = messaging.WithHeader(request, "tenant", "acme")
	app.issue(request, "A-1")
	app.bus.Run(ctx)
	// Output: acme request-7 request-7 1
}

// A savepoint lets a transaction go on after a statement has failed.
func ExamplePgxTx() {
	ctx, app := startBilling()
	defer app.close()
	check(app.bus.InTx(ctx, func(tx messaging.Tx) error {
		for _, number := range []string{"A-1", "A-1", "A-2"} {
			err := pgx.BeginFunc(ctx, messaging.PgxTx(tx), func(savepoint pgx.Tx) error {
				_, err := savepoint.Exec(ctx, "INSERT INTO invoices VALUES ($1)", number)
				return err
			})
			fmt.Println(number, "is new:", err == nil)
		}
		return nil
	}))
	// Output:
	// A-1 is new: true
	// A-1 is new: false
	// A-2 is new: true
}

// Deferred statements travel with the commit, so this whole transaction is one round trip.
func ExampleTx_deferred() {
	ctx, app := startBilling()
	defer app.close()
	check(app.bus.InTx(ctx, func(tx messaging.Tx) error {
		tag, err := tx.Deferred().Exec(ctx, "INSERT INTO invoices VALUES ('A-1')")
		fmt.Println("rows, not yet known:", tag.RowsAffected())
		tx.AfterCommit(func() { fmt.Println("committed") })
		return errors.Join(err, messaging.Enqueue(ctx, tx, InvoiceIssued{Number: "A-1"}))
	}))
	// Output:
	// rows, not yet known: -1
	// committed
}

// The inbox stops copies of a message. A guard, in the SQL, stops a different message that says nothing new.
func ExampleTx_guarded() {
	ctx, app := startBilling()
	defer app.close()
	const guard = "INSERT INTO invoices VALUES ($1) ON CONFLICT DO NOTHING"
	handled := 0
	app.bus.SubscribeWith(ledgerQueue, messaging.Options{Workers: 1}, messaging.On(func(ctx context.Context, tx messaging.Tx, m invoiceMessage) error {
		if handled++; handled == 2 {
			tx.AfterCommit(app.stop)
		}
		_, err := tx.Guarded().Exec(ctx, guard, m.Event.Number)
		return err
	}))
	app.issue(ctx, "A-1")
	app.issue(ctx, "A-1")
	app.bus.Run(ctx)

	var invoices int
	check(app.pool.QueryRow(context.Background(), "SELECT count(*) FROM invoices").Scan(&invoices))
	fmt.Println(handled, "messages,", invoices, "invoice")
	// Output: 2 messages, 1 invoice
}
