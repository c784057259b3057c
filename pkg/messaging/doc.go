// Package messaging carries events between services through PostgreSQL and RabbitMQ. Each event is delivered at least
// once, and a handler's effect on its own database happens exactly once.
//
// A producer writes an event to an outbox table, in the transaction that makes the change. A relay in the same process
// publishes it after the commit, and repeats that until the broker confirms it.
//
//	err := bus.InTx(ctx, func(tx messaging.Tx) error {
//		// Write your own rows in tx here.
//		return messaging.Enqueue(ctx, tx, InvoiceIssued{Number: "A-1"})
//	})
//
// A subscriber handles the event in a transaction that also records the message's id in an inbox table. A second copy of
// the message finds that row, and is ignored.
//
//	bus.Subscribe("invoice-ledger-queue", messaging.On(book))
//
// If a handler returns an error, panics or times out, its transaction rolls back and the message is retried after a
// delay. When the delays run out, or at once for a [Permanent] error or a message that cannot be decoded, the message
// goes to the dead-letter exchange. A shutdown, a database outage or someone else's lock does not count as a failure.
//
// A handler may run more than once for a message, and only one run commits. To send an email or call another service,
// a handler therefore adds a job with package jobs, which makes the call after the commit.
//
// Call [Migrate] before [Bus.Run]. To see how the pattern works, read outbox.go, relay.go, inbox.go and retry.go.
package messaging
