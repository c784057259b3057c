package transaction

import (
	"slices"

	"github.com/jackc/pgx/v5"
)

// Substitute is asked at the commit for a statement to send in the place of a held-back one. It may decline with nil.
// Otherwise ended is called as soon as the commit has answered. alone says that the transaction has had no offer for
// another statement like it.
type Substitute func(alone bool) (statement *pgx.QueuedQuery, ended func(committed bool))

// offer is a substitute, and the statement that it is for.
type offer struct {
	statement *pgx.QueuedQuery
	// mark is kept apart, because pgx takes it off a statement that it sends.
	mark       mark
	substitute Substitute
	alone      bool
}

// OfferSubstitute offers one for the statement that was held back last. The offer lapses if that statement is sent before the
// commit. A statement that may be merged takes no offer if others like it are ahead of it, because they would then run after it.
func (t *Tx) OfferSubstitute(substitute Substitute) {
	t.queueing.Lock()
	defer t.queueing.Unlock()
	if len(t.queued) == 0 {
		return
	}
	last := t.queued[len(t.queued)-1]
	alone := true
	for i := range t.offers {
		if t.offers[i].mark == markOf(last) {
			t.offers[i].alone, alone = false, false
		}
	}
	for _, earlier := range slices.Backward(t.queued[:len(t.queued)-1]) { // backward, or many statements would cost their square
		if markOf(earlier) == markOf(last) {
			return
		}
	}
	t.offers = slices.DeleteFunc(t.offers, func(lapsed offer) bool { return lapsed.mark == markOf(last) })
	t.offers = append(t.offers, offer{statement: last, mark: markOf(last), substitute: substitute, alone: alone})
}

// takeOffers makes the substitutions among the statements that go with the commit. It returns their ended functions.
func (t *Tx) takeOffers(statements []*pgx.QueuedQuery) (endings []func(committed bool)) {
	t.queueing.Lock()
	offers := t.offers
	t.queueing.Unlock()
	for _, o := range offers {
		place := slices.Index(statements, o.statement)
		if place < 0 {
			continue
		}
		if statement, ended := o.substitute(o.alone); statement != nil {
			statements[place], endings = statement, append(endings, ended)
		}
	}
	return endings
}
