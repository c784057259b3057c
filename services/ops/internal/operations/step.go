package operations

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// batchSize is small enough for half an empty classic queue to take it.
const batchSize = 100

// step is the job of one batch of an operation. Its end commits with the batch's outcomes, and with the next step.
type step struct {
	Operation uuid.UUID `json:"operation"`
	Start     int32     `json:"start"`
}

func (step) JobKind() string { return "operation" }

func (d *Desk) kind() jobs.Kind[step] {
	return jobs.Kind[step]{Do: d.takeStep, Parked: giveUp, Options: jobs.Options{
		AtOnce: 1, Timeout: time.Hour, MaxAttempts: math.MaxInt32, LongestWait: 5 * time.Second,
	}}
}

func (d *Desk) addStep(ctx context.Context, tx messaging.Tx, op store.Operation, start int32) error {
	lane := cmp.Or(d.actions[op.Action].lane, op.ID.String())
	return jobs.Add(ctx, tx, step{Operation: op.ID, Start: start}, jobs.Destination(lane))
}

func (d *Desk) takeStep(ctx context.Context, a jobs.Attempt[step]) error {
	op, err := d.db.GetOperation(ctx, a.Job.Operation)
	if err != nil {
		return err
	}
	action, known := d.actions[op.Action]
	if !known {
		return fmt.Errorf("this release cannot %s", op.Action)
	}
	b, err := d.loadBatch(ctx, op, a.Job.Start, a.Number > 1)
	if err != nil {
		return err
	}

	all := b.Items
	b.Items = slices.DeleteFunc(slices.Clone(all), func(item *opsapi.Item) bool { return item.State == gone })
	failure := action.do(ctx, b, op.Request)
	b.Items = all
	if isPassing := ctx.Err() != nil || postgres.Down(failure) || postgres.Collided(failure); failure != nil && isPassing {
		return failure
	}
	return a.Finish(ctx, func(tx messaging.Tx) error {
		queries := store.New(tx.Deferred())
		if err := queries.SettleItems(ctx, b.outcomes(op.ID, a.Job.Start)); err != nil {
			return err
		}
		if failure != nil {
			problem := services.Explain(new(http.Request).WithContext(ctx), failure)
			b.Problem = &opsapi.Problem{Status: problem.Status, Detail: problem.Detail}
		}
		if failure != nil || len(b.Items) < batchSize {
			return finish(ctx, queries, op.ID, b.Report)
		}
		return d.addStep(ctx, tx, op, a.Job.Start+batchSize)
	})
}

func (d *Desk) loadBatch(ctx context.Context, op store.Operation, start int32, resumed bool) (*Batch, error) {
	b := &Batch{By: audit.Actor{Name: op.Actor, Reason: op.Reason, Operation: op.ID}, Force: op.Force, Resumed: resumed, db: d.db}
	rows, err := d.db.NextItems(ctx, store.NextItemsParams{Operation: op.ID, Start: start, MaxRows: batchSize})
	for _, row := range rows {
		item := decodeItem(row)
		if item.State == gone {
			item.Outcome, item.Note = opsapi.Refused, goneNote
		}
		b.Items = append(b.Items, &item)
	}
	if err == nil && resumed {
		b.audited, err = d.db.AuditOfOperation(ctx, op.ID)
	}
	return b, cmp.Or(err, json.Unmarshal(op.Report, &b.Report))
}

func (b *Batch) outcomes(id uuid.UUID, start int32) store.SettleItemsParams {
	settled := store.SettleItemsParams{Operation: id}
	for i, item := range b.Items {
		if item.Outcome != "" {
			settled.Positions = append(settled.Positions, start+int32(i))
			settled.Outcomes, settled.Notes = append(settled.Outcomes, item.Outcome), append(settled.Notes, text.Bounded(item.Note, maxNote))
		}
	}
	return settled
}

func finish(ctx context.Context, queries *store.Queries, id uuid.UUID, report opsapi.Report) error {
	if report.Problem != nil {
		if err := queries.RefuseRemainingItems(ctx, store.RefuseRemainingItemsParams{Operation: id, Note: "the operation stopped before this"}); err != nil {
			return err
		}
	}
	return queries.FinishOperation(ctx, store.FinishOperationParams{ID: id, Report: encode(report)})
}

func giveUp(ctx context.Context, tx messaging.Tx, a jobs.Attempt[step], cause error) error {
	problem := &opsapi.Problem{Status: http.StatusInternalServerError, Detail: "The operation was given up: " + text.Bounded(cause.Error(), maxNote)}
	return finish(ctx, store.New(tx), a.Job.Operation, opsapi.Report{Problem: problem})
}
