package receipt

import (
	"context"
	"net/http"

	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/database"
)

// Choice is how an operator has picked the work for a bulk action.
type Choice int

// The three ways to pick it. A request uses exactly one.
const (
	ByIDs Choice = iota + 1
	ByFilter
	ByPreview
)

// Preview holds a bulk action to what its dry run showed. A Sighting is one item as it was then, so that the action can
// refuse an item that has changed since.
type Preview[Sighting any] struct {
	Kind  Kind[[]Sighting]
	DB    database.DB
	Actor string
	// ID names the preview that is being confirmed, if any.
	ID     string
	DryRun bool

	seen []Sighting
}

// Choice says how the request picks its work.
func (p *Preview[Sighting]) Choice(hasIDs, hasFilter bool) (Choice, error) {
	switch hasPreview := p.ID != ""; {
	case hasIDs && !hasFilter && !hasPreview:
		return ByIDs, nil
	case hasFilter && !hasIDs && !hasPreview:
		return ByFilter, nil
	case hasPreview && !hasIDs && !hasFilter:
		return ByPreview, nil
	}
	return 0, web.Refuse(http.StatusUnprocessableEntity, "Give ids, or else filters or all, or else a preview.")
}

// Load returns what the preview that is being confirmed showed.
func (p *Preview[Sighting]) Load(ctx context.Context) ([]Sighting, error) {
	return p.Kind.Load(ctx, p.DB, p.Actor, p.ID)
}

// See notes an item that a dry run shows.
func (p *Preview[Sighting]) See(item Sighting) {
	if p.DryRun {
		p.seen = append(p.seen, item)
	}
}

// Save returns the id under which a dry run can be confirmed, or "" if it showed nothing.
func (p *Preview[Sighting]) Save(ctx context.Context) (string, error) {
	if len(p.seen) == 0 {
		return "", nil
	}
	return p.Kind.Save(ctx, p.DB, p.Actor, p.seen)
}
