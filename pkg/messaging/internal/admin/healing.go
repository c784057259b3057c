package admin

import (
	"cmp"
	"context"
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

func (a api) moveBookmark(ctx context.Context, request adminapi.MoveBookmark) (adminapi.Bookmark, error) {
	for {
		number, err := a.queries.MoveBookmark(ctx, store.MoveBookmarkParams(request))
		if !errors.Is(err, pgx.ErrNoRows) {
			return adminapi.Bookmark{Number: number}, err
		}
		// Another caller may have accepted the restore just now. Its new bookmark must not pass for a second restore.
		found, err := a.queries.GetHealing(ctx)
		if stillBehind := found.Bookmark < request.Expected; stillBehind || err != nil {
			return adminapi.Bookmark{Number: found.Bookmark, Behind: true, At: found.BookmarkedAt, Head: found.BookmarkHead}, err
		}
	}
}

func (a api) keep(ctx context.Context, request adminapi.Keep) (none, error) {
	return none{}, a.queries.KeepFrom(ctx, &request.From)
}

func (a api) noteDiscards(ctx context.Context, request adminapi.Discards) (none, error) {
	if broker.CheckName("the queue", request.Queue) != nil || len(request.Messages) > adminapi.MaxBatch {
		return none{}, web.Refuse(http.StatusUnprocessableEntity, "Name a queue, and at most %d messages.", adminapi.MaxBatch)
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
	return none{}, a.queries.NoteDiscards(ctx, params)
}

// known says which of the messages the outbox holds.
func (a api) known(ctx context.Context, request adminapi.MessageIDs) (adminapi.MessageIDs, error) {
	answer := adminapi.MessageIDs{MessageIDs: []string{}}
	var ids []uuid.UUID
	for _, id := range request.MessageIDs {
		if parsed, err := uuid.Parse(id); err == nil {
			ids = append(ids, parsed)
		}
	}
	found, err := a.queries.KnownEvents(ctx, ids)
	answer.MessageIDs = append(answer.MessageIDs, uuid.UUIDs(found).Strings()...)
	return answer, err
}
