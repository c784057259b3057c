package jobs

import (
	"time"

	"github.com/google/uuid"
)

// Option changes a job as it is added.
type Option func(*addition)

// Key names the job. If a job of the same kind already has the key, Add adds nothing. The key stays taken for
// Config.Retention after its job is done, but is free at once if the job is cancelled or discarded. To repeat a job, add
// its own key again inside its Finish.
func Key(key string) Option { return func(a *addition) { a.Key, a.hasKey = key, true } }

// After runs the job after a delay, which is measured by the database's clock.
func After(delay time.Duration) Option { return func(a *addition) { a.Delay = max(delay, 0) } }

// At runs the job at a given time, up to the year 9999. A time in the past means now.
func At(t time.Time) Option { return func(a *addition) { a.NotBefore = t } }

// Destination names what the job calls, such as one customer's webhook. The default is the job's kind.
// A destination that is down pauses its own jobs only, and a slow one gets only some of the workers.
func Destination(name string) Option { return func(a *addition) { a.Destination = name } }

// Priority has the job start before the due jobs of its kind and destination that have a lower number. The default is 0, and the
// limit is a million either way. Each step counts as an hour's head start, so a low job that has waited long enough goes first.
func Priority(n int) Option { return func(a *addition) { a.priority = n } }

// ID sets the id that operators see, for a job that stands for a row of your own. The same id twice is one job.
func ID(id uuid.UUID) Option { return func(a *addition) { a.ID, a.hasID = id, true } }

// Replace gives the new arguments and time to the job that has the same [Key], if that has not started. If it has, the new job
// runs after it has ended. If it is parked, it is discarded. So one key can stand for several jobs in turn: give the other side Attempt.ID, not Attempt.Key, as
// the idempotency key.
func Replace() Option { return func(a *addition) { a.replaces = true } }

// Addition says what [Add] did.
type Addition int

const (
	// Added means that the job is new.
	Added Addition = iota + 1
	// Duplicate means that another job has its key or its id, so nothing was added.
	Duplicate
	// Replaced means that a job which had not started has taken the new arguments and time.
	Replaced
)

// Report makes Add write to result what it did. That costs a round trip to the database.
func Report(result *Addition) Option { return func(a *addition) { a.report = result } }
