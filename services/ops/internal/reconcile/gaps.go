package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	// settleTime is long enough for a consumer that holds a message to handle it or to report that it does, and for a
	// dead letter in transit to be parked.
	settleTime = 2500 * time.Millisecond
	// maxSuspects bounds a pass's memory.
	maxSuspects = 100_000
)

type openEvent = store.GetOpenRow

// mending is one queue's part of a pass.
type mending struct {
	*pass
	queue    *services.Queue
	standing standing
	// undecided counts, by the reason, the open events that may yet arrive.
	undecided map[string]int
}

// mend treats an open event as a gap only when there is nowhere left for it to be, on two looks.
func (p *pass) mend(ctx context.Context, q *services.Queue) error {
	m := &mending{pass: p, queue: q, undecided: map[string]int{}}
	defer func() {
		for why, n := range m.undecided {
			p.later("%s has %d that cannot be judged yet: %s", q.Name, n, why)
		}
	}()
	if err := m.noteShed(ctx); err != nil {
		return err
	}
	suspects, err := m.firstLook(ctx)
	if err != nil || len(suspects) == 0 {
		return err
	}
	loop.Sleep(ctx, settleTime)
	return m.secondLook(ctx, suspects)
}

// noteShed keeps a pass from passing for complete while the queue lacks events that it has shed.
func (m *mending) noteShed(ctx context.Context) error {
	shed, err := m.db.CountShed(ctx, store.CountShedParams{Queue: m.queue.Name, NotBefore: m.queue.RemembersFrom()})
	if shed.Returnable > 0 {
		m.later("%s has shed %d, which go back once it has a consumer and room", m.queue.Name, shed.Returnable)
	}
	if shed.TooOld > 0 {
		m.later("%s has shed %d that its inbox may be too late to recognize; they wait for its consumer, or for "+
			"orderctl dlq replay --force", m.queue.Name, shed.TooOld)
	}
	return err
}

func (m *mending) firstLook(ctx context.Context) (suspects []string, err error) {
	for start := ""; ; {
		ids, err := m.db.ListOpenIDs(ctx, store.ListOpenIDsParams{Queue: m.queue.Name, Start: start, MaxRows: adminapi.MaxBatch})
		if err != nil || len(ids) == 0 {
			return suspects, err
		}
		if m.queue.Consumer == nil {
			m.cannot("%s was left for later: its consumer cannot be asked", m.queue.Name)
			return nil, nil
		}
		if start == "" {
			if m.standing, err = m.measure(ctx, m.queue); err != nil {
				return nil, err
			}
		}
		missing, err := m.judge(ctx, ids)
		if suspects = append(suspects, openIDs(missing)...); err != nil || len(ids) < adminapi.MaxBatch {
			return suspects, err
		}
		limit := lookUntil
		if len(suspects) >= maxSuspects {
			limit = 0
		}
		if m.outOfTime(limit) {
			return suspects, nil
		}
		start = ids[len(ids)-1] + "\x01" // the least text that sorts after it
	}
}

func (m *mending) secondLook(ctx context.Context, suspects []string) (err error) {
	if m.standing, err = m.measure(ctx, m.queue); err != nil {
		return err
	}
	for ids := range slices.Chunk(suspects, m.queue.Batch()) {
		if m.outOfTime(sendUntil) {
			return nil
		}
		gaps, err := m.judge(ctx, ids)
		if err != nil {
			return err
		}
		m.update(func(r *opsapi.Reconciled) { r.Gaps += len(gaps) })
		if len(gaps) == 0 || m.report.DryRun {
			continue
		}
		if err := m.resend(ctx, gaps); err != nil {
			return err
		}
	}
	return nil
}

// judge closes those of the open events that are settled, and returns those that are missing and may be sent.
func (m *mending) judge(ctx context.Context, ids []string) (missing []openEvent, err error) {
	open, err := m.db.GetOpen(ctx, store.GetOpenParams{Queue: m.queue.Name, MessageIds: ids})
	if err != nil {
		return nil, err
	}
	inbox, err := m.askInbox(ctx, m.queue, ids)
	if err != nil {
		return nil, err
	}
	askFirstBefore, err := m.AskFirstBefore(ctx, m.queue)
	if err != nil {
		return nil, err
	}

	var settled, tooOld []openEvent
	for _, event := range open {
		row := inbox[event.MessageID]
		whyWait := m.whyWait(event, row)
		switch {
		case isSettled(event, row):
			settled = append(settled, event)
		case whyWait != "":
			m.undecided[whyWait]++
		case event.WrittenAt.Before(m.queue.RemembersFrom()):
			tooOld = append(tooOld, event)
		case event.SentAt.Before(askFirstBefore):
			m.undecided["its database was restored, and an operator must say whether to refill it"]++
		default:
			missing = append(missing, event)
		}
	}
	return missing, errors.Join(m.close(ctx, m.queue.Name, settled), m.abandon(ctx, tooOld, "older than the inbox remembers"))
}

func isSettled(event openEvent, row adminapi.InboxRow) bool {
	replayedSince := row.DiscardedAt != nil && event.LetterID != nil && event.SentAt.After(*row.DiscardedAt)
	discarded := row.DiscardedAt != nil && !replayedSince
	return event.AccountedFor || discarded || row.Status == adminapi.InboxProcessed
}

// whyWait says why an event may yet arrive, or "" if it cannot.
func (m *mending) whyWait(event openEvent, row adminapi.InboxRow) string {
	sent := event.SentAt
	for _, later := range []*time.Time{&row.UpdatedAt, row.RetryAt} {
		if later != nil && later.After(sent) {
			sent = *later
		}
	}
	switch recent := time.Since(sent) < m.grace; {
	case row.Status == adminapi.InboxHeld:
		return "they are held for their turn"
	case recent && row.RetryAt != nil:
		return "they are being retried"
	case recent:
		return "they were sent a moment ago"
	}
	return m.standing.mayHold(sent)
}

func (h *Reconciler) close(ctx context.Context, queue string, events []openEvent) error {
	if len(events) == 0 {
		return nil
	}
	params := store.CloseEventsParams{Queue: queue, MessageIds: openIDs(events)}
	for _, event := range events {
		params.SentAt = append(params.SentAt, event.SentAt)
	}
	return h.db.CloseEvents(ctx, params)
}

func openIDs(events []openEvent) []string {
	ids := make([]string, len(events))
	for i, event := range events {
		ids[i] = event.MessageID
	}
	return ids
}
