package jobs

import (
	"cmp"
	"context"
	"net/http"
	"reflect"

	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/internal/wiring"
	"example.com/orderflow/pkg/jobs/internal/store"
	"example.com/orderflow/pkg/web"
)

// Erase scrubs the aggregates' jobs. Those that have not ended still run, with what is left of their arguments.
func (part) Erase(ctx context.Context, tx *wiring.Tx, person scrub.Person) (changed int64, err error) {
	queries := store.New(tx.Own())
	for _, aggregateID := range person.AggregateIDs() {
		rows, err := queries.LockJobsOf(ctx, aggregateID)
		if err != nil {
			return 0, err
		}
		for _, row := range rows {
			if !person.Has(aggregateID, row.AggregateOwner, row.Args, []byte(row.LastError)) {
				continue
			}
			rewritten, err := eraseJob(ctx, queries, person, aggregateID, row)
			if err != nil {
				return 0, err
			}
			if rewritten {
				changed++
			}
		}
	}
	return changed, nil
}

func eraseJob(ctx context.Context, queries *store.Queries, person scrub.Person, aggregateID string, row store.LockJobsOfRow) (bool, error) {
	stored := store.RewriteJobParams{
		ID: row.ID, Key: row.Key, Destination: row.Destination, Args: row.Args, Headers: row.Headers, LastError: row.LastError,
		Progress: row.Progress, CorrelationID: row.CorrelationID, CausationID: row.CausationID,
	}
	clean := stored
	clean.Args, clean.Progress = person.Scrub(row.Args), string(person.Scrub([]byte(row.Progress)))
	clean.Headers, clean.LastError = scrub.Headers(row.Headers), scrub.Text(row.LastError)
	clean.CorrelationID, clean.CausationID = scrub.Lineage(row.CorrelationID, row.CausationID, aggregateID)
	mentions := person.Mentions
	if row.Key != nil && mentions.InKey(*row.Key) {
		if row.NeedsItsKey { // under another key, its next attempt could have a second effect
			return false, web.Refuse(http.StatusConflict,
				"The key of job %s names this person, and the job is under way. Let it end or discard it, and erase again.", row.ID)
		}
		clean.Key = nil
	}
	if mentions.InKey(row.Destination) {
		clean.Destination = row.Kind
	}

	err := cmp.Or(
		queries.EraseAttemptErrors(ctx, store.EraseAttemptErrorsParams{JobID: row.ID, Erased: scrub.Erased}),
		queries.ErasePauseReasons(ctx, store.ErasePauseReasonsParams{Destination: row.Destination, Reason: row.LastError, Erased: scrub.Erased}),
	)
	if unchanged := reflect.DeepEqual(clean, stored) && row.Tracestate == ""; unchanged || err != nil {
		return false, err
	}
	if err := queries.RewriteJob(ctx, clean); err != nil || clean.Destination == row.Destination {
		return true, err
	}
	return true, queries.ForgetDestination(ctx, row.Destination)
}
