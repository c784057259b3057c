package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow/internal/machine"
	"example.com/orderflow/pkg/workflow/internal/store"
)

// AdminHandler serves, under /workflows/, the API through which the ops service lists, shows and settles workflows. It never
// shows their data. Requests must carry token as a bearer token, and an empty token turns the API off.
func (h *Host) AdminHandler(token string) http.Handler {
	router := web.NewRouter()
	if token != "" {
		router.Use(web.RequireToken(token))
		adminapi.ListWorkflows.Serve(router, h.serveList)
		adminapi.CountWorkflows.Serve(router, h.serveCounts)
		adminapi.SearchWorkflows.Serve(router, h.serveSearch)
		adminapi.FindDescendants.Serve(router, h.serveDescendants)
		adminapi.ActOnWorkflow.Serve(router, h.serveAct)
	}
	return router
}

// shownChildren is how many of a workflow's children a search returns with it.
const shownChildren = 100

// place is a cursor in the list of all workflows. It is written microseconds/kind/id.
type place struct {
	created time.Time
	machine.Ref
}

func (p place) String() string { return fmt.Sprintf("%d/%s/%s", p.created.UnixMicro(), p.Kind, p.ID) }

func parsePlace(written string) (p place, err error) {
	created, name, _ := strings.Cut(written, "/")
	p.Kind, p.ID, _ = strings.Cut(name, "/")
	microseconds, err := strconv.ParseInt(created, 10, 57)
	p.created = time.UnixMicro(microseconds)
	return p, err
}

func (h *Host) serveList(ctx context.Context, asked adminapi.WorkflowFilter) (page web.Page[adminapi.Workflow], err error) {
	paging, err := endpoint.Paging(asked.Page, place{created: time.Now().AddDate(1, 0, 0)}, parsePlace)
	if page.Items = []adminapi.Workflow{}; err != nil || len(h.kinds) == 0 {
		return page, err
	}
	label, value, isPair := strings.Cut(asked.Label, "=")
	if asked.Label != "" && (!isPair || strings.TrimSpace(label) == "") {
		return page, web.Refuse(http.StatusBadRequest, "Write a label as its name, an equals sign and its value, such as seller=acme.")
	}
	ids, err := h.withAliased(ctx, text.Spellings(asked.Search))
	if err != nil {
		return page, err
	}
	rows, err := h.queries.ListNewest(ctx, store.ListNewestParams{
		Kind: asked.Kind, State: asked.State, Label: strings.TrimSpace(label), LabelValue: strings.TrimSpace(value), Ids: ids,
		Unfinished: asked.Review || asked.Running || asked.Unstarted, InReview: asked.Review, Unstarted: asked.Unstarted,
		Before: paging.Cursor.created, BeforeKind: paging.Cursor.Kind, BeforeID: paging.Cursor.ID, MaxRows: paging.Fetch(),
	})
	return web.NewPage(paging, rows, func(row store.ListNewestRow) (adminapi.Workflow, place) {
		w := adminapi.Workflow{Kind: row.Kind, ID: row.ID, State: row.State, Review: row.Review, CreatedAt: row.CreatedAt, UpdatedAt: row.UpdatedAt}
		return w, place{row.CreatedAt, machine.Ref{Kind: row.Kind, ID: row.ID}}
	}), err
}

// withAliased adds the ids of the workflows that have one of these as an alias, or in which messages wait for such an alias.
func (h *Host) withAliased(ctx context.Context, ids []string) ([]string, error) {
	all, err := h.queries.WithAlias(ctx, ids)
	for _, d := range h.kinds {
		for _, route := range d.Routes {
			for _, id := range ids {
				all = append(all, machine.Link{Name: route.Alias, Value: id}.WaitingID())
			}
		}
	}
	return append(append([]string{}, ids...), all...), err
}

func (h *Host) serveCounts(ctx context.Context, _ endpoint.None) ([]adminapi.WorkflowCount, error) {
	counts := []adminapi.WorkflowCount{}
	if len(h.kinds) == 0 {
		return counts, nil
	}
	rows, err := h.queries.CountUnfinished(ctx)
	for _, row := range rows {
		counts = append(counts, adminapi.WorkflowCount(row))
	}
	return counts, err
}

func (h *Host) serveSearch(ctx context.Context, search adminapi.IDs) ([]adminapi.WorkflowDetail, error) {
	if len(search.IDs) > adminapi.MaxBatch {
		return nil, web.Refuse(http.StatusUnprocessableEntity, "Name at most %d ids.", adminapi.MaxBatch)
	}
	found := []adminapi.WorkflowDetail{}
	if len(h.kinds) == 0 {
		return found, nil
	}
	ids, err := h.withAliased(ctx, slices.DeleteFunc(search.IDs, func(id string) bool { return checkID(id) != nil }))
	if err != nil {
		return nil, err
	}
	rows, err := h.queries.AllOf(ctx, ids)
	for _, row := range rows {
		if isEmpty := row.State == "" && row.FinishedAt != nil; !isEmpty {
			detail, detailErr := h.detail(ctx, row)
			found, err = append(found, detail), cmp.Or(err, detailErr)
		}
	}
	return found, err
}

func (h *Host) detail(ctx context.Context, row store.MessagingWorkflow) (adminapi.WorkflowDetail, error) {
	detail := adminapi.WorkflowDetail{
		Workflow: adminapi.Workflow{Kind: row.Kind, ID: row.ID, State: row.State, Review: row.Review, CreatedAt: row.CreatedAt, UpdatedAt: row.UpdatedAt},
		Finished: row.FinishedAt != nil && row.State != "",
		WaitsFor: []string{}, Calls: []string{}, Timers: []adminapi.WorkflowTimer{}, Actions: []adminapi.WorkflowAction{},
	}
	history, err := h.queries.History(ctx, store.HistoryParams{Kind: row.Kind, ID: row.ID, Through: row.Steps})
	detail.History = make([]adminapi.WorkflowStep, len(history))
	for i, line := range history {
		detail.History[i] = adminapi.WorkflowStep{At: line.At, MessageID: line.MessageID, State: line.State, What: line.What}
	}
	if d := h.kinds[row.Kind]; d != nil {
		addDiagram(&detail, d)
		addProspects(&detail, d, row.Instance)
	}
	children, childrenErr := h.queries.ChildrenOf(ctx, store.ChildrenOfParams{ParentKind: row.Kind, ParentID: row.ID, MaxRows: shownChildren})
	for _, child := range children {
		detail.Children = append(detail.Children, adminapi.WorkflowName(child))
	}
	return detail, cmp.Or(err, childrenErr)
}

func addDiagram(detail *adminapi.WorkflowDetail, d *machine.Definition) {
	for _, state := range d.States {
		detail.States = append(detail.States, state.Name)
	}
	for _, from := range append([]string{""}, detail.States...) {
		for _, move := range d.MovesFrom(from) {
			detail.Moves = append(detail.Moves, adminapi.WorkflowMove(move))
		}
	}
}

// addProspects adds what can happen to the workflow next.
func addProspects(detail *adminapi.WorkflowDetail, d *machine.Definition, stored []byte) {
	instance, err := open(d, stored)
	if err != nil {
		detail.Review = cmp.Or(detail.Review, unreadable(d, err).Error())
		return
	}
	if d.Headline != nil && instance.State != "" {
		var panicked error // which costs only the headline
		func() {
			defer guard.Recover(&panicked)
			detail.Headline = text.Bounded(d.Headline(instance.State, instance.Data), maxLine)
		}()
	}
	for _, rule := range d.RulesIn(instance.State) {
		if movesOn := len(rule.Targets) > 0; movesOn {
			detail.WaitsFor = append(detail.WaitsFor, rule.Name())
		}
	}
	detail.Calls = append(detail.Calls, slices.Sorted(maps.Keys(instance.Calls))...)
	for _, name := range slices.Sorted(maps.Keys(instance.Timers)) {
		detail.Timers = append(detail.Timers, adminapi.WorkflowTimer{Name: name, Due: instance.Timers[name].Due})
	}
	for _, name := range d.Actions(instance) {
		detail.Actions = append(detail.Actions, adminapi.WorkflowAction{Name: name, Help: helpOf(d, name), Fields: fieldsOf(d.TypeOf(name))})
	}
	detail.Parent, detail.ChildrenRunning = (*adminapi.WorkflowName)(instance.Parent), instance.ChildrenRunning
	for _, alias := range instance.Aliases {
		detail.Aliases = append(detail.Aliases, alias.String())
	}
	for _, label := range instance.Labels {
		detail.Labels = append(detail.Labels, label.String())
	}
}

// errDryRun rolls an action back.
var errDryRun = errors.New("a dry run")

func (h *Host) serveAct(ctx context.Context, act adminapi.WorkflowAct) (detail adminapi.WorkflowDetail, err error) {
	d := h.kinds[act.Kind]
	if d == nil {
		return detail, web.Refuse(http.StatusNotFound, "This service has no workflow %q.", act.Kind)
	}
	body, err := fillIn(d.TypeOf(act.Action), act.Fields)
	if err != nil {
		return detail, err
	}
	by := fmt.Sprintf("%sby %s (%s)", act.Filled(), act.By, act.Reason)
	action := letter{Message: machine.Message{ID: act.Operation, Name: act.Action, Body: body, Source: machine.FromOperator}, callerWaits: true, by: by}
	err = h.bus.InTx(ctx, func(tx messaging.Tx) error {
		if err := h.deliver(ctx, tx, d, act.ID, action); err != nil || !act.DryRun {
			return err
		}
		return errDryRun
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return detail, err
	}
	row, err := h.queries.Get(ctx, store.GetParams{Kind: act.Kind, ID: act.ID})
	if err != nil {
		return detail, err
	}
	return h.detail(ctx, row)
}
