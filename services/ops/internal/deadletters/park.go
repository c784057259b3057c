package deadletters

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/retry"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/store"
)

// drain moves dlq into the database. It takes no delivery that it cannot keep, and hands none back: under a
// delivery-limit policy, the broker drops a letter that has been handed back too often.
func (l *Store) drain(ctx context.Context) (more bool, err error) {
	if err := l.db.Ping(ctx); err != nil {
		return false, err
	}
	return false, l.directory.Broker.Drain(ctx, func(ctx context.Context, letters []queues.DeadLetter) error {
		for waits := retry.Reconnecting(); ; {
			err := l.park(ctx, letters)
			if err == nil {
				return nil
			}
			if !postgres.Collided(err) {
				l.log.WarnContext(ctx, "holding dead letters until the database takes them", "count", len(letters), "error", err)
			}
			if !loop.Sleep(ctx, waits.NextBackOff()) {
				return err
			}
		}
	})
}

// park stores dead letters. Every value is made storable first, so no content can fail the batch.
func (l *Store) park(ctx context.Context, letters []queues.DeadLetter) error {
	defer l.arrived.Notify()
	return l.db.InTx(ctx, func(ctx context.Context, queries *store.Queries) error {
		if err := scrubArrivals(ctx, queries, letters); err != nil {
			return err
		}
		latest := map[string]queues.DeadLetter{}
		for _, letter := range letters {
			latest[fingerprint(letter)] = letter
		}
		var rows store.ParkParams
		for _, key := range slices.Sorted(maps.Keys(latest)) { // so that replicas lock them in the same order
			if err := addRow(&rows, key, latest[key]); err != nil {
				return err
			}
		}
		return queries.Park(ctx, rows)
	})
}

func aggregateOf(m queues.Message) string { return text.Bounded(m.AggregateID(), maxName) }

func fingerprint(letter queues.DeadLetter) string {
	hash, m := sha256.New(), letter.Message
	_, _ = fmt.Fprintf(hash, "%q %q %q ", letter.Queue, m.ID, m.Type)
	hash.Write(m.Body)
	return string(hash.Sum(nil))
}

func addRow(rows *store.ParkParams, fingerprint string, letter queues.DeadLetter) error {
	m := letter.Message
	properties, err := encode(content{Message: m, Exchange: letter.Exchange, RoutingKey: letter.RoutingKey})
	if err != nil {
		return err
	}
	written := time.Now()
	if at := m.Time(); at.Unix() > 0 && at.Before(written) {
		written = at
	}
	if m.Body == nil {
		m.Body = []byte{}
	}
	rows.Fingerprints = append(rows.Fingerprints, []byte(fingerprint))
	rows.Properties = append(rows.Properties, string(properties))
	rows.Bodies = append(rows.Bodies, m.Body)
	rows.MessageIds = append(rows.MessageIds, text.Bounded(m.ID, maxName))
	rows.Types = append(rows.Types, text.Bounded(m.Type, maxName))
	rows.AggregateIds = append(rows.AggregateIds, aggregateOf(m))
	rows.CorrelationIds = append(rows.CorrelationIds, text.Bounded(m.CorrelationID, maxName))
	rows.Queues = append(rows.Queues, letter.Queue)
	rows.Reasons = append(rows.Reasons, letter.Reason)
	rows.Errors = append(rows.Errors, letter.Error)
	rows.Attempts = append(rows.Attempts, int32(letter.Attempts))
	rows.WrittenAt = append(rows.WrittenAt, written)
	return nil
}
