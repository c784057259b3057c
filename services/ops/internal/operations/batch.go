package operations

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// Batch is some of an operation's items. To settle one, set its Outcome and its Note.
type Batch struct {
	opsapi.Report
	Items []*opsapi.Item
	By    audit.Actor
	Force bool
	// Resumed means that an earlier attempt at this batch was cut off.
	Resumed bool

	db database.DB
	// audited is what the operation had written when an attempt at this batch was cut off.
	audited []store.AuditOfOperationRow
}

// Begun reports whether an attempt that was cut off has already put the item in the audit log.
func (b *Batch) Begun(item *opsapi.Item) bool {
	letterID, _ := strconv.ParseInt(item.ID, 10, 64)
	return slices.ContainsFunc(b.audited, func(entry store.AuditOfOperationRow) bool {
		if len(entry.LetterIds) > 0 {
			return slices.Contains(entry.LetterIds, letterID)
		}
		return slices.Contains(entry.MessageIds, item.ID)
	})
}

// Remote is an action that each item's own service takes.
type Remote struct {
	// Verb goes in the audit log, and Success is the outcome of an item that was done.
	Verb, Success string
	// Check says why an item is no longer as it was previewed. Its error, like that of Act, is the item's note.
	Check, Act func(*opsapi.Item) error
}

// Ask checks the items, writes those that are ready in the audit log, and only then has their services act.
func (b *Batch) Ask(ctx context.Context, r Remote) error {
	away := map[string]error{}
	// try spares the other items the wait for a service that has failed once.
	try := func(f func(*opsapi.Item) error, item *opsapi.Item) (tried bool, err error) {
		if away[item.Service] != nil {
			return false, away[item.Service]
		}
		if err = f(item); errors.As(err, new(*services.UnreachableError)) {
			away[item.Service] = err
		}
		return true, err
	}

	var ready []*opsapi.Item
	for _, item := range b.Items {
		switch _, err := try(r.Check, item); {
		case err == nil:
			ready = append(ready, item)
		case !b.Begun(item):
			item.Outcome, item.Note = opsapi.Refused, err.Error()
		case away[item.Service] != nil:
			item.Outcome, item.Note = opsapi.Unanswered, err.Error()
		default: // it has changed because the attempt that was cut off got this far
			item.Outcome = r.Success
		}
	}
	if err := b.record(ctx, r.Verb, slices.DeleteFunc(slices.Clone(ready), b.Begun)); err != nil {
		return err
	}

	var failed []*opsapi.Item
	for _, item := range ready {
		tried, err := try(r.Act, item)
		switch unreachable, _ := errors.AsType[*services.UnreachableError](err); {
		case err == nil:
			item.Outcome = r.Success
		case ctx.Err() != nil:
			return ctx.Err()
		case tried && unreachable != nil && unreachable.MayHaveActed():
			item.Outcome, item.Note = opsapi.Unanswered, err.Error()+"; its trace shows whether it was done"
		default:
			item.Outcome, item.Note, failed = opsapi.Refused, err.Error(), append(failed, item)
		}
	}
	return b.record(ctx, audit.Failed(r.Verb), failed)
}

// record writes one entry for each queue.
func (b *Batch) record(ctx context.Context, action string, items []*opsapi.Item) error {
	byQueue, about := map[string][]string{}, map[string][]string{}
	for _, item := range items {
		byQueue[item.Queue], about[item.Queue] = append(byQueue[item.Queue], item.ID), append(about[item.Queue], item.AggregateID, item.Destination)
	}
	for queue, ids := range byQueue {
		if err := b.By.About(about[queue]).Record(ctx, b.db.Queries, action, queue, ids); err != nil {
			return err
		}
	}
	return nil
}
