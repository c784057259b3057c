// Package operations is the one path that every operator's action takes: a preview, a reason, and then an operation that has
// an id. A job carries the operation out, so it reaches its end whatever becomes of the request or of this process.
package operations

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
)

// Action is something that an operator can ask for, with an R.
type Action[R opsapi.Request] struct {
	Path endpoint.Path[R]
	// Name is what it is called in the console and in orderctl, such as "replay".
	Name string
	// NeedsReason is false only for an action that gives nothing up. The console asks for a reason all the same.
	NeedsReason bool
	// Lane, if set, names the operations that take turns with this one, so that two cannot both set out to act on one item.
	Lane string
	// Private means that the request is personal data, so a preview of it is not kept, and cannot be confirmed.
	Private bool
	// Preview adds the items that the request stands for, each with what would become of it. It changes nothing.
	Preview func(context.Context, *Plan, R) error
	// Do acts on a batch of those items, and settles each. After a crash it is given the same batch again.
	Do func(context.Context, *Batch, R) error

	// isWhole means that it has no items, and so needs no preview unless one is asked for.
	isWhole bool
}

// Whole makes an action that has no list of items, and that is safe to run again from its start. run has a dry run for its
// preview, and say puts its result into words.
func Whole[R opsapi.Request, Result any](
	route endpoint.Route[R, Result], name string,
	run func(ctx context.Context, by audit.Actor, request R, dryRun bool) (Result, error), say func(R, Result) []string,
) Action[R] {
	report := func(ctx context.Context, into *opsapi.Report, by audit.Actor, request R, dryRun bool) error {
		result, err := run(ctx, by, request, dryRun)
		if err != nil {
			return err
		}
		into.Said = say(request, result)
		into.Result, err = json.Marshal(result)
		return err
	}
	return Action[R]{
		Path: route.Where(), Name: name, isWhole: true,
		Preview: func(ctx context.Context, p *Plan, request R) error {
			return report(ctx, &p.Report, p.By, request, true)
		},
		Do: func(ctx context.Context, b *Batch, request R) error {
			return report(ctx, &b.Report, b.By, request, false)
		},
	}
}

// AnyAction is an [Action] of any request. The API and the console each serve all of them in one way.
type AnyAction interface {
	// Address is its path in the API.
	Address() string
	// StartFromJSON is [Start] for the request in a body, and PreviewFromForm a dry run of the one in a form.
	StartFromJSON(r *http.Request, d *Desk, actor string) (opsapi.Operation, error)
	PreviewFromForm(r *http.Request, d *Desk, actor string, form url.Values) (opsapi.Operation, error)
	erased() action
}

// Address is as in AnyAction.
func (a Action[R]) Address() string { return string(a.Path) }

// StartFromJSON is as in AnyAction.
func (a Action[R]) StartFromJSON(r *http.Request, d *Desk, actor string) (opsapi.Operation, error) {
	request, err := web.Decode[R](r)
	if err != nil {
		return opsapi.Operation{}, err
	}
	return Start(r.Context(), d, actor, a, request)
}

// PreviewFromForm is as in AnyAction.
func (a Action[R]) PreviewFromForm(r *http.Request, d *Desk, actor string, form url.Values) (opsapi.Operation, error) {
	var request R
	form.Set("dry_run", "true")
	if err := endpoint.Fill(r, form, &request); err != nil {
		return opsapi.Operation{}, err
	}
	return Start(r.Context(), d, actor, a, request)
}

// action is an Action whose request is stored as JSON.
type action struct {
	name, lane  string
	needsReason bool
	do          func(ctx context.Context, b *Batch, request []byte) error
}

func (a Action[R]) erased() action {
	return action{name: a.Name, lane: a.Lane, needsReason: a.NeedsReason, do: func(ctx context.Context, b *Batch, stored []byte) error {
		var request R
		if err := json.Unmarshal(stored, &request); err != nil {
			return err
		}
		return a.Do(ctx, b, request)
	}}
}
