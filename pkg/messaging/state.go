package messaging

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/topic"
	"example.com/orderflow/pkg/messaging/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

func (a outboxAdmin) sendState(r *http.Request) (adminapi.StateSent, error) {
	ctx, result := r.Context(), adminapi.StateSent{Sent: []string{}}
	request, err := web.Decode[adminapi.SendState](r)
	switch {
	case err != nil:
		return result, err
	case a.listState == nil:
		return result, web.Refuse(http.StatusNotFound, "This service does not offer its aggregates' state.")
	case checkName("the queue", request.Queue) != nil || request.Limit < 1 || request.Limit > adminapi.MaxBatch:
		return result, web.Refuse(http.StatusUnprocessableEntity, "Name a queue, and a limit from 1 to %d.", adminapi.MaxBatch)
	}
	states, err := a.listState(ctx, StateQuery{After: request.After, Only: request.AggregateID, Limit: request.Limit})
	if err != nil {
		return result, err
	}

	var batch []broker.Outgoing
	for _, state := range states {
		if request.AggregateID == "" {
			result.Next = state.AggregateID()
		}
		wanted := func(pattern string) bool { return topic.Matches(pattern, state.EventType()) }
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
func (a outboxAdmin) stateMessage(ctx context.Context, state Event) (broker.Message, error) {
	row, err := newOutboxRow(ctx, a.db, state)
	if err != nil {
		return broker.Message{}, err
	}
	var escaped bytes.Buffer // as release 6eae41d wrote it
	json.HTMLEscape(&escaped, row.Body)
	id, err := a.queries.FindTwin(ctx, store.FindTwinParams{
		AggregateID: row.AggregateID, Type: row.Type, Body: row.Body, EscapedBody: escaped.Bytes(),
	})
	if errors.Is(err, pgx.ErrNoRows) {
		id, err = stateID(state, row), nil
	}
	return envelope(a.config.Name, store.ClaimOutboxRow{
		MessageID: id, Exchange: row.Exchange, Type: row.Type, SchemaVersion: row.SchemaVersion, AggregateID: row.AggregateID,
		CorrelationID: row.CorrelationID, CausationID: row.CausationID, Traceparent: row.Traceparent, Tracestate: row.Tracestate,
		Headers: row.Headers, Body: row.Body, CreatedAt: time.Now(),
	}), err
}

// stateID goes by the state's number if it has one, which erasing its personal data leaves alone.
func stateID(state Event, row store.EnqueueParams) uuid.UUID {
	content := row.Body
	if numbered, ok := state.(sequenced); ok {
		number, _ := numbered.Sequence()
		content = fmt.Append(nil, number)
	}
	return uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "%q %q %q %s", row.Exchange, row.Type, row.AggregateID, content))
}
