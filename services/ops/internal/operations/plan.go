package operations

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/google/uuid"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/store"
)

const maxNote = 2000

// Plan is a preview that is being made.
type Plan struct {
	opsapi.Report
	By audit.Actor

	db    database.DB
	id    uuid.UUID
	total int32
}

// Add stores items in the order in which they will be acted on.
func (p *Plan) Add(ctx context.Context, items ...opsapi.Item) error {
	rows := store.AddItemsParams{Operation: p.id}
	for _, item := range items {
		rows.Outcomes, rows.Notes = append(rows.Outcomes, item.Outcome), append(rows.Notes, text.Bounded(item.Note, maxNote))
		item.Outcome, item.Note = "", ""
		encoded, err := json.Marshal(item)
		if err != nil {
			return err
		}
		rows.Items, rows.Positions = append(rows.Items, string(encoded)), append(rows.Positions, p.total)
		p.total++
	}
	return p.db.AddItems(ctx, rows)
}

// gone is the State of an item that was chosen, and not found.
const gone = "gone"

const goneNote = "it is not there, or no longer; the rest go ahead without it"

// Gone returns items for ids that were chosen, and not found. No action is given them.
func Gone(ids []string) (items []opsapi.Item) {
	for _, id := range ids {
		items = append(items, opsapi.Item{ID: text.Bounded(id, maxNote), State: gone, Outcome: opsapi.Refused, Note: goneNote})
	}
	return items
}

// Start does what a request's Intent says. It makes a preview, confirms an earlier one, or does both at once. It does not wait
// for the operation.
func Start[R opsapi.Request](ctx context.Context, d *Desk, actor string, a Action[R], request R) (opsapi.Operation, error) {
	how := request.How()
	if how.Preview != "" {
		preview, err := d.Get(ctx, how.Preview)
		switch {
		case err != nil:
			return preview, err
		case preview.Action != a.Name:
			return preview, web.Refuse(http.StatusNotFound, "That is a preview to %s, and not to %s.", preview.Action, a.Name)
		case namesMoreThanAPreview(request):
			return preview, web.Refuse(http.StatusUnprocessableEntity, "A preview already says what to act on, so give no ids or filters with it.")
		case how.DryRun:
			return preview, nil
		}
		return d.Confirm(ctx, actor, how)
	}

	if err := a.erased().checkReason(how.Reason); err != nil && !how.DryRun {
		return opsapi.Operation{}, err
	}
	preview, err := plan(ctx, d, actor, a, request)
	if err == nil && how.DryRun && a.Private {
		preview.Preview = ""
		return preview, d.db.DeleteOperation(ctx, uuid.MustParse(preview.ID))
	}
	if err != nil || how.DryRun {
		return preview, err
	}
	if preview.Total == 0 && !a.isWhole {
		return preview, nothingMatches(preview.Unreachable)
	}
	how.Preview = preview.ID
	return d.Confirm(ctx, actor, how)
}

func namesMoreThanAPreview[R opsapi.Request](request R) bool {
	var none R
	intent, _ := json.Marshal(request.How())
	_ = json.Unmarshal(intent, &none)
	bare, _ := json.Marshal(none)
	whole, _ := json.Marshal(request)
	return string(whole) != string(bare)
}

func nothingMatches(unreachable []opsapi.Unreachable) error {
	if len(unreachable) > 0 {
		return web.Refuse(http.StatusBadGateway, "Nothing was done. %s cannot be reached, and nothing else matches.", unreachable[0].Service)
	}
	return web.Refuse(http.StatusNotFound, "Nothing matches, so nothing was done.")
}

// plan stores a preview. Nobody has its id until it is whole.
func plan[R opsapi.Request](ctx context.Context, d *Desk, actor string, a Action[R], request R) (preview opsapi.Operation, err error) {
	stored, err := json.Marshal(request)
	if err != nil {
		return preview, err
	}
	p := &Plan{By: audit.Actor{Name: actor, Reason: request.How().Reason}, db: d.db, id: uuid.Must(uuid.NewV7())}
	if err := d.db.AddOperation(ctx, store.AddOperationParams{ID: p.id, Actor: actor, Action: a.Name, Request: stored}); err != nil {
		return preview, err
	}
	if request.How().DryRun || !a.isWhole {
		if err := a.Preview(ctx, p, request); err != nil {
			return preview, errors.Join(err, d.db.DeleteOperation(ctx, p.id))
		}
	}
	if err := d.db.SaveReport(ctx, store.SaveReportParams{ID: p.id, Report: encode(p.Report)}); err != nil {
		return preview, err
	}
	return d.Get(ctx, p.id.String())
}

func encode(report opsapi.Report) []byte {
	encoded, _ := json.Marshal(report) // its Result has been through the encoder
	return encoded
}
