package console

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/httpapi"
	"example.com/orderflow/services/ops/internal/receipt"
)

const (
	results receipt.Kind[result] = "result"
	// revealLasts is how long the address of a revealed letter goes on showing it.
	revealLasts = 5 * time.Minute
)

// result is what a form came to. One of the fields after Action is set.
type result struct {
	At     time.Time
	Action string

	Letters *opsapi.Outcome
	Stuck   *opsapi.StuckOutcome
	Said    []string
	// Revealed is a letter's id.
	Revealed string
	Problem  *web.Problem
}

func (c console) form(act func(*http.Request) (result, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		outcome, err := act(r)
		if err != nil {
			outcome = result{Problem: httpapi.Explain(r, err)}
		}
		outcome.At = time.Now()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), database.QueryTimeout)
		defer cancel()
		switch id, err := results.Save(ctx, c.db, actor(r).Name, outcome); {
		case err != nil: // with nowhere to keep it, it is shown at once
			page("result", func(*http.Request) (result, error) { return outcome.orProblem() })(w, r)
		case outcome.Revealed != "":
			http.Redirect(w, r, "/dead-letters/"+outcome.Revealed+"?revealed="+id, http.StatusSeeOther)
		default:
			http.Redirect(w, r, "/results/"+id, http.StatusSeeOther)
		}
	}
}

func (c console) result(r *http.Request) (result, error) {
	outcome, err := results.Load(r.Context(), c.db, actor(r).Name, chi.URLParam(r, "id"))
	if err != nil {
		return outcome, err
	}
	return outcome.orProblem()
}

func (r result) orProblem() (result, error) {
	if r.Problem != nil {
		return r, r.Problem
	}
	return r, nil
}

func actor(r *http.Request) audit.Actor {
	return httpapi.Actor(r, strings.TrimSpace(r.FormValue("reason")))
}

func needReason(r *http.Request) error {
	if actor(r).Reason == "" {
		return web.Refuse(http.StatusUnprocessableEntity, "Nothing was done. Go back and give a reason, for the audit log.")
	}
	return nil
}

func (c console) reveal(r *http.Request) (result, error) {
	if err := needReason(r); err != nil {
		return result{}, err
	}
	letter, err := c.DeadLetters.Reveal(r.Context(), actor(r), chi.URLParam(r, "id"))
	return result{Revealed: strconv.FormatInt(letter.ID, 10)}, err
}

// actOnLetters is a dry run unless the form carries what only a dry run gives it.
func (c console) actOnLetters(r *http.Request) (result, error) {
	upTo, _ := strconv.ParseInt(r.PostFormValue("up_to"), 10, 64)
	selection := opsapi.Selection{
		IDs: r.PostForm["id"], Filter: httpapi.Filter(r), All: r.FormValue("all") != "", Force: r.FormValue("force") != "",
		Preview: r.PostFormValue("preview"), UpTo: upTo,
	}
	selection.DryRun = selection.Preview == "" && upTo <= 0
	if err := needReason(r); err != nil && !selection.DryRun {
		return result{}, err
	}
	action, act := chi.URLParam(r, "action"), c.DeadLetters.Replay
	if action == "discard" {
		act = c.DeadLetters.Discard
	}
	outcome, err := act(r.Context(), actor(r), selection)
	return result{Action: action, Letters: &outcome}, err
}

func (c console) actOnStuck(r *http.Request) (result, error) {
	preview := r.PostFormValue("preview")
	selection := opsapi.StuckSelection{
		IDs: r.PostForm["id"], StuckFilter: httpapi.StuckFilter(r), All: r.FormValue("all") != "", Preview: preview, DryRun: preview == "",
	}
	if err := needReason(r); err != nil && !selection.DryRun {
		return result{}, err
	}
	action, act := chi.URLParam(r, "action"), c.Stuck.Retry
	if action == "discard" {
		act = c.Stuck.Discard
	}
	outcome, err := act(r.Context(), actor(r), selection)
	return result{Action: action, Stuck: &outcome}, err
}

func (c console) retryOne(r *http.Request) (result, error) {
	return result{Said: []string{"It has been given another go."}}, c.RetryOne(r, actor(r))
}

func (c console) skip(r *http.Request) (result, error) {
	skip := opsapi.Skip{Queue: r.FormValue("queue"), AggregateID: r.FormValue("aggregate_id"), Reason: r.FormValue("reason")}
	held, err := c.Held.Skip(r.Context(), actor(r), skip)
	return result{Said: []string{fmt.Sprintf("Numbers %d to %d are skipped.", held.WaitsFor, held.FirstHeld-1)}}, err
}

func (c console) decide(r *http.Request) (result, error) {
	if err := needReason(r); err != nil {
		return result{}, err
	}
	decision := opsapi.Decision{Service: r.FormValue("service")}
	if chi.URLParam(r, "action") == "refill" {
		report, err := c.Reconciler.Refill(r.Context(), actor(r), decision)
		return result{Said: append([]string{report.Text()}, report.Skipped...)}, err
	}
	restore, err := c.Reconciler.Dismiss(r.Context(), actor(r), decision)
	return result{Said: []string{"Dismissed: " + restore.Text() + "."}}, err
}
