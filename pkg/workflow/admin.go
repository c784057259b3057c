package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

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
		adminapi.ActOnWorkflow.Serve(router, h.serveAct)
	}
	return router
}

// serveList goes through the kinds in turn. Its cursor is written kind/id.
func (h *Host) serveList(ctx context.Context, asked adminapi.WorkflowFilter) (page web.Page[adminapi.Workflow], err error) {
	paging, state := asked.Text(), asked.State
	filter := Filter{State: State(state), InReview: asked.Review}
	fromKind, after, _ := strings.Cut(paging.Cursor, "/")
	var found []adminapi.Workflow
	for _, kind := range slices.Sorted(maps.Keys(h.kinds)) {
		if wanted := strings.EqualFold(cmp.Or(asked.Kind, kind), kind); !wanted || kind < fromKind || len(found) > paging.Limit {
			continue
		}
		if kind != fromKind {
			after = ""
		}
		for _, known := range h.kinds[kind].States {
			if strings.EqualFold(known.Name, state) {
				filter.State = State(known.Name)
			}
		}
		rows, err := h.list(ctx, kind, filter, after, paging.Fetch())
		if err != nil {
			return page, err
		}
		for _, row := range rows {
			found = append(found, adminapi.Workflow{Kind: kind, ID: row.ID, State: row.State, Review: row.Review, UpdatedAt: row.UpdatedAt})
		}
	}
	return web.NewPage(paging, found, func(w adminapi.Workflow) (adminapi.Workflow, string) { return w, w.Kind + "/" + w.ID }), nil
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
	rows, err := h.queries.AllOf(ctx, slices.DeleteFunc(search.IDs, func(id string) bool { return checkID(id) != nil }))
	for _, row := range rows {
		detail, detailErr := h.detail(ctx, row)
		found, err = append(found, detail), cmp.Or(err, detailErr)
	}
	return found, err
}

func (h *Host) detail(ctx context.Context, row store.MessagingWorkflow) (adminapi.WorkflowDetail, error) {
	detail := adminapi.WorkflowDetail{
		Workflow: adminapi.Workflow{Kind: row.Kind, ID: row.ID, State: row.State, Review: row.Review, UpdatedAt: row.UpdatedAt},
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
	return detail, err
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
	for _, name := range instance.Actions() {
		detail.Actions = append(detail.Actions, adminapi.WorkflowAction{Name: name, Fields: fieldsOf(d.TypeOf(name))})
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
