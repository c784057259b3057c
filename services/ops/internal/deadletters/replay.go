package deadletters

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/retry"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/services"
)

// ReplayAction sends letters back to the queue each died in, under their own ids.
func (l *Store) ReplayAction() operations.Action[opsapi.Selection] {
	return l.action(opsapi.ReplayLetters.Where(), "replay", opsapi.Replayed, func(ctx context.Context) (act, error) {
		s, err := l.directory.Survey(ctx)
		return func(ctx context.Context, t *task, letters []opsapi.Letter) error { return t.replay(ctx, s, letters) }, err
	})
}

func (t *task) replay(ctx context.Context, s *services.Survey, letters []opsapi.Letter) error {
	prospects, err := t.prospects(ctx, s, letters)
	if err != nil {
		return err
	}
	brokerIsUp := true
	if t.dryRun {
		_, brokerIsUp = s.Measure(ctx, queues.DeadLetterQueue)
	}
	var handled, toSend []opsapi.Letter
	for _, letter := range letters {
		overrules := letter.State == opsapi.Discarded && letter.ResolvedBy != t.by.Name
		switch p := prospects[letter.ID]; {
		case overrules && !t.force:
			t.note(opsapi.Refused, whatHappened(letter)+"; force it to replay it all the same", letter)
		case p.handled && letter.State == opsapi.Replayed && !t.wasSentBeforeTheCut(letter):
			t.note(opsapi.AlreadyHandled, whatHappened(letter), letter)
		case p.handled:
			handled = append(handled, letter)
		case p.tooOld && !t.force:
			t.note(opsapi.Refused, "too old for the inbox to recognize a duplicate; force it if it never took effect", letter)
		case !brokerIsUp:
			t.note(opsapi.Refused, "the broker cannot be reached, so nothing can be sent now", letter)
		case t.dryRun:
			t.note(opsapi.Replayed, caveat(letter, p), letter)
		default:
			toSend = append(toSend, letter)
		}
	}
	settled := resolution{by: t.by, action: "replay", state: opsapi.Replayed}
	outcome, note := opsapi.AlreadyHandled, "nothing to send"
	if t.resumed { // the attempt that was cut off had sent them
		outcome, note = opsapi.Replayed, ""
	}
	if err := t.resolve(ctx, settled, handled, outcome, note); err != nil {
		return err
	}
	for _, chunk := range byBytes(toSend) {
		queue := chunk[0].Queue
		t.directory.Pace(ctx, cmp.Or(s.Queue(queue), services.Stray(queue)))
		if err := t.sendBack(ctx, chunk, prospects); err != nil {
			return err
		}
	}
	return nil
}

// sendBack stops the operation if the broker is down, which spares the rest of the letters the wait for it.
func (t *task) sendBack(ctx context.Context, letters []opsapi.Letter, prospects map[int64]prospect) error {
	result, err := t.putBack(ctx, sending{by: t.by, action: "replay", prospects: prospects}, letters)
	if err != nil {
		return err
	}
	for _, letter := range result.sent {
		t.note(opsapi.Replayed, caveat(letter, prospects[letter.ID]), letter)
	}
	for _, unsent := range result.unsent {
		t.note(opsapi.Refused, unsent.err.Error(), unsent.letter)
		if errors.Is(unsent.err, retry.ErrBrokerDown) {
			err = web.Refuse(http.StatusServiceUnavailable, "The replay stopped, because the broker is unavailable: %v.", unsent.err)
		}
	}
	t.refuseChanged(result.changed)
	return err
}

func caveat(letter opsapi.Letter, p prospect) string {
	if letter.State != opsapi.Parked {
		return fmt.Sprintf("though %s", whatHappened(letter))
	}
	return p.caveat
}

// wasSentBeforeTheCut reports that healing has settled a letter which an attempt at this batch had sent, and not yet recorded.
func (t *task) wasSentBeforeTheCut(letter opsapi.Letter) bool {
	return t.resumed && letter.State == opsapi.Replayed && letter.ResolvedBy == audit.Automatic && t.items[letter.ID].State == opsapi.Parked
}
