package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

// State is an aggregate's current state, as the event that would say it.
type State struct {
	Row store.EnqueueParams
	// Number is the event's number within its aggregate, if it has one.
	Number *int64
}

func (a api) sendState(ctx context.Context, request adminapi.SendState) (adminapi.StateSent, error) {
	result := adminapi.StateSent{Sent: []string{}}
	switch {
	case a.Outbox.States == nil:
		return result, web.Refuse(http.StatusNotFound, "This service does not offer its aggregates' state.")
	case broker.CheckName("the queue", request.Queue) != nil || request.Limit < 1 || request.Limit > adminapi.MaxBatch:
		return result, web.Refuse(http.StatusUnprocessableEntity, "Name a queue, and a limit from 1 to %d.", adminapi.MaxBatch)
	}
	states, err := a.Outbox.States(ctx, request)
	if err != nil {
		return result, err
	}

	var batch []broker.Outgoing
	for _, state := range states {
		if request.AggregateID == "" {
			result.Next = state.Row.AggregateID
		}
		wanted := func(pattern string) bool { return adminapi.TopicMatches(pattern, state.Row.Type) }
		if !slices.ContainsFunc(request.Patterns, wanted) {
			continue
		}
		message, err := a.stateMessage(ctx, state)
		if err != nil {
			return result, err
		}
		batch = append(batch, broker.Outgoing{Message: message, RoutingKey: request.Queue})
		result.Sent = append(result.Sent, message.ID)
	}
	if request.DryRun {
		return result, nil
	}
	return result, a.send(ctx, batch)
}

// stateMessage gives the same state the same id every time, so that sending it again has no second effect. That is
// the id of the event which said the same, while the outbox has it.
func (a api) stateMessage(ctx context.Context, state State) (broker.Message, error) {
	row := state.Row
	id, err := a.queries.FindTwin(ctx, store.FindTwinParams{AggregateID: row.AggregateID, Type: row.Type, Body: row.Body})
	if errors.Is(err, pgx.ErrNoRows) {
		id, err = stateID(state), nil
	}
	return store.Envelope(a.Name, store.ClaimOutboxRow{
		MessageID: id, Exchange: row.Exchange, Type: row.Type, SchemaVersion: row.SchemaVersion, AggregateID: row.AggregateID,
		CorrelationID: row.CorrelationID, CausationID: row.CausationID, Traceparent: row.Traceparent, Tracestate: row.Tracestate,
		Headers: row.Headers, Body: row.Body, CreatedAt: time.Now(),
	}), err
}

// stateID goes by the state's number if it has one, which erasing its personal data leaves alone.
func stateID(state State) uuid.UUID {
	row, content := state.Row, state.Row.Body
	if state.Number != nil {
		content = fmt.Append(nil, *state.Number)
	}
	return uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "%q %q %q %s", row.Exchange, row.Type, row.AggregateID, content))
}

func (a api) headline(ctx context.Context, id adminapi.ID) (headline adminapi.Headline, err error) {
	headline.Text, err = a.Headline(ctx, id.ID)
	return headline, err
}
