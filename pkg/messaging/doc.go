// Package messaging carries events between services through PostgreSQL and RabbitMQ. Delivery is at least
// once; a handler's effect on its own database happens exactly once.
//
// A producer calls [Enqueue] inside [Bus.InTx], or [Bus.EnqueueTx] in a transaction of its own, so the event
// commits with the change it describes or not at all. A relay publishes it afterwards, and repeats until the
// broker confirms.
//
// A subscriber passes handlers made with [On] to [Bus.Subscribe]. A handler's writes commit together with
// an inbox row, and the message is acked only after that. What it does picks the outcome:
//
//	returns nil                           commit, then ack
//	returns an error, panics, times out   roll back; retry after a delay; dead-letter when the delays run out
//	breaks its connection, or the process the same
//	returns Permanent(err)                roll back; dead-letter now
//
// A message that cannot be read is dead-lettered at once. One that meets a shutdown, a database outage or
// someone else's lock is tried again without spending an attempt.
//
// A handler may run more than once for a message, and only one run commits. So it must not call the outside
// world: it adds a job, with package jobs, which makes the call after the commit.
//
// Call [Migrate] before [Bus.Run]. To learn the pattern, read outbox.go, relay.go, inbox.go and retry.go.
package messaging
