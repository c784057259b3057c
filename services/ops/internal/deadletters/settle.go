package deadletters

import (
	"context"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// Settle goes through a batch of the letters after an id, and resolves those whose work another copy has done.
// It returns where to go on from, which is 0 at the end.
func (l *Store) Settle(ctx context.Context, s *services.Survey, after int64) (next int64, err error) {
	letters, err := Letters(l.db.ListCurable(ctx, store.ListCurableParams{After: after, MaxRows: adminapi.MaxBatch}))
	if err != nil || len(letters) == 0 {
		return 0, err
	}
	prospects, err := l.prospects(ctx, s, letters)
	if err != nil {
		return after, err
	}
	done := map[string][]opsapi.Letter{}
	for _, letter := range letters {
		if prospects[letter.ID].handled {
			done[letter.Queue] = append(done[letter.Queue], letter)
		}
	}
	settled := resolution{by: audit.Automatically("another copy has been handled"), action: "settle", state: opsapi.Replayed}
	for _, own := range done {
		if _, err := l.claim(ctx, own, settled.write); err != nil {
			return after, err
		}
	}
	if len(letters) < adminapi.MaxBatch {
		return 0, nil
	}
	return letters[len(letters)-1].ID, nil
}
