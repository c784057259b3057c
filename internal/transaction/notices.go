package transaction

import (
	"slices"

	"github.com/jackc/pgx/v5"
)

// Listeners hear the notices of one process's transactions. Add them before any transaction begins.
type Listeners struct{ all []Listener }

// Listener is a worker that looks for what transactions leave for it. Neither function may block.
type Listener struct {
	// Committed is called for each notice that has committed.
	Committed func(topic string)
	// Claim is asked as a transaction is about to commit. It may add the worker's ordinary claim to the batch, as the last
	// statement before COMMIT, and so spare the worker a round trip and a commit. Otherwise it returns nil.
	// ended takes the place of Committed, and is told the outcome.
	Claim func(topic string, batch *pgx.Batch) (ended func(committed bool))
}

// Add has the listener told of each notice.
func (l *Listeners) Add(listener Listener) { l.all = append(l.all, listener) }

// Notify tells the listeners once the transaction has committed. A crash can skip that, and a rollback to a savepoint
// does not undo it, so it is only a hint for a worker that also polls.
func (t *Tx) Notify(topic string) {
	t.queueing.Lock()
	defer t.queueing.Unlock()
	t.notices = append(t.notices, notice{topic: topic})
}

func (t *Tx) pendingNotices() []notice {
	t.queueing.Lock()
	defer t.queueing.Unlock()
	return slices.Clone(t.notices)
}

type notice struct {
	topic string
	// ended is set if a listener has added its claim to the commit.
	ended func(committed bool)
}

// maxClaims bounds the claims that one commit waits for. A worker does better to claim many jobs together.
const maxClaims = 4

// offerClaims lets listeners add to a batch that is about to commit. A user's SELECT or SET may have taken a role that
// cannot claim, so a transaction that has run one makes no offer.
func (t *Tx) offerClaims(batch *pgx.Batch, notices []notice) {
	if t.use.worst > changesRows || len(notices) > maxClaims {
		return
	}
	for i := range notices {
		for _, listener := range t.db.Listeners.all {
			if notices[i].ended == nil {
				notices[i].ended = listener.Claim(notices[i].topic, batch)
			}
		}
	}
}

// tell gives the listeners the outcome of a commit.
func (l *Listeners) tell(notices []notice, committed bool) {
	for _, n := range notices {
		switch {
		case n.ended != nil:
			n.ended(committed)
		case committed:
			for _, listener := range l.all {
				listener.Committed(n.topic)
			}
		}
	}
}
