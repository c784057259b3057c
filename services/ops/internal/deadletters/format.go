package deadletters

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/store"
)

// content is a letter as it came.
type content struct {
	Message queues.Message
	// Exchange and RoutingKey are where it was last sent.
	Exchange, RoutingKey string
}

// properties is the stored form of all but the body. docs/storage.md describes it. Add members; never rename one.
type properties struct {
	MessageID     exact `json:"message_id"`
	Type          exact `json:"type"`
	CorrelationID exact `json:"correlation_id"`
	ContentType   exact `json:"content_type"`
	// Timestamp is in seconds since 1970, as on the wire. Not every such number is a date that JSON can write.
	Timestamp  *int64           `json:"timestamp,omitempty"`
	Headers    map[string]exact `json:"headers"`
	Exchange   exact            `json:"exchange"`
	RoutingKey exact            `json:"routing_key"`
}

// exact is any bytes. It is written as a string if it is text, and otherwise as {"base64": "…"}.
type exact string

type notText struct {
	Base64 []byte `json:"base64"`
}

func (e exact) MarshalJSON() ([]byte, error) {
	if text.Storable(string(e)) {
		return json.Marshal(string(e))
	}
	return json.Marshal(notText{[]byte(e)})
}

func (e *exact) UnmarshalJSON(encoded []byte) error {
	if bytes.HasPrefix(encoded, []byte(`"`)) {
		return json.Unmarshal(encoded, (*string)(e))
	}
	var raw notText
	err := json.Unmarshal(encoded, &raw)
	*e = exact(raw.Base64)
	return err
}

func retype[To, From ~string](values map[string]From) map[string]To {
	converted := make(map[string]To, len(values))
	for name, value := range values {
		converted[name] = To(value)
	}
	return converted
}

func encode(c content) ([]byte, error) {
	m := c.Message
	p := properties{
		MessageID: exact(m.ID), Type: exact(m.Type), CorrelationID: exact(m.CorrelationID), ContentType: exact(m.ContentType),
		Headers: retype[exact](m.Headers), Exchange: exact(c.Exchange), RoutingKey: exact(c.RoutingKey),
	}
	if !m.Timestamp.IsZero() {
		p.Timestamp = new(m.Timestamp.Unix())
	}
	return json.Marshal(p)
}

func decode(row store.GetContentsRow) (content, error) {
	var p properties
	err := json.Unmarshal(row.Properties, &p)
	m := queues.Message{
		ID: string(p.MessageID), Type: string(p.Type), CorrelationID: string(p.CorrelationID), ContentType: string(p.ContentType),
		Headers: retype[string](p.Headers), Body: row.Body,
	}
	if p.Timestamp != nil {
		m.Timestamp = time.Unix(*p.Timestamp, 0)
	}
	return content{Message: m, Exchange: string(p.Exchange), RoutingKey: string(p.RoutingKey)}, err
}

// contents reads letters by their ids, all of which must be there.
func contents(ctx context.Context, queries *store.Queries, ids []int64, withBody bool) (map[int64]content, error) {
	rows, err := queries.GetContents(ctx, store.GetContentsParams{Ids: ids, WithBody: withBody})
	if err != nil {
		return nil, fmt.Errorf("read dead letters: %w", err)
	}
	found := make(map[int64]content, len(rows))
	for _, row := range rows {
		if found[row.ID], err = decode(row); err != nil {
			return nil, fmt.Errorf("decode dead letter %d: %w", row.ID, err)
		}
	}
	for _, id := range ids {
		if _, ok := found[id]; !ok {
			return nil, fmt.Errorf("dead letter %d has been pruned", id)
		}
	}
	return found, nil
}

// Number is the letter's number within its aggregate, or 0 if it has none.
func (l *Store) Number(ctx context.Context, id int64) (int64, error) {
	found, err := contents(ctx, l.db.Queries, []int64{id}, false)
	return found[id].Message.Number(), err
}
