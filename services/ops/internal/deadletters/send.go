package deadletters

import (
	"context"
	"errors"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/retry"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/store"
)

// sendBytes bounds the bodies that are in memory at once.
const sendBytes = 8 << 20

var errNowhere = errors.New("it was published straight to the dead-letter queue, so it has nowhere to go back to")

// sending says how letters go back.
type sending struct {
	by     audit.Actor
	action string
	// keepAttempts is for letters that were shed. An operator's replay starts afresh.
	keepAttempts bool
	// prospects says which queues an unroutable letter will reach.
	prospects map[int64]prospect
}

type putBackResult struct {
	sent, changed []opsapi.Letter
	unsent        []unsent
}

type unsent struct {
	letter opsapi.Letter
	err    error
}

// putBack sends one queue's letters while it has them locked, and resolves those that the broker confirmed. It sends
// first: a crash in between then costs a duplicate, where the other order would cost the message.
func (l *Store) putBack(ctx context.Context, how sending, letters []opsapi.Letter) (result putBackResult, err error) {
	result.changed, err = l.claim(ctx, letters, func(ctx context.Context, queries *store.Queries, mine []opsapi.Letter) error {
		answers, err := l.send(ctx, queries, mine, how.keepAttempts)
		if err != nil {
			return err
		}
		for i, letter := range mine {
			if answers[i] != nil {
				result.unsent = append(result.unsent, unsent{letter, answers[i]})
				continue
			}
			result.sent = append(result.sent, letter)
			// Resolving opens an event for a letter's own queue. An unroutable one has none, so name those it reaches.
			if letter.Queue == "" {
				if err := queries.OpenLetter(ctx, store.OpenLetterParams{ID: letter.ID, Queues: how.prospects[letter.ID].lacking}); err != nil {
					return err
				}
			}
		}
		return resolution{by: how.by, action: how.action, state: opsapi.Replayed, sent: true}.write(ctx, queries, result.sent)
	})
	return result, err
}

// send goes straight to the queue: through the exchange, every subscriber would get another copy.
func (l *Store) send(ctx context.Context, queries *store.Queries, letters []opsapi.Letter, keepAttempts bool) ([]error, error) {
	found, err := contents(ctx, queries, letterIDs(letters), true)
	if err != nil {
		return nil, err
	}
	if letters[0].Queue == "" {
		return l.publishAgain(ctx, letters, found), nil
	}
	going := make([]queues.DeadLetter, len(letters))
	for i, letter := range letters {
		going[i].Message = found[letter.ID].Message
		if keepAttempts {
			going[i].Attempts, going[i].Error = int(letter.Attempts), letter.Error
		}
	}
	return l.directory.Broker.Return(ctx, letters[0].Queue, going), nil
}

// publishAgain sends unroutable letters, which had no queue, to their exchange.
func (l *Store) publishAgain(ctx context.Context, letters []opsapi.Letter, found map[int64]content) []error {
	answers := make([]error, len(letters))
	for i, letter := range letters {
		switch c := found[letter.ID]; {
		case i > 0 && errors.Is(answers[i-1], retry.ErrBrokerDown):
			answers[i] = answers[i-1]
		case c.Exchange == "" || c.Exchange == "dlx":
			answers[i] = errNowhere
		default:
			answers[i] = l.directory.Broker.Send(ctx, c.Exchange, c.RoutingKey, []queues.Message{c.Message})[0]
		}
	}
	return answers
}

// SendCopy sends a letter that has already been replayed to a queue once more, because the broker lost it.
func (l *Store) SendCopy(ctx context.Context, queue string, id int64) error {
	letters, err := Letters(l.db.GetLetters(ctx, []int64{id}))
	if err != nil {
		return err
	}
	if len(letters) == 0 {
		return ErrPruned
	}
	letters[0].Queue = queue
	answers, err := l.send(ctx, l.db.Queries, letters, letters[0].Shed())
	return errors.Join(append(answers, err)...)
}

// ErrPruned means that the parking lot no longer holds a letter.
var ErrPruned = errors.New("the parking lot no longer holds it")

// byBytes splits letters into runs of about sendBytes.
func byBytes(letters []opsapi.Letter) (runs [][]opsapi.Letter) {
	for len(letters) > 0 {
		n := 0
		for size := 0; n < len(letters) && size < sendBytes; n++ {
			size += int(letters[n].Size)
		}
		runs, letters = append(runs, letters[:n]), letters[n:]
	}
	return runs
}
