// Package receipt keeps something for one operator for a day, under an id that any replica can look up: what a
// preview showed, or what an action came to.
package receipt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/store"
)

// Kind names a sort of receipt, such as "preview of a replay", whose content is a T.
type Kind[T any] string

// Save returns the new receipt's id.
func (k Kind[T]) Save(ctx context.Context, db database.DB, actor string, content T) (string, error) {
	encoded, err := json.Marshal(content)
	if err != nil {
		return "", err
	}
	id := uuid.New()
	if err := db.SaveReceipt(ctx, store.SaveReceiptParams{ID: id, Actor: actor, Kind: string(k), Content: encoded}); err != nil {
		return "", fmt.Errorf("save the %s: %w", k, err)
	}
	return id.String(), nil
}

// Load returns what that operator saved.
func (k Kind[T]) Load(ctx context.Context, db database.DB, actor, id string) (content T, err error) {
	parsed, _ := uuid.Parse(id)
	encoded, err := db.GetReceipt(ctx, store.GetReceiptParams{ID: parsed, Actor: actor, Kind: string(k)})
	if errors.Is(err, pgx.ErrNoRows) {
		return content, web.Refuse(http.StatusNotFound, "You have no %s with this id. They are kept for a day.", k)
	}
	if err == nil {
		err = json.Unmarshal(encoded, &content)
	}
	return content, err
}
