package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/operator"
	"example.com/orderflow/services/ops/internal/store"
)

// settleTime is long enough for a consumer that holds a message to handle it or to report that it is
// behind, and for a dead letter in transit to be parked.
const settleTime = 2500 * time.Millisecond

// mend treats an open event as a gap only when there is nowhere left for it to be, on two looks.
func (p *pass) mend(ctx context.Context, s *survey) error {
	counts, err := p.queries.CountOpen(ctx)
	if err != nil {
		return err
	}
	var suspects []string
	for _, open := range counts {
		found := false
		if err := p.sweep(ctx, s, open.Queue, func(*workQueue, []store.ListOpenRow) (bool, error) { found = true; return false, nil }); err != nil {
			return err
		}
		if found {
			suspects = append(suspects, open.Queue)
		}
	}
	if suspects == nil {
		return nil
	}
	// An event sent to the queue from here on is not a suspect, however short the grace.
	p.grace += settleTime
	loop.Sleep(ctx, settleTime)
	if s, err = p.survey(ctx); err != nil {
		return err
	}
	p.ends, p.unfinished = time.Now().Add(turnTimeout/5), false
	var failures []error
	for _, queue := range suspects {
		failures = append(failures, p.sweep(ctx, s, queue, func(q *workQueue, gaps []store.ListOpenRow) (bool, error) { return p.resend(ctx, s, q, gaps) }))
	}
	return errors.Join(failures...)
}

// busy says why a missing event might still be on its way to the queue's inbox, or "" if it cannot be.
func (p *pass) busy(ctx context.Context, q *workQueue) (string, error) {
	if q.consumer == nil {
		return "its consumer cannot be asked", nil
	}
	work, err := p.broker.Inspect(ctx, q.Name)
	if err != nil {
		return "", err
	}
	dead, err := p.broker.Inspect(ctx, operator.DeadLetterQueue)
	switch {
	case work.Consumers == 0:
		return "it has no consumer", err
	case work.Ready > 0 || q.behind:
		return "it has a backlog", err
	case dead.Ready > 0:
		return "dlq is still being drained", err
	}
	return "", err
}

// sweep goes through a quiet queue's open events. It closes those that are settled, and passes batches of
// the missing ones to found for as long as that returns true.
func (p *pass) sweep(ctx context.Context, s *survey, queue string, found func(*workQueue, []store.ListOpenRow) (bool, error)) error {
	q := s.queue(queue)
	if q == nil {
		return nil
	}
	if why, err := p.busy(ctx, q); why != "" || err != nil {
		p.skip("%s was left for later: %s", queue, cmp.Or(why, "the broker cannot be reached"))
		return err
	}
	cutoff := time.Now().Add(-p.grace)
	for start := ""; ; {
		open, err := p.queries.ListOpen(ctx, store.ListOpenParams{Queue: queue, Start: start, MaxRows: adminapi.MaxBatch})
		if err != nil || len(open) == 0 {
			return err
		}
		inbox, err := q.consumer.Inbox(ctx, queue, openIDs(open))
		if err != nil {
			return err
		}
		var settled, tooOld, missing []store.ListOpenRow
		for _, event := range open {
			switch row := inbox[event.MessageID]; {
			case event.AccountedFor || row.Status == adminapi.InboxProcessed:
				settled = append(settled, event)
			case row.Status == adminapi.InboxHeld: // the subscriber has it, and it stays open until its turn
			case event.SentAt.After(cutoff) || row.UpdatedAt.After(cutoff) || row.RetryAt != nil && row.RetryAt.After(cutoff):
			case event.WrittenAt.Before(q.horizon()):
				tooOld = append(tooOld, event)
			default:
				missing = append(missing, event)
			}
		}
		if err := errors.Join(p.close(ctx, queue, settled), p.abandon(ctx, queue, tooOld, "older than the inbox remembers")); err != nil {
			return err
		}
		for batch := range slices.Chunk(missing, int(q.batch())) {
			if goOn, err := found(q, batch); !goOn || err != nil || p.outOfTime() {
				return err
			}
		}
		if len(open) < adminapi.MaxBatch || p.outOfTime() {
			return nil
		}
		start = open[len(open)-1].MessageID + "\x01" // the least text that sorts after it
	}
}

func (p *pass) resend(ctx context.Context, s *survey, q *workQueue, gaps []store.ListOpenRow) (goOn bool, err error) {
	p.report.Gaps += len(gaps)
	if p.report.DryRun {
		return true, nil
	}
	p.metrics.gaps.Add(float64(len(gaps)))
	if room, err := p.awaitRoom(ctx, q); !room {
		return false, err
	}
	var sent []string
	var failures []error
	for _, gap := range gaps {
		if gap.LetterID != nil {
			results, err := p.sendLetters(ctx, q.Name, []int64{*gap.LetterID})
			if err = errors.Join(append(results, err)...); err != nil {
				failures = append(failures, err)
				break
			}
			sent = append(sent, gap.MessageID)
		}
	}
	for _, from := range s.producers {
		own := slices.DeleteFunc(slices.Clone(gaps), func(gap store.ListOpenRow) bool { return gap.LetterID != nil || gap.Producer != from.Name })
		if len(own) == 0 {
			continue
		}
		result, err := from.Resend(ctx, q.Name, openIDs(own))
		gone := slices.DeleteFunc(own, func(gap store.ListOpenRow) bool { return !slices.Contains(result.Gone, gap.MessageID) })
		sent, failures = append(sent, result.Sent...), append(failures, err, p.abandon(ctx, q.Name, gone, "the outbox no longer holds it"))
	}
	p.report.Resent += len(sent)
	return true, errors.Join(append(failures, p.inTx(ctx, func(ctx context.Context, queries *store.Queries) error {
		if err := queries.MarkSent(ctx, store.MarkSentParams{Queue: q.Name, MessageIds: sent}); err != nil {
			return err
		}
		return p.by.record(ctx, queries, "reconcile", q.Name, sent)
	}))...)
}

// abandon closes events that are missing and cannot be sent, and leaves the proof in the audit log.
func (p *pass) abandon(ctx context.Context, queue string, events []store.ListOpenRow, why string) error {
	if len(events) == 0 {
		return nil
	}
	p.skip("%d missing from %s cannot be mended: %s", len(events), queue, why)
	if p.report.DryRun {
		return nil
	}
	p.metrics.abandoned.Add(float64(len(events)))
	p.log.ErrorContext(ctx, "missing events cannot be mended; the audit log lists them", "queue", queue, "count", len(events), "reason", why)
	if err := (Actor{p.by.Name, why}).record(ctx, p.queries, "abandon", queue, openIDs(events)); err != nil {
		return err
	}
	return p.close(ctx, queue, events)
}

func (p *pass) close(ctx context.Context, queue string, events []store.ListOpenRow) error {
	if len(events) == 0 {
		return nil
	}
	params := store.CloseEventsParams{Queue: queue, MessageIds: openIDs(events)}
	for _, event := range events {
		params.SentAt = append(params.SentAt, event.SentAt)
	}
	if err := p.queries.CloseEvents(ctx, params); err != nil {
		return fmt.Errorf("close events of %s: %w", queue, err)
	}
	return nil
}

func openIDs(events []store.ListOpenRow) []string {
	ids := make([]string, len(events))
	for i, event := range events {
		ids[i] = event.MessageID
	}
	return ids
}
