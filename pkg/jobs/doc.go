// Package jobs does work that waits, or that leaves the database: timers, mail, payments, webhooks.
//
// A job is to the outside world what an outbox row is to the broker. [Add] commits it with the change that
// wants it, and a [Runner] carries it out afterwards, at least once, under one key. No transaction is open
// while its function runs, and what that function does picks the outcome:
//
//	returns nil                            done
//	returns an error, panics or times out  another attempt after a growing wait; parked when attempts or time run out
//	returns messaging.Permanent(err)       parked now
//	returns NotBefore(wait, err)           waits that long, and spends no attempt
//	returns Down(err)                      its destination pauses, and is probed with one job; no attempts are spent
//	returns Refused(err)                   as Down if other jobs are refused too, and otherwise as err
//	dies with its process                  another attempt when its lease ends
//
// The outside effect happens once only if the other side honours [Attempt.Key]. What the job writes through
// [Attempt.Finish] happens once.
//
// There is no cron, no priorities and no graphs of jobs. For those use River, through messaging.PgxTx.
//
// Call [Migrate] before [Runner.Run]. To learn how it works, read add.go, worker.go and outcome.go.
package jobs
