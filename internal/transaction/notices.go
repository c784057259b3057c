package transaction

import (
	"slices"

	"github.com/jackc/pgx/v5"
)

// Notice says that a transaction has written something for a worker. A rollback to a savepoint does not take it back, and
// a crash can lose it, so it is only a hint for a worker that also polls.
type Notice interface{ IsNotice() }

// Listener is a worker that looks for what transactions leave for it. Neither function may block.
type Listener struct {
	// Claim is asked as a transaction is about to commit. It may add the worker's claim to the batch, as the last statement
	// before COMMIT, and so spare the worker a round trip. Otherwise it returns nil. ended is told the outcome.
	Claim func(notices []Notice, batch *pgx.Batch) (ended func(committed bool))
	// Committed is called for each notice that has committed, unless Claim has taken it on.
	Committed func(Notice)
}

// Listeners hear the notices of one process's transactions. Add them before any transaction begins.
type Listeners struct{ all []Listener }

// Add has the listener told of each notice.
func (l *Listeners) Add(listener Listener) { l.all = append(l.all, listener) }

// Notify leaves a notice for the listeners.
func (t *Tx) Notify(notice Notice) {
	t.queueing.Lock()
	defer t.queueing.Unlock()
	t.notices = append(t.notices, notice)
}

func (t *Tx) pendingNotices() []Notice {
	t.queueing.Lock()
	defer t.queueing.Unlock()
	return slices.Clip(t.notices)
}

// Sole returns the only notice of its type, if there is exactly one.
func Sole[N Notice](notices []Notice) (sole N, found bool) {
	for _, notice := range notices {
		if n, ok := notice.(N); ok && found {
			return sole, false
		} else if ok {
			sole, found = n, true
		}
	}
	return sole, found
}

// offerClaims lets the listeners add to a batch that is about to commit, and returns what tells them the outcome.
func (t *Tx) offerClaims(batch *pgx.Batch, notices []Notice) (tell func(committed bool)) {
	listeners := t.db.Listeners.all
	endings := make([]func(bool), len(listeners))
	// A user's SELECT or SET may have taken a role that cannot claim.
	if mayClaim := t.use.worst <= changesRows; mayClaim {
		for i, listener := range listeners {
			endings[i] = listener.Claim(notices, batch)
		}
	}
	return func(committed bool) {
		for i, listener := range listeners {
			if endings[i] != nil {
				endings[i](committed)
			} else if committed {
				for _, notice := range notices {
					listener.Committed(notice)
				}
			}
		}
	}
}
