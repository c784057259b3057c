package transaction

import (
	"slices"

	"github.com/jackc/pgx/v5"
)

// Substitute is asked at the commit for a statement to send in the place of a held-back one. It may decline with nil.
// Otherwise ended is called as soon as the commit has answered.
type Substitute func() (statement *pgx.QueuedQuery, ended func(committed bool))

// offer is a substitute, and the statement that it is for.
type offer struct {
	statement  *pgx.QueuedQuery
	substitute Substitute
}

// OfferSubstitute offers one for the statement that was held back last. The offer lapses if that statement is sent before the
// commit. A statement that may be merged takes no offer if others like it are ahead of it, because they would then run after it.
func (t *Tx) OfferSubstitute(substitute Substitute) {
	t.queueing.Lock()
	defer t.queueing.Unlock()
	if len(t.queued) == 0 || t.offer != nil && slices.Contains(t.queued, t.offer.statement) {
		return
	}
	last := t.queued[len(t.queued)-1]
	if first := slices.IndexFunc(t.queued, func(s *pgx.QueuedQuery) bool { return markOf(s) == markOf(last) }); t.queued[first] == last {
		t.offer = &offer{statement: last, substitute: substitute}
	}
}

// takeOffer makes the substitution among the statements that go with the commit.
func (t *Tx) takeOffer(statements []*pgx.QueuedQuery) (ended func(committed bool)) {
	t.queueing.Lock()
	o := t.offer
	t.queueing.Unlock()
	if o != nil && slices.Contains(statements, o.statement) {
		if statement, ended := o.substitute(); statement != nil {
			statements[slices.Index(statements, o.statement)] = statement
			return ended
		}
	}
	return func(bool) {}
}
