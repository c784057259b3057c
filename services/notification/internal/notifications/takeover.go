package notifications

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"example.com/orderflow/internal/lineage"
	"example.com/orderflow/internal/tracing"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/services/notification/internal/store"
)

const (
	takeOverEvery   = 10 * time.Second
	takeOverBatch   = 100
	takeOverTimeout = 10 * time.Second
)

// TakeOver gives a job to each unsent email that release 6eae41d recorded. It keeps looking, because a replica
// of that release may still be recording them.
func TakeOver(bus *messaging.Bus, log *slog.Logger) loop.Job {
	step := func(ctx context.Context) (more bool, err error) {
		ctx, cancel := context.WithTimeout(ctx, takeOverTimeout)
		defer cancel()
		err = bus.InTx(ctx, func(tx messaging.Tx) error {
			rows, err := store.New(tx).TakeOver(ctx, takeOverBatch)
			if err != nil {
				return err
			}
			for _, row := range rows {
				if err := addJob(ctx, tx, row); err != nil {
					return fmt.Errorf("take over notification %s: %w", row.ID, err)
				}
			}
			more = len(rows) == takeOverBatch
			return nil
		})
		return more, err
	}
	return loop.Job{Name: "taking over emails", Log: log, Every: takeOverEvery, Step: step}
}

func addJob(ctx context.Context, tx messaging.Tx, row store.TakeOverRow) error {
	if hasJob := row.Content == nil; hasJob { // and that release has been asked to retry it
		_, err := jobs.Retry(ctx, tx, row.ID)
		return err
	}
	email := Email{MessageID: row.ID.String()}    // the one that its earlier attempts had
	_ = json.Unmarshal(row.Content, &email.Order) // what does not decode fails for want of an address
	options := []jobs.Option{jobs.ID(row.ID)}
	if row.Status == failed {
		options = append(options, jobs.ParkedBy(row.LastError))
	}
	ctx = tracing.Restore(ctx, row.Traceparent, "")
	ctx = lineage.With(ctx, lineage.Lineage{CorrelationID: row.CorrelationID, CausationID: row.MessageID})
	return jobs.Add(ctx, tx, email, options...)
}
