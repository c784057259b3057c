package deadletters

import (
	"context"
	"maps"
	"net/http"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/store"
)

// Show returns a letter with its personal data masked.
func (l *Store) Show(ctx context.Context, id string) (opsapi.LetterDetail, error) {
	detail, m, err := l.detail(ctx, id)
	if err != nil {
		return opsapi.LetterDetail{}, err
	}
	s, err := l.directory.Survey(ctx)
	if err != nil {
		return opsapi.LetterDetail{}, err
	}
	detail.Body = mask(m.Body, s.PublicFields[m.Type])
	for name := range m.OwnHeaders() {
		detail.Headers[name] = masked
	}
	return detail, nil
}

// Reveal returns a letter whole, once the audit log says who asked.
func (l *Store) Reveal(ctx context.Context, by audit.Actor, id string) (opsapi.LetterDetail, error) {
	detail, err := l.Revealed(ctx, id)
	if err == nil {
		err = by.Record(ctx, l.db.Queries, "reveal", detail.Queue, []string{detail.MessageID})
	}
	if err != nil {
		return opsapi.LetterDetail{}, err
	}
	return detail, nil
}

// Revealed returns a letter whole, for an operator whose Reveal is already in the audit log.
func (l *Store) Revealed(ctx context.Context, id string) (opsapi.LetterDetail, error) {
	detail, m, err := l.detail(ctx, id)
	detail.Revealed, detail.Raw, detail.Body = true, m.Body, indent(m.Body)
	return detail, err
}

func (l *Store) detail(ctx context.Context, id string) (detail opsapi.LetterDetail, m queues.Message, err error) {
	letters, err := l.named(ctx, id)
	if err != nil {
		return detail, m, err
	}
	if len(letters) > 1 {
		return detail, m, web.Refuse(http.StatusConflict, "That message has %d dead letters, such as %d and %d. Name one.",
			len(letters), letters[0].ID, letters[1].ID)
	}
	letter := letters[0]
	found, err := contents(ctx, l.db.Queries, []int64{letter.ID}, true)
	if err != nil {
		return detail, m, err
	}
	m = found[letter.ID].Message
	detail = opsapi.LetterDetail{Letter: letter, Headers: map[string]string{}}
	maps.Copy(detail.Headers, m.Headers)
	detail.History, err = l.history(ctx, letter)
	return detail, m, err
}

func (l *Store) history(ctx context.Context, letter opsapi.Letter) ([]opsapi.AuditEntry, error) {
	rows, err := l.db.AuditOf(ctx, store.AuditOfParams{MessageIds: []string{letter.MessageID}, MaxRows: adminapi.MaxBatch})
	history := []opsapi.AuditEntry{}
	for _, row := range rows {
		if row.Queue == letter.Queue {
			row.MessageIds = []string{letter.MessageID}
			history = append(history, opsapi.AuditEntry(row))
		}
	}
	return history, err
}
