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
	"example.com/orderflow/services/ops/internal/services"
)

type replay struct {
	*task
	survey *services.Survey
	// brokerDown spares the rest of the letters the wait for a broker that has failed once.
	brokerDown error
}

// Replay sends letters back to the queue each died in, under their own ids.
func (l *Store) Replay(ctx context.Context, by audit.Actor, selection opsapi.Selection) (opsapi.Outcome, error) {
	s, err := l.directory.Survey(ctx)
	if err != nil {
		return opsapi.Outcome{}, err
	}
	r := &replay{task: l.newTask(by, "replay", selection), survey: s}
	r.act = r.batch
	outcome, err := r.run(ctx)
	nothingDone := outcome.Counts[opsapi.Replayed]+outcome.Counts[opsapi.AlreadyHandled] == 0
	if err == nil && r.brokerDown != nil && nothingDone {
		err = web.Refuse(http.StatusServiceUnavailable, "No letter was replayed, because the broker is unavailable: %v.", r.brokerDown)
	}
	return outcome, err
}

func (r *replay) batch(ctx context.Context, letters []opsapi.Letter) error {
	prospects, err := r.prospects(ctx, r.survey, letters)
	if err != nil {
		return err
	}
	var handled, toSend []opsapi.Letter
	for _, letter := range letters {
		overrules := letter.State == opsapi.Discarded && letter.ResolvedBy != r.by.Name
		switch p := prospects[letter.ID]; {
		case overrules && !r.selection.Force:
			r.note(opsapi.Refused, whatHappened(letter)+"; force it to replay it all the same", letter)
		case p.handled && letter.State == opsapi.Replayed:
			r.note(opsapi.AlreadyHandled, whatHappened(letter), letter)
		case p.handled:
			handled = append(handled, letter)
		case p.tooOld && !r.selection.Force:
			r.note(opsapi.Refused, "too old for the inbox to recognize a duplicate; force it if it never took effect", letter)
		case r.selection.DryRun:
			r.note(opsapi.Replayed, caveat(letter, p), letter)
		default:
			toSend = append(toSend, letter)
		}
	}
	settled := resolution{by: r.by, action: "replay", state: opsapi.Replayed}
	if err := r.resolve(ctx, settled, handled, opsapi.AlreadyHandled, "nothing to send"); err != nil {
		return err
	}
	for _, chunk := range byBytes(toSend) {
		if err := r.send(ctx, chunk, prospects); err != nil {
			return err
		}
	}
	return nil
}

func (r *replay) send(ctx context.Context, letters []opsapi.Letter, prospects map[int64]prospect) error {
	if r.brokerDown != nil {
		r.note(opsapi.Refused, r.brokerDown.Error(), letters...)
		return nil
	}
	queue := letters[0].Queue
	r.directory.Pace(ctx, cmp.Or(r.survey.Queue(queue), services.Stray(queue)))
	result, err := r.putBack(ctx, sending{by: r.by, action: "replay", prospects: prospects}, letters)
	if err != nil {
		return err
	}
	for _, letter := range result.sent {
		r.note(opsapi.Replayed, caveat(letter, prospects[letter.ID]), letter)
	}
	for _, unsent := range result.unsent {
		r.note(opsapi.Refused, unsent.err.Error(), unsent.letter)
		if errors.Is(unsent.err, retry.ErrBrokerDown) {
			r.brokerDown = unsent.err
		}
	}
	r.refuseChanged(result.changed)
	return nil
}

func caveat(letter opsapi.Letter, p prospect) string {
	if letter.State != opsapi.Parked {
		return fmt.Sprintf("though %s", whatHappened(letter))
	}
	return p.caveat
}
