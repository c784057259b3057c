package deadletters

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	returnEvery = 3 * time.Second
	// returnFor is how long one queue may go on before all are looked at again.
	returnFor = 3 * time.Second
)

// returnShed sends overflowed and expired messages back to the queue they fell from. They did nothing
// wrong, so they need no operator. Each queue goes at its own pace, and fails alone.
func (l *Store) returnShed(ctx context.Context) (more bool, err error) {
	asking, cancel := context.WithTimeout(ctx, database.QueryTimeout)
	defer cancel()
	if waiting, err := l.db.AnyShed(asking); !waiting {
		return false, err
	}
	_, err = l.db.TakeTurn(ctx, "return", func(ctx context.Context) error {
		s, err := l.directory.Survey(ctx)
		if err != nil {
			return err
		}
		unfinished, failures := make([]bool, len(s.Queues)), make([]error, len(s.Queues))
		var returning sync.WaitGroup
		for i, q := range s.Queues {
			returning.Go(func() { unfinished[i], failures[i] = l.returnTo(ctx, q) })
		}
		returning.Wait()
		more = slices.Contains(unfinished, true)
		return errors.Join(failures...)
	})
	if err == nil && !more {
		// While a queue overflows, each batch of dead letters is a wake-up. Do not survey for every one.
		loop.Sleep(ctx, time.Second)
	}
	return more, err
}

// returnTo takes the letters with the fewest spent attempts first, so that a storm of failures cannot starve the rest.
func (l *Store) returnTo(ctx context.Context, q *services.Queue) (more bool, err error) {
	how := sending{by: audit.Automatically("the queue has a consumer and room again"), action: "return", keepAttempts: true}
	for began := time.Now(); time.Since(began) < returnFor; {
		letters, err := l.nextShed(ctx, q)
		if len(letters) == 0 {
			return false, err
		}
		result, err := l.putBack(ctx, how, byBytes(letters)[0])
		if err != nil {
			return false, fmt.Errorf("return to %s: %w", q.Name, err)
		}
		l.returns.Add(float64(len(result.sent)))
		if len(result.unsent) > 0 {
			return false, fmt.Errorf("return to %s: %w", q.Name, result.unsent[0].err)
		}
	}
	return true, nil
}

func (l *Store) nextShed(ctx context.Context, q *services.Queue) ([]opsapi.Letter, error) {
	params := store.ListShedParams{Queue: q.Name, NotBefore: q.RemembersFrom(), MaxRows: int32(q.Batch())}
	letters, err := Letters(l.db.ListShed(ctx, params))
	if len(letters) == 0 {
		return nil, err
	}
	room, err := l.directory.AwaitRoom(ctx, q)
	return letters[:min(room, len(letters))], err
}
