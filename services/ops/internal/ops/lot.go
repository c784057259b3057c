package ops

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging/operator"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	maxName   = 512
	maxGroups = 100
)

// Reasons lists why a message can be dead-lettered.
func Reasons() []string {
	return []string{"failed", "unreadable", "overflowed", "expired", "unroutable"}
}

// envelope is the stored form of everything but a letter's body. Gob matches fields by name, so renaming
// one here or in operator.Message needs a migration.
type envelope struct {
	Message              operator.Message
	Exchange, RoutingKey string
}

// park stores dead letters. Every value is made storable first, so no content can fail the batch.
func (o *Ops) park(ctx context.Context, letters []operator.DeadLetter) error {
	rows := make([]store.ParkParams, len(letters))
	for i, letter := range letters {
		m := letter.Message
		written := time.Now()
		if m.Timestamp.Unix() > 0 && m.Timestamp.Before(written) {
			written = m.Timestamp
		}
		hash := sha256.New()
		_, _ = fmt.Fprintf(hash, "%q %q %q %s", letter.Queue, m.ID, m.Type, m.Body)
		rows[i] = store.ParkParams{
			Fingerprint: hash.Sum(nil), Body: append([]byte{}, m.Body...),
			MessageID: text.Bounded(m.ID, maxName), Type: text.Bounded(m.Type, maxName),
			AggregateID: text.Bounded(m.AggregateID(), maxName), CorrelationID: text.Bounded(m.CorrelationID, maxName),
			Queue: letter.Queue, Reason: letter.Reason, Error: letter.Error, Attempts: int32(letter.Attempts), WrittenAt: written,
		}
		m.Body, m.Timestamp = nil, m.Timestamp.UTC()
		var encoded bytes.Buffer
		if err := gob.NewEncoder(&encoded).Encode(envelope{m, letter.Exchange, letter.RoutingKey}); err != nil {
			return err
		}
		rows[i].Envelope = encoded.Bytes()
	}
	defer o.shed.Notify()
	return o.inTx(ctx, func(ctx context.Context, queries *store.Queries) error {
		for _, row := range rows {
			if err := queries.Park(ctx, row); err != nil {
				return fmt.Errorf("park message %q: %w", row.MessageID, err)
			}
		}
		return nil
	})
}

// contents returns letters' messages as they came, by letter id.
func (o *Ops) contents(ctx context.Context, ids ...int64) (map[int64]envelope, error) {
	rows, err := o.queries.GetContents(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read dead letters: %w", err)
	}
	found := map[int64]envelope{}
	for _, row := range rows {
		var e envelope
		if err := gob.NewDecoder(bytes.NewReader(row.Envelope)).Decode(&e); err != nil {
			return nil, fmt.Errorf("decode dead letter %d: %w", row.ID, err)
		}
		e.Message.Body = row.Body
		found[row.ID] = e
	}
	return found, nil
}

func asLetters[Row store.ListLettersRow | store.FindLettersRow | store.ListShedRow](rows []Row, err error) ([]opsapi.Letter, error) {
	letters := make([]opsapi.Letter, len(rows))
	for i, row := range rows {
		letters[i] = opsapi.Letter(row)
	}
	return letters, err
}

// Letters lists the parking lot, newest first. The state "all" includes resolved letters.
func (o *Ops) Letters(ctx context.Context, filter opsapi.Filter, state string, before int64, limit int32) ([]opsapi.Letter, error) {
	switch {
	case filter.Cause != "" && !slices.Contains(Reasons(), filter.Cause):
		return nil, web.Refuse(http.StatusBadRequest, "cause must be one of %s.", strings.Join(Reasons(), ", "))
	case !slices.Contains([]string{opsapi.Parked, opsapi.Replayed, opsapi.Discarded, "all"}, state):
		return nil, web.Refuse(http.StatusBadRequest, "state must be parked, replayed, discarded or all.")
	case !text.Storable(filter.Queue + filter.Type + filter.Error):
		return nil, web.Refuse(http.StatusBadRequest, "A filter holds NUL or bytes that are not UTF-8.")
	}
	return asLetters(o.queries.ListLetters(ctx, store.ListLettersParams{
		Before: before, State: strings.TrimSuffix(state, "all"), Queue: filter.Queue, Reason: filter.Cause, Type: filter.Type, Error: filter.Error, MaxRows: limit,
	}))
}

// Groups counts the parked letters by cause.
func (o *Ops) Groups(ctx context.Context) ([]store.GroupLettersRow, error) {
	return o.queries.GroupLetters(ctx, maxGroups)
}

// named returns the letter with that number, or else the letters of the message with that id.
func (o *Ops) named(ctx context.Context, id string) ([]opsapi.Letter, error) {
	number, _ := strconv.ParseInt(id, 10, 64)
	letters, err := asLetters(o.queries.FindLetters(ctx, store.FindLettersParams{
		ID: number, MessageIds: []string{text.Bounded(id, maxName)}, MaxRows: adminapi.MaxBatch,
	}))
	if i := slices.IndexFunc(letters, func(l opsapi.Letter) bool { return l.ID == number }); i >= 0 {
		return letters[i : i+1], nil
	}
	if err == nil && (len(letters) == 0 || id == "") {
		err = web.Refuse(http.StatusNotFound, "No dead letter has the id or message id %q.", id)
	}
	return letters, err
}

// Show returns a letter with its personal data masked.
func (o *Ops) Show(ctx context.Context, id string) (opsapi.LetterDetail, error) {
	detail, body, err := o.detail(ctx, id)
	detail.Body = mask(body)
	for name := range (operator.Message{Headers: detail.Headers}).OwnHeaders() {
		detail.Headers[name] = masked
	}
	return detail, err
}

// Reveal returns a letter whole, once the audit log says who asked.
func (o *Ops) Reveal(ctx context.Context, by Actor, id string) (opsapi.LetterDetail, error) {
	detail, body, err := o.detail(ctx, id)
	if err == nil {
		err = by.record(ctx, o.queries, "reveal", detail.Queue, []string{detail.MessageID})
	}
	if err != nil {
		return opsapi.LetterDetail{}, err
	}
	detail.Revealed, detail.Raw, detail.Body = true, body, indent(body)
	return detail, nil
}

func (o *Ops) detail(ctx context.Context, id string) (detail opsapi.LetterDetail, body []byte, err error) {
	letters, err := o.named(ctx, id)
	if err != nil {
		return detail, nil, err
	}
	if len(letters) > 1 {
		return detail, nil, web.Refuse(http.StatusConflict, "That message has %d dead letters, such as %d and %d. Name one.", len(letters), letters[0].ID, letters[1].ID)
	}
	contents, err := o.contents(ctx, letters[0].ID)
	m := contents[letters[0].ID].Message
	detail = opsapi.LetterDetail{Letter: letters[0], Headers: map[string]string{}}
	maps.Copy(detail.Headers, m.Headers)
	return detail, m.Body, err
}
