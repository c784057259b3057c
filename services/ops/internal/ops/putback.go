package ops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging/operator"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	returnEvery = 3 * time.Second
	// roomPoll is how often a full queue is measured again, and roomPatience for how long.
	roomPoll     = 10 * time.Millisecond
	roomPatience = 2 * time.Second
	// sendBytes bounds the bodies that are in memory at once.
	sendBytes = 8 << 20
)

var errNowhere = errors.New("it was published straight to the dead-letter queue, so it has nowhere to go back to")

// returnShed sends overflowed and expired messages back to the queue they fell from. They did nothing
// wrong, so they need no operator.
func (o *Ops) returnShed(ctx context.Context) (more bool, err error) {
	asking, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if waiting, err := o.queries.AnyShed(asking); !waiting {
		return false, err
	}
	_, err = o.takeTurn(ctx, "return", func(ctx context.Context) error {
		s, err := o.survey(ctx)
		if err != nil {
			return err
		}
		for began := time.Now(); time.Since(began) < turnTimeout/2; {
			more = false
			for _, q := range s.queues {
				returned, err := o.returnTo(ctx, q)
				if err != nil {
					return err
				}
				more = more || returned
			}
			if !more {
				break
			}
		}
		return nil
	})
	if err == nil && !more {
		// While a queue overflows, each batch of dead letters is a wake-up. Do not survey for every one.
		loop.Sleep(ctx, time.Second)
	}
	return more, err
}

func (o *Ops) returnTo(ctx context.Context, q *workQueue) (returned bool, err error) {
	shed := func(limit int32) ([]opsapi.Letter, error) {
		return asLetters(o.queries.ListShed(ctx, store.ListShedParams{Queue: q.Name, NotBefore: q.horizon(), MaxRows: limit}))
	}
	if waiting, err := shed(1); len(waiting) == 0 {
		return false, err
	}
	if room, err := o.awaitRoom(ctx, q); !room {
		return false, err
	}
	// Chosen after the wait, during which an operator may have discarded some.
	letters, err := shed(q.batch())
	if err != nil {
		return false, err
	}
	failures, err := o.putBack(ctx, Actor{Automatic, "the queue has a consumer and room again"}, "return", q, letters)
	o.metrics.returns.Add(float64(len(letters) - len(failures)))
	for _, failure := range failures {
		return false, errors.Join(err, failure)
	}
	return true, err
}

// batch is how many messages to send to the queue at once. It is half the cap, and awaitRoom waits for
// the queue to fall to a quarter, which leaves a quarter for live traffic.
func (q *workQueue) batch() int32 {
	if q.MaxLength == 0 {
		return adminapi.MaxBatch
	}
	return min(max(q.MaxLength/2, 1), adminapi.MaxBatch)
}

// awaitRoom reports whether the queue has a consumer, and room for a batch within roomPatience.
func (o *Ops) awaitRoom(ctx context.Context, q *workQueue) (bool, error) {
	for began := time.Now(); ; {
		measured, err := o.broker.Inspect(ctx, q.Name)
		if err != nil || measured.Consumers == 0 {
			return false, err
		}
		if q.MaxLength == 0 || measured.Ready <= int(q.MaxLength/4) {
			return true, nil
		}
		if time.Since(began) > roomPatience || !loop.Sleep(ctx, roomPoll) {
			return false, nil
		}
	}
}

// pace holds an operator's bulk send back while a capped queue is full. If the queue stays full the send
// goes ahead: what overflows is parked, and returned later.
func (o *Ops) pace(ctx context.Context, q *workQueue) {
	if q.MaxLength > 0 {
		_, _ = o.awaitRoom(ctx, q)
	}
}

// putBack sends one queue's letters, and resolves those that the broker confirmed. It sends first: a crash
// in between then costs a duplicate, where the other order would cost the message.
func (o *Ops) putBack(ctx context.Context, by Actor, action string, q *workQueue, letters []opsapi.Letter) (failures map[int64]error, err error) {
	failures = map[int64]error{}
	for len(letters) > 0 {
		var ids []int64
		for size := 0; len(ids) < len(letters) && size < sendBytes; {
			size += int(letters[len(ids)].Size)
			ids = append(ids, letters[len(ids)].ID)
		}
		o.pace(ctx, q)
		results, err := o.sendLetters(ctx, q.Name, ids)
		if err != nil {
			return failures, err
		}
		var sent []opsapi.Letter
		for i, result := range results {
			if result != nil {
				failures[ids[i]] = result
			} else {
				sent = append(sent, letters[i])
			}
		}
		if err := o.resolve(ctx, by, action, opsapi.Replayed, true, sent); err != nil {
			return failures, err
		}
		letters = letters[len(ids):]
	}
	return failures, nil
}

// sendLetters goes straight to the queue: through the exchange, every subscriber would get another copy.
// Unroutable letters had no queue, so they go to their exchange again.
func (o *Ops) sendLetters(ctx context.Context, queue string, ids []int64) ([]error, error) {
	contents, err := o.contents(ctx, ids...)
	if err != nil {
		return nil, err
	}
	messages := make([]operator.Message, len(ids))
	for i, id := range ids {
		if _, ok := contents[id]; !ok {
			return nil, fmt.Errorf("dead letter %d has been pruned", id)
		}
		messages[i] = contents[id].Message
	}
	if queue != "" {
		return o.broker.Send(ctx, "", queue, messages), nil
	}
	results := make([]error, len(ids))
	for i, id := range ids {
		if e := contents[id]; e.Exchange == "" || e.Exchange == "dlx" {
			results[i] = errNowhere
		} else {
			results[i] = o.broker.Send(ctx, e.Exchange, e.RoutingKey, messages[i:i+1])[0]
		}
	}
	return results, nil
}
