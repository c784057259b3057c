package deadletters

import (
	"context"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/services"
)

// prospect is what replaying a letter would come to.
type prospect struct {
	// lacking is the queues that it would reach, and that are not known to have processed it.
	lacking         []string
	handled, tooOld bool
	caveat          string
}

// prospects asks the inboxes about letters. The result is by letter id.
func (l *Store) prospects(ctx context.Context, s *services.Survey, letters []opsapi.Letter) (map[int64]prospect, error) {
	reached, err := l.destinations(ctx, s, letters)
	if err != nil {
		return nil, err
	}
	inboxes := map[*services.Queue]map[string]adminapi.InboxRow{} // nil for a consumer that does not answer
	for q, own := range byDestination(letters, reached) {
		if q.Consumer == nil {
			continue
		}
		if rows, err := q.Consumer.Inbox(ctx, q.Name, MessageIDs(own)); err == nil {
			inboxes[q] = rows
		}
	}

	all := map[int64]prospect{}
	for _, letter := range letters {
		var p prospect
		for _, q := range reached[letter.ID] {
			if inboxes[q][letter.MessageID].Status == adminapi.InboxProcessed {
				continue
			}
			p.lacking = append(p.lacking, q.Name)
			p.tooOld = p.tooOld || letter.WrittenAt.Before(q.Horizon())
			if inboxes[q] == nil {
				p.caveat = "its consumer cannot be asked whether it is already handled"
			}
		}
		if len(reached[letter.ID]) == 0 {
			p.tooOld, p.caveat = letter.WrittenAt.Before(services.Stray("").Horizon()), "no known queue is bound to it"
		} else {
			p.handled = p.lacking == nil
		}
		all[letter.ID] = p
	}
	return all, nil
}

// destinations has, by letter id, the queue that it died in or, if it was unroutable, those that are bound to it now.
func (l *Store) destinations(ctx context.Context, s *services.Survey, letters []opsapi.Letter) (map[int64][]*services.Queue, error) {
	reached := map[int64][]*services.Queue{}
	for _, letter := range letters {
		if q := s.Queue(letter.Queue); q != nil {
			reached[letter.ID] = []*services.Queue{q}
		} else if letter.Queue != "" {
			reached[letter.ID] = []*services.Queue{services.Stray(letter.Queue)}
		}
	}
	unroutable := slices.DeleteFunc(letterIDs(letters), func(id int64) bool { return reached[id] != nil })
	if len(unroutable) == 0 {
		return reached, nil
	}
	found, err := contents(ctx, l.db.Queries, unroutable, false)
	for id, sent := range found {
		reached[id] = s.QueuesWhere(func(q *services.Queue) bool { return q.Takes(sent.Exchange, sent.RoutingKey) })
	}
	return reached, err
}

func byDestination(letters []opsapi.Letter, reached map[int64][]*services.Queue) map[*services.Queue][]opsapi.Letter {
	groups := map[*services.Queue][]opsapi.Letter{}
	for _, letter := range letters {
		for _, q := range reached[letter.ID] {
			groups[q] = append(groups[q], letter)
		}
	}
	return groups
}
