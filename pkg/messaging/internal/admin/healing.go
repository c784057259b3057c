package admin

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/web"
)

func (a api) moveBookmark(r *http.Request) (adminapi.Bookmark, error) {
	request, err := web.Decode[adminapi.MoveBookmark](r)
	if err != nil {
		return adminapi.Bookmark{}, err
	}
	for {
		number, err := a.queries.MoveBookmark(r.Context(), store.MoveBookmarkParams(request))
		if !errors.Is(err, pgx.ErrNoRows) {
			return adminapi.Bookmark{Number: number}, err
		}
		// Another caller may have accepted the restore just now. Its new bookmark must not pass for a second restore.
		found, err := a.queries.GetHealing(r.Context())
		if stillBehind := found.Bookmark < request.Expected; stillBehind || err != nil {
			return adminapi.Bookmark{Number: found.Bookmark, Behind: true, At: found.BookmarkedAt, Head: found.BookmarkHead}, err
		}
	}
}

func (a api) keep(w http.ResponseWriter, r *http.Request) error {
	request, err := web.Decode[adminapi.Keep](r)
	if err != nil {
		return err
	}
	return answerDone(w, a.queries.KeepFrom(r.Context(), &request.From))
}

func (a api) noteDiscards(w http.ResponseWriter, r *http.Request) error {
	request, err := web.Decode[adminapi.Discards](r)
	if err != nil {
		return err
	}
	if broker.CheckName("the queue", request.Queue) != nil || len(request.Messages) > adminapi.MaxBatch {
		return web.Refuse(http.StatusUnprocessableEntity, "Name a queue, and at most %d messages.", adminapi.MaxBatch)
	}
	// In the order that a consumer locks them.
	slices.SortFunc(request.Messages, func(a, b adminapi.Discard) int { return cmp.Compare(a.MessageID, b.MessageID) })
	params := store.NoteDiscardsParams{Queue: request.Queue}
	for _, m := range request.Messages {
		if !broker.ValidMessageID(m.MessageID) || slices.Contains(params.MessageIds, m.MessageID) {
			continue
		}
		params.MessageIds = append(params.MessageIds, m.MessageID)
		params.Types = append(params.Types, text.Bounded(m.Type, broker.MaxName))
		params.AggregateIds = append(params.AggregateIds, text.Bounded(m.AggregateID, broker.MaxName))
		params.Times = append(params.Times, m.At)
		params.Actors = append(params.Actors, text.Bounded(m.By, broker.MaxName))
	}
	return answerDone(w, a.queries.NoteDiscards(r.Context(), params))
}

// known says which of the messages the outbox holds.
func (a api) known(r *http.Request) (adminapi.MessageIDs, error) {
	answer := adminapi.MessageIDs{MessageIDs: []string{}}
	request, err := web.Decode[adminapi.MessageIDs](r)
	if err != nil {
		return answer, err
	}
	var ids []uuid.UUID
	for _, id := range request.MessageIDs {
		if parsed, err := uuid.Parse(id); err == nil {
			ids = append(ids, parsed)
		}
	}
	found, err := a.queries.KnownEvents(r.Context(), ids)
	answer.MessageIDs = append(answer.MessageIDs, uuid.UUIDs(found).Strings()...)
	return answer, err
}

func answerDone(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
