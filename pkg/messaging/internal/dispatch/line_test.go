package dispatch

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

type item struct{ ticket Ticket }

func (i *item) Ticket() *Ticket { return &i.ticket }

// lineOf has an item for each id, whose first letter is its aggregate.
func lineOf(workers int, now time.Time, ids ...string) *line[*item] {
	l := newLine[*item](Limits{Workers: workers, MaxBatch: 3})
	l.batchSize = 3
	for _, id := range ids {
		l.add(&item{Ticket{ID: id, Aggregate: id[:1]}}, now.Add(-time.Second))
	}
	return l
}

func take(l *line[*item], now time.Time) (batch []*item, ids string) {
	batch, _ = l.take(now)
	for _, i := range batch {
		ids += " " + i.ticket.ID
	}
	return batch, strings.TrimSpace(ids)
}

func TestAggregateIsNeverInTwoBatchesNorCopiesInOne(t *testing.T) {
	now := time.Now()
	l := lineOf(4, now, "a1", "a1", "a2", "b1", "c1", "d1", "b2")
	_, first := take(l, now)
	_, second := take(l, now)
	_, third := take(l, now)
	assert.Equal(t, []string{"a1 b1 c1", "d1", ""}, []string{first, second, third})
}

func TestMessageThatWaitsHoldsBackOnlyItsOwnAggregate(t *testing.T) {
	now := time.Now()
	l := lineOf(1, now, "a1")
	batch, _ := take(l, now)
	l.add(&item{Ticket{ID: "a2", Aggregate: "a"}}, now)
	l.add(&item{Ticket{ID: "b1", Aggregate: "b"}}, now)
	l.finish(report[*item]{batch: batch, outcome: Later}, now)

	batch, ids := take(l, now)
	assert.Equal(t, "b1", ids)
	l.finish(report[*item]{batch: batch}, now)
	_, wait := l.take(now)
	assert.Positive(t, wait)
	_, ids = take(l, now.Add(wait))
	assert.Equal(t, "a1", ids)
}

func TestSuspectsLeaveHalfOfTheWorkersFree(t *testing.T) {
	now := time.Now()
	l := lineOf(2, now, "a1", "b1", "c1")
	for _, i := range l.waiting[:2] {
		i.ticket.Suspect, i.ticket.Alone = true, true
	}
	_, first := take(l, now)
	_, second := take(l, now)
	assert.Equal(t, []string{"a1", "c1"}, []string{first, second})
}
