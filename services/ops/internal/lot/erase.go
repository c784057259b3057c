package lot

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/pkg/messaging/operator"
	"example.com/orderflow/services/ops/internal/store"
)

// scrubArrivals keeps a late letter from bringing back what has been erased.
func scrubArrivals(ctx context.Context, queries *store.Queries, letters []operator.DeadLetter) error {
	if _, err := queries.ShareErasureLock(ctx); err != nil {
		return err
	}
	var aggregateIDs []string
	for _, letter := range letters {
		aggregateIDs = append(aggregateIDs, aggregateOf(letter.Message))
	}
	erased, err := queries.FindErased(ctx, aggregateIDs)
	for _, row := range erased {
		for i, id := range aggregateIDs {
			if id == row.AggregateID {
				letters[i].Message.Body = scrub.Fields(letters[i].Message.Body, row.Fields)
			}
		}
	}
	return err
}

// Erase scrubs the letters that are about the aggregates or that name the subject, and returns how many changed.
func (l *Lot) Erase(ctx context.Context, request adminapi.Erase) (changed int64, err error) {
	rows, err := l.db.ListLettersAbout(ctx, store.ListLettersAboutParams{AggregateIds: request.AggregateIDs, Subject: []byte(request.Subject)})
	if err != nil {
		return 0, fmt.Errorf("find a subject's letters: %w", err)
	}
	for _, row := range rows {
		found, err := contents(ctx, l.db.Queries, []int64{row.ID}, true)
		if err != nil {
			return changed, err
		}
		clean, differs, err := scrubLetter(row, found[row.ID], request)
		if err == nil && differs && !request.DryRun {
			err = l.db.RewriteLetter(ctx, clean)
		}
		if err != nil {
			return changed, fmt.Errorf("erase dead letter %d: %w", row.ID, err)
		}
		if differs {
			changed++
		}
	}
	if request.DryRun {
		return changed, nil
	}
	return changed, l.db.FoldCounts(ctx, 0) // which drops the patterns of the errors as they were
}

// timesAsValue counts the JSON strings that are the address and nothing more.
func timesAsValue(document []byte, address string) int {
	return bytes.Count(bytes.ToLower(document), bytes.ToLower([]byte(`"`+address+`"`)))
}

// scrubBody takes the fields out of a letter about the subject, and only the address out of someone else's that
// mentions them, as in a gift note.
func scrubBody(body []byte, aggregateID string, mentions scrub.Mentions, request adminapi.Erase) []byte {
	mentioned, withoutFields := mentions.In(body), scrub.Fields(body, request.Fields)
	theirs := mentioned
	if aggregateID != "" {
		fillsAPersonalField := timesAsValue(withoutFields, request.Subject) < timesAsValue(body, request.Subject)
		theirs = fillsAPersonalField || slices.Contains(request.AggregateIDs, aggregateID)
	}
	noTellingWhere := !json.Valid(bytes.TrimPrefix(body, []byte("\ufeff")))
	switch {
	case noTellingWhere && (theirs || mentioned):
		return []byte(scrub.Erased)
	case theirs:
		return mentions.Erase(withoutFields)
	}
	return mentions.Erase(body)
}

func scrubLetter(row store.ListLettersAboutRow, was content, request adminapi.Erase) (_ store.RewriteLetterParams, differs bool, err error) {
	mentions := scrub.MentionsOf(request.Subject)
	inText := func(s string) string { return string(mentions.Erase([]byte(s))) }
	now := was
	now.Message.Body = scrubBody(was.Message.Body, row.AggregateID, mentions, request)
	now.Message.Headers = map[string]string{}
	for name, value := range was.Message.Headers {
		now.Message.Headers[name] = inText(value)
	}

	properties, err := encode(now)
	clean := store.RewriteLetterParams{
		ID: row.ID, Body: now.Message.Body, Properties: string(properties), Error: inText(row.Error), ResolvedWhy: inText(row.ResolvedWhy),
		Fingerprint: []byte(fingerprint(operator.DeadLetter{Queue: row.Queue, Message: now.Message})),
	}
	sameMessage := bytes.Equal(now.Message.Body, was.Message.Body) && maps.Equal(now.Message.Headers, was.Message.Headers)
	return clean, !sameMessage || clean.Error != row.Error || clean.ResolvedWhy != row.ResolvedWhy, err
}
