package console

import (
	"fmt"
	"net/http"
	"net/url"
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

// preview is the first step of every action. A form has the fields of the action's request, but for its ticked boxes, which are
// each an id, and for the fields of a workflow's action.
func (c console) preview(action operations.AnyAction) func(*http.Request) (string, error) {
	return func(r *http.Request) (string, error) {
		if r.Form.Has("ticked") && !r.Form.Has("id") {
			return "", web.Refuse(http.StatusUnprocessableEntity, "Nothing was done. Go back, and tick at least one box.")
		}
		request := url.Values{"ids": r.Form["id"], "gaps": r.Form["id"]}
		for name, values := range r.Form {
			if field, isField := strings.CutPrefix(name, fieldPrefix); isField {
				name = "fields[" + field + "]"
			}
			request[name] = values
		}
		op, err := action.PreviewFromForm(r, c.Operations, restapi.Person(r.Context()).Name, request)
		return "/operations/" + op.ID, err
	}
}

func reasonOf(r *http.Request) string { return strings.TrimSpace(r.FormValue("reason")) }

func needsReason() error {
	return web.Refuse(http.StatusUnprocessableEntity, "Nothing was done. Give a reason, for the audit log.")
}

func (c console) confirm(r *http.Request) (string, error) {
	how := opsapi.Intent{Preview: chi.URLParam(r, "id"), Reason: reasonOf(r), Force: r.PostFormValue("force") != ""}
	if how.Reason == "" {
		return "", needsReason()
	}
	op, err := c.Operations.Confirm(r.Context(), restapi.Person(r.Context()).Name, how)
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
	if reasonOf(r) == "" {
		return "", needsReason()
	}
	entry, err := c.DeadLetters.Reveal(r.Context(), restapi.Actor(r.Context(), reasonOf(r)), id)
	return fmt.Sprint("/dead-letters/", chi.URLParam(r, "id"), "?revealed=", entry), err
}

// fieldPrefix begins the name of each input that a workflow's action asks for.
const fieldPrefix = "field."
