// Package jobs runs work that must happen later or outside the database, such as a timer, an email or a payment.
//
// You [Add] a job in a transaction. After that transaction commits, a [Runner] calls the function that you have given it
// for that kind of job. No transaction is open during the call.
//
//	runner.Handle(jobs.Do(charge))
//	err := jobs.Add(ctx, tx, Charge{Order: id}, jobs.Key(id))
//
// If the function returns an error, panics or times out, the job is retried after a growing wait. When its attempts or
// its time limit run out, or at once for a messaging.Permanent error, the job is parked: it is kept until an operator
// retries or discards it. [NotBefore], [Down] and [Refused] say that the other service is at fault, and [Unknown] says
// that the call may have had its effect.
//
// A job runs at least once, so pass [Attempt.Key] to the other service as an idempotency key. What the job writes to
// your own database through [Attempt.Finish] happens exactly once.
//
// [Runner.Schedule] adds a job at set times. [Options] can limit how many jobs run at once, and how often they start.
// Destinations take turns, and within one a job of a higher [Priority] goes first.
//
// Call [Migrate] before [Runner.Run]. To see how the package works, read add.go, worker.go, call.go and outcome.go.
package jobs
