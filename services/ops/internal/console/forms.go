package console

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/restapi"
	"example.com/orderflow/services/ops/internal/services"
)

// confirmPatience lets a short operation end before its page is first shown.
const confirmPatience = 2 * time.Second

// form sends the browser to the address that act returns. If act fails, the form is shown again as it was typed.
func form(act func(*http.Request) (next string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseForm(); err != nil {
			showProblem(w, r, web.Refuse(http.StatusBadRequest, "Nothing was done, because the form could not be read: %v.", err))
			return
		}
		next, err := act(r)
		if err != nil {
			showProblem(w, r, services.Explain(r, err))
			return
		}
		http.Redirect(w, r, next, http.StatusSeeOther)
	}
}

// preview is the first step of every action. read is given the intent of a dry run.
func preview[R opsapi.Request](c console, action operations.Action[R], read func(*http.Request, opsapi.Intent) (R, error)) http.HandlerFunc {
	return form(func(r *http.Request) (string, error) {
		request, err := read(r, opsapi.Intent{DryRun: true})
		if err != nil {
			return "", err
		}
		op, err := operations.Start(r.Context(), c.Operations, restapi.Person(r).Name, action, request)
		return "/operations/" + op.ID, err
	})
}

func needsReason() error {
	return web.Refuse(http.StatusUnprocessableEntity, "Nothing was done. Give a reason, for the audit log.")
}

func (c console) confirm(r *http.Request) (string, error) {
	how := opsapi.Intent{Preview: chi.URLParam(r, "id"), Reason: restapi.Field(r, "reason"), Force: r.PostFormValue("force") != ""}
	if how.Reason == "" {
		return "", needsReason()
	}
	op, err := c.Operations.Confirm(r.Context(), restapi.Person(r).Name, how)
	if err == nil {
		_, _ = c.Operations.Await(r.Context(), op.ID, confirmPatience) // its page says how it stands
	}
	return "/operations/" + op.ID, err
}

func (c console) reveal(r *http.Request) (string, error) {
	id, err := web.Param(r, "id")
	if err != nil {
		return "", err
	}
	if restapi.Field(r, "reason") == "" {
		return "", needsReason()
	}
	entry, err := c.DeadLetters.Reveal(r.Context(), restapi.Actor(r, restapi.Field(r, "reason")), id)
	return fmt.Sprint("/dead-letters/", chi.URLParam(r, "id"), "?revealed=", entry), err
}

// ticked refuses a form that has neither a ticked box nor a filter.
func ticked(r *http.Request) ([]string, error) {
	if ids := r.PostForm["id"]; len(ids) > 0 || r.Form.Has("all") || r.Form.Has("group") {
		return ids, nil
	}
	return nil, web.Refuse(http.StatusUnprocessableEntity, "Nothing was done. Go back, and tick at least one box.")
}

func readLetters(r *http.Request, how opsapi.Intent) (opsapi.Selection, error) {
	ids, err := ticked(r)
	return opsapi.Selection{IDs: ids, Filter: restapi.Filter(r), All: r.Form.Has("all"), Intent: how}, err
}

func readStuck(r *http.Request, how opsapi.Intent) (opsapi.StuckSelection, error) {
	ids, err := ticked(r)
	return opsapi.StuckSelection{IDs: ids, StuckFilter: restapi.StuckFilter(r), All: r.Form.Has("all"), Intent: how}, err
}

func readJobs(r *http.Request, how opsapi.Intent) (opsapi.JobSelection, error) {
	ids, err := ticked(r)
	return opsapi.JobSelection{IDs: ids, Intent: how}, err
}

func readGaps(r *http.Request, how opsapi.Intent) (opsapi.Skip, error) {
	gaps, err := ticked(r)
	return opsapi.Skip{Gaps: gaps, Intent: how}, err
}

func readKind(r *http.Request, how opsapi.Intent) (opsapi.KindSelection, error) {
	return opsapi.KindSelection{Service: r.FormValue("service"), Kind: r.FormValue("kind"), Destination: r.FormValue("destination"), Intent: how}, nil
}

func readDecision(r *http.Request, how opsapi.Intent) (opsapi.Decision, error) {
	return opsapi.Decision{Service: r.FormValue("service"), Intent: how}, nil
}

// fieldPrefix begins the name of each input that a workflow's action asks for.
const fieldPrefix = "field."

func readAct(r *http.Request, how opsapi.Intent) (opsapi.Act, error) {
	act := opsapi.Act{Kind: r.FormValue("kind"), ID: r.FormValue("id"), Action: r.FormValue("action"), Fields: map[string]string{}, Intent: how}
	for name := range r.PostForm {
		if field, isField := strings.CutPrefix(name, fieldPrefix); isField {
			act.Fields[field] = r.PostFormValue(name)
		}
	}
	return act, nil
}
