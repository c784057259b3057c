package dispatch

import (
	"slices"
	"time"
)

const (
	// batchTime is how long a batch should take. Slow handlers get smaller batches, down to one message.
	batchTime = 250 * time.Millisecond
	// gatherTime is the longest a message waits for company while another batch is running, or a crowd is expected.
	// It makes a consumer that shares transactions about 20% faster.
	gatherTime = 5 * time.Millisecond
	// After a batch of crowd or more, the next message to come within crowdTime is likely to be the first of many.
	crowd     = 8
	crowdTime = 150 * time.Millisecond
)

// line holds the items that no worker has. One goroutine owns it.
type line[T Item] struct {
	limits  Limits
	waiting []T
	// busy holds the aggregates that a worker has.
	busy map[string]bool
	// running counts the batches that workers have, and suspects those among them of a suspect.
	running, suspects int
	batchSize         int
	lastCrowd         time.Time
}

func newLine[T Item](limits Limits) *line[T] {
	return &line[T]{limits: limits, busy: map[string]bool{}, batchSize: 1}
}

func (l *line[T]) add(item T, now time.Time) {
	item.Ticket().arrived = now
	l.waiting = append(l.waiting, item)
}

// take returns a batch for a new worker. Without one, a wait above zero says when to ask again.
func (l *line[T]) take(now time.Time) (batch []T, wait time.Duration) {
	if l.running == l.limits.Workers || len(l.waiting) == 0 {
		return nil, 0
	}
	if wait := l.waitForCompany(now); wait > 0 {
		return nil, wait
	}
	batch = l.pick(now)
	if batch == nil {
		return nil, l.untilNextIsDue(now)
	}

	l.running++
	if len(batch) >= crowd {
		l.lastCrowd = now
	}
	for _, item := range batch {
		l.busy[item.Ticket().Aggregate] = true
	}
	first := batch[0].Ticket()
	first.ranAsSuspect = first.Suspect
	if first.Suspect {
		l.suspects++
	}
	return batch, 0
}

// waitForCompany is zero for an idle consumer, so that a lone message is never delayed.
func (l *line[T]) waitForCompany(now time.Time) time.Duration {
	idle := l.running == 0 && now.Sub(l.lastCrowd) > crowdTime
	enough := len(l.waiting) >= l.batchSize
	if idle || enough {
		return 0
	}
	return gatherTime - now.Sub(l.waiting[0].Ticket().arrived)
}

// pick removes the oldest items that may run together.
func (l *line[T]) pick(now time.Time) (batch []T) {
	// Once a message is passed over, later ones of its aggregate must not overtake it.
	passedOver := map[string]bool{}
	picked := map[string]bool{}
	complete := false

	l.waiting = slices.DeleteFunc(l.waiting, func(item T) bool {
		if complete {
			return false
		}
		ticket := item.Ticket()
		aggregateFree := !l.busy[ticket.Aggregate] && !passedOver[ticket.Aggregate]
		fitsBatch := len(batch) == 0 || !ticket.Alone && !picked[ticket.ID]
		if !aggregateFree || !fitsBatch || !l.mayStart(ticket, now) {
			passedOver[ticket.Aggregate] = true
			return false
		}
		batch = append(batch, item)
		picked[ticket.ID] = true
		complete = ticket.Alone || len(batch) == l.batchSize
		return true
	})
	return batch
}

func (l *line[T]) mayStart(ticket *Ticket, now time.Time) bool {
	roomForSuspect := l.suspects < max(l.limits.Workers/2, 1)
	due := !ticket.notBefore.After(now)
	return due && (roomForSuspect || !ticket.Suspect)
}

func (l *line[T]) untilNextIsDue(now time.Time) (soonest time.Duration) {
	for _, item := range l.waiting {
		wait := item.Ticket().notBefore.Sub(now)
		if wait > 0 && (soonest == 0 || wait < soonest) {
			soonest = wait
		}
	}
	return soonest
}

// finish frees a worker. A batch that is not done goes back to the front, ahead of its aggregates' later messages.
func (l *line[T]) finish(r report[T], now time.Time) {
	l.running--
	if r.batch[0].Ticket().ranAsSuspect {
		l.suspects--
	}
	for _, item := range r.batch {
		delete(l.busy, item.Ticket().Aggregate)
	}
	l.resize(len(r.batch), r.took)
	if r.outcome == Done {
		return
	}

	for _, item := range r.batch {
		ticket := item.Ticket()
		ticket.Alone = true
		if r.outcome == Later {
			ticket.notBefore = now.Add(ticket.nextWait())
		}
	}
	l.waiting = slices.Concat(r.batch, l.waiting)
}

// resize aims the next batch at batchTime, and at most doubles it.
func (l *line[T]) resize(messages int, took time.Duration) {
	wouldFit := int(batchTime * time.Duration(messages) / max(took, 1))
	l.batchSize = max(1, min(wouldFit, 2*l.batchSize, l.limits.MaxBatch))
}
