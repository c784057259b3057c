package ops

import (
	"context"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
)

// prospect is what replaying a letter would come to.
type prospect struct {
	// lacking is the queues that it would reach, and that are not known to have processed it.
	lacking         []string
	handled, tooOld bool
	caveat          string
}

// prospects asks the inboxes about one queue's letters. The result is by letter id.
func (o *Ops) prospects(ctx context.Context, s *survey, q *workQueue, letters []opsapi.Letter) (map[int64]prospect, error) {
	inboxes := map[*workQueue]map[string]adminapi.InboxRow{} // nil for a consumer that does not answer
	inbox := func(q *workQueue) map[string]adminapi.InboxRow {
		if _, asked := inboxes[q]; !asked && q.consumer != nil {
			rows, err := q.consumer.Inbox(ctx, q.Name, messageIDs(letters))
			if inboxes[q] = rows; err != nil {
				inboxes[q] = nil
			}
		}
		return inboxes[q]
	}

	all := map[int64]prospect{}
	for _, letter := range letters {
		reached, err := o.destinations(ctx, s, q, letter)
		if err != nil {
			return nil, err
		}
		var p prospect
		for _, q := range reached {
			if inbox(q)[letter.MessageID].Status == adminapi.InboxProcessed {
				continue
			}
			p.lacking, p.tooOld = append(p.lacking, q.Name), p.tooOld || letter.WrittenAt.Before(q.horizon())
			if inbox(q) == nil {
				p.caveat = "its consumer cannot be asked whether it is already handled"
			}
		}
		if p.handled = len(reached) > 0 && p.lacking == nil; len(reached) == 0 {
			p.tooOld, p.caveat = letter.WrittenAt.Before(q.horizon()), "no known queue is bound to it"
		}
		all[letter.ID] = p
	}
	return all, nil
}

// destinations is the queue that a letter died in or, if it was unroutable, those that are bound to it now.
func (o *Ops) destinations(ctx context.Context, s *survey, q *workQueue, letter opsapi.Letter) ([]*workQueue, error) {
	if letter.Queue != "" {
		return []*workQueue{q}, nil
	}
	contents, err := o.contents(ctx, letter.ID)
	sent := contents[letter.ID]
	return slices.DeleteFunc(slices.Clone(s.queues), func(q *workQueue) bool { return !q.takes(sent.Exchange, sent.RoutingKey) }), err
}
