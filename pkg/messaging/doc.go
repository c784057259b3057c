// Package messaging carries events between services through PostgreSQL and RabbitMQ. Delivery is at least
// once; a handler's effect on its own database happens exactly once.
//
// A producer calls [Enqueue] inside [Bus.InTx], so the event commits with the change it describes or not at
// all. A relay publishes it afterwards, and repeats until the broker confirms.
//
// A subscriber passes handlers made with [On] to [Bus.Subscribe]. A handler's writes commit together with
// an inbox row, and the message is acked only after that. What it returns picks the outcome:
//
//	nil                         commit, then ack
//	an error, a panic, timeout  roll back; retry after a delay; dead-letter when the delays run out
//	Permanent(err)              roll back; dead-letter now
//
// A message that cannot be read is dead-lettered at once. One that is cut off by a shutdown or a database
// outage is tried again later without spending an attempt.
//
// A handler may run more than once for a message, and only one run commits. So it must not call the outside
// world: it records that the call is due, and other code makes it.
//
// Call [Migrate] before [Bus.Run].
package messaging
