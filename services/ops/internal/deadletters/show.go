package deadletters

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strings"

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

// Reveal writes in the audit log who has asked to see a letter whole, and returns the entry's id.
func (l *Store) Reveal(ctx context.Context, by audit.Actor, id string) (entry int64, err error) {
	if strings.TrimSpace(by.Reason) == "" {
		return 0, web.Refuse(http.StatusUnprocessableEntity, "Nothing was revealed. Give a reason for the audit log, with --reason.")
	}
	detail, _, err := l.detail(ctx, id)
	if err != nil {
		return 0, err
	}
	return by.RecordLetters(ctx, l.db.Queries, "reveal", detail.Letter)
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
	parkings, err := Parkings(ctx, l.db.Queries, letters)
	if err != nil {
		return detail, m, err
	}
	detail.Parkings = parkings[letter.ID]
	detail.History, err = l.history(ctx, letter)
	return detail, m, err
}

func (l *Store) history(ctx context.Context, letter opsapi.Letter) ([]opsapi.AuditEntry, error) {
	entries, err := audit.Log{Directory: l.directory}.About(ctx, []string{letter.Subject()})
	history := []opsapi.AuditEntry{}
	for _, entry := range entries {
		if entry.IsAbout(letter) {
			entry.MessageIds = []string{letter.Subject()}
			history = append(history, entry)
		}
	}
	return history, err
}

// Parkings has the arrivals of each letter, oldest first, by its id.
func Parkings(ctx context.Context, queries *store.Queries, letters []opsapi.Letter) (map[int64][]opsapi.Parking, error) {
	rows, err := queries.GetEarlierParkings(ctx, letterIDs(letters))
	all := map[int64][]opsapi.Parking{}
	for _, row := range rows {
		var earlier []opsapi.Parking
		err = cmp.Or(err, json.Unmarshal(row.EarlierParkings, &earlier))
		all[row.ID] = earlier
	}
	for _, l := range letters {
		all[l.ID] = append(all[l.ID], opsapi.Parking{At: l.ParkedAt, Reason: l.Reason, Error: l.Error, Attempts: l.Attempts})
	}
	return all, err
}
