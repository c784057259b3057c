package deadletters

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/store"
)

// scrubArrivals keeps a late letter from bringing back what has been erased.
func scrubArrivals(ctx context.Context, queries *store.Queries, letters []queues.DeadLetter) error {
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
			if id == row.AggregateID && isOfErased(letters[i].Message, id, row.Owners) {
				letters[i].Message.Body = scrub.Fields(letters[i].Message.Body, row.Fields)
				letters[i].Message.EraseOrigin(id)
				letters[i].Error = scrub.Text(letters[i].Error)
			}
		}
	}
	return err
}

// isOfErased goes by the id alone for a message that does not say whose aggregate it is about.
func isOfErased(m queues.Message, aggregateID string, erasedOwners []string) bool {
	owner := broker.Message(m).Owner()
	return owner == "" || scrub.IsAmong(erasedOwners, aggregateID, owner)
}

// Erase scrubs the letters that are about the aggregates or that name the subject, and returns how many changed.
func (l *Store) Erase(ctx context.Context, request adminapi.Erase) (changed int64, err error) {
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
		mentions := scrub.MentionsOf(request.Subject)
		errorsMayNameThem := isTheirs(found[row.ID].Message, row.AggregateID, mentions, request) || mentions.In([]byte(row.EarlierParkings))
		if err == nil && errorsMayNameThem && !request.DryRun {
			err = l.db.EraseEarlierErrors(ctx, store.EraseEarlierErrorsParams{ID: row.ID, Erased: scrub.Erased})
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

// isTheirs is false for someone else's letter that only mentions the subject, as in a gift note.
func isTheirs(m queues.Message, aggregateID string, mentions scrub.Mentions, request adminapi.Erase) bool {
	body := m.Body
	if aggregateID == "" {
		return mentions.In(body)
	}
	fillsAPersonalField := timesAsValue(scrub.Fields(body, request.Fields), request.Subject) < timesAsValue(body, request.Subject)
	return fillsAPersonalField || slices.Contains(request.AggregateIDs, aggregateID) && isOfErased(m, aggregateID, request.Owners[aggregateID])
}

// scrubBody takes the fields out of a letter about the subject, and only the address out of someone else's.
func scrubBody(body []byte, theirs bool, mentions scrub.Mentions, fields []string) []byte {
	noTellingWhere := !json.Valid(bytes.TrimPrefix(body, []byte("\ufeff")))
	switch {
	case noTellingWhere && (theirs || mentions.In(body)):
		return []byte(scrub.Erased)
	case theirs:
		return scrub.Person{Mentions: mentions, Fields: fields}.Scrub(body)
	}
	return mentions.Erase(body)
}

func scrubLetter(row store.ListLettersAboutRow, was content, request adminapi.Erase) (_ store.RewriteLetterParams, differs bool, err error) {
	mentions := scrub.MentionsOf(request.Subject)
	inText := func(s string) string { return string(mentions.Erase([]byte(s))) }
	now := was
	theirs := isTheirs(was.Message, row.AggregateID, mentions, request)
	now.Message.Body = scrubBody(was.Message.Body, theirs, mentions, request.Fields)
	now.Message.CorrelationID = inText(was.Message.CorrelationID)
	now.Message.Headers = map[string]string{}
	for name, value := range was.Message.Headers {
		now.Message.Headers[name] = inText(value)
	}

	cause := inText(row.Error)
	if theirs {
		now.Message.EraseOrigin(cmp.Or(row.AggregateID, scrub.Erased))
		cause = scrub.Text(cause)
	}
	properties, err := encode(now)
	clean := store.RewriteLetterParams{
		ID: row.ID, Body: now.Message.Body, Properties: string(properties), Error: cause, ResolvedWhy: inText(row.ResolvedWhy),
		CorrelationID: text.Bounded(now.Message.CorrelationID, maxName),
		Fingerprint:   []byte(fingerprint(queues.DeadLetter{Queue: row.Queue, Message: now.Message})),
	}
	sameOrigin := now.Message.CorrelationID == was.Message.CorrelationID && maps.Equal(now.Message.Headers, was.Message.Headers)
	sameMessage := sameOrigin && bytes.Equal(now.Message.Body, was.Message.Body)
	return clean, !sameMessage || clean.Error != row.Error || clean.ResolvedWhy != row.ResolvedWhy, err
}
