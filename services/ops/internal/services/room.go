package services

import (
	"context"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/loop"
)

const (
	// roomPoll is how often a full queue is measured again, and roomPatience for how long.
	roomPoll     = 5 * time.Millisecond
	roomPatience = 2 * time.Second
)

// Batch is the most messages to send to the queue at once.
func (q *Queue) Batch() int {
	if q.MaxLength == 0 {
		return adminapi.MaxBatch
	}
	return min(max(int(q.MaxLength)/2, 1), adminapi.MaxBatch)
}

// AwaitRoom returns how many messages the queue can take now, leaving a quarter of it for live traffic. It waits a
// little for room for a whole batch. A queue with no consumer has none.
func (f *Directory) AwaitRoom(ctx context.Context, q *Queue) (int, error) {
	for began := time.Now(); ; {
		measured, err := f.Broker.Inspect(ctx, q.Name)
		if err != nil || measured.Consumers == 0 {
			return 0, err
		}
		room := max(int(q.MaxLength)*3/4, 1) - measured.Ready
		if q.MaxLength == 0 || room >= q.Batch() {
			return q.Batch(), nil
		}
		if time.Since(began) > roomPatience || !loop.Sleep(ctx, roomPoll) {
			return max(room, 0), nil
		}
	}
}

// Pace holds a batch back while a capped queue is full. If the queue stays full the batch goes all the same:
// what overflows is parked, and returned later.
func (f *Directory) Pace(ctx context.Context, q *Queue) {
	if q.MaxLength > 0 {
		_, _ = f.AwaitRoom(ctx, q)
	}
}
