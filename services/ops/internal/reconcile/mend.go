package reconcile

import (
	"context"
	"errors"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// resend sends a batch of gaps, from the parking lot if that is where they last came from, or else from their outbox.
func (m *mending) resend(ctx context.Context, gaps []openEvent) error {
	m.metrics.gaps.Add(float64(len(gaps)))
	// A gap whose publisher is away waits, and is not in the audit log until it can be sent.
	gaps = slices.DeleteFunc(gaps, func(gap openEvent) bool { return gap.LetterID == nil && m.survey.Missed(gap.Producer) })
	m.directory.Pace(ctx, m.queue)

	return m.by.Before(ctx, m.db.Queries, "reconcile", m.queue.Name, openIDs(gaps), func() ([]string, error) {
		sent, err := m.resendLetters(ctx, gaps)
		failures := []error{err}
		for _, from := range m.survey.Producers {
			own := slices.DeleteFunc(slices.Clone(gaps), func(gap openEvent) bool { return gap.LetterID != nil || gap.Producer != from.Name })
			ids, err := m.resendEvents(ctx, from, own)
			sent, failures = append(sent, ids...), append(failures, err)
		}
		m.update(func(r *opsapi.Reconciled) { r.Resent += len(sent) })
		return sent, errors.Join(append(failures, m.db.MarkSent(ctx, store.MarkSentParams{Queue: m.queue.Name, MessageIds: sent}))...)
	})
}

func (m *mending) resendLetters(ctx context.Context, gaps []openEvent) (sent []string, err error) {
	for _, gap := range gaps {
		if gap.LetterID == nil {
			continue
		}
		switch err = m.letters.SendCopy(ctx, m.queue.Name, *gap.LetterID); {
		case errors.Is(err, deadletters.ErrPruned):
			err = m.abandon(ctx, []openEvent{gap}, err.Error())
		case err == nil:
			sent = append(sent, gap.MessageID)
		}
		if err != nil {
			break
		}
	}
	return sent, err
}

func (m *mending) resendEvents(ctx context.Context, from services.Producer, gaps []openEvent) (sent []string, err error) {
	if len(gaps) == 0 {
		return nil, nil
	}
	result, err := services.Ask(ctx, from.Service, adminapi.ResendEvents, adminapi.Resend{Queue: m.queue.Name, MessageIDs: openIDs(gaps)})
	gone := slices.DeleteFunc(gaps, func(gap openEvent) bool { return !slices.Contains(result.Gone, gap.MessageID) })
	return result.Sent, errors.Join(err, m.abandon(ctx, gone, "the outbox no longer holds it"))
}

// abandon closes events that are missing and cannot be sent, and leaves the proof in the audit log.
func (m *mending) abandon(ctx context.Context, events []openEvent, why string) error {
	if len(events) == 0 {
		return nil
	}
	queue := m.queue.Name
	m.cannot("%d missing from %s cannot be mended: %s", len(events), queue, why)
	if m.report.DryRun {
		return nil
	}
	m.metrics.abandoned.Add(float64(len(events)))
	m.log.ErrorContext(ctx, "missing events cannot be mended; the audit log lists them", "queue", queue, "count", len(events), "reason", why)
	if err := m.by.Because("%s", why).Record(ctx, m.db.Queries, "abandon", queue, openIDs(events)); err != nil {
		return err
	}
	return m.close(ctx, queue, events)
}
