package console

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/restapi"
)

// revealLasts is how long the address of a revealed letter goes on showing it.
const revealLasts = 5 * time.Minute

type tracePage struct {
	opsapi.Trace
	Runs []run
}

// run is journeys that follow each other. Routine ones are folded together, and any other stands alone.
type run struct {
	Routine  bool
	Journeys []opsapi.Journey
}

func (c console) trace(r *http.Request) (p tracePage, err error) {
	p.Trace, err = restapi.Load(restapi.ByID(c.Tracer.Trace))(r)
	journeys := p.Journeys()
	for _, journey := range journeys {
		if last := len(p.Runs) - 1; last >= 0 && p.Runs[last].Routine && journey.Routine {
			p.Runs[last].Journeys = append(p.Runs[last].Journeys, journey)
		} else {
			p.Runs = append(p.Runs, run{Routine: journey.Routine && len(journeys) > 1, Journeys: []opsapi.Journey{journey}})
		}
	}
	return p, err
}

type lettersPage struct {
	opsapi.LetterList
	Query  url.Values
	Filter opsapi.Filter
	// AllParked means that the list has only letters that wait, so that all of it can be acted on.
	AllParked bool
	// Groups is nil while a filter is in use.
	Groups *opsapi.GroupList
}

func (c console) letters(r *http.Request) (p lettersPage, err error) {
	asked, err := endpoint.ReadTrimmed[opsapi.LetterQuery](r)
	if err != nil {
		return p, err
	}
	p.Query, p.Filter, p.AllParked = r.URL.Query(), asked.Filter, asked.State == "" || strings.EqualFold(asked.State, opsapi.Parked)
	filtered := p.Filter != opsapi.Filter{} || !p.AllParked || asked.Cursor != ""
	if p.LetterList, err = c.DeadLetters.List(r.Context(), asked); err != nil || filtered {
		return p, err
	}
	groups, err := c.DeadLetters.Groups(r.Context(), endpoint.Page{Limit: asked.Limit, Cursor: r.FormValue("groups_cursor")})
	p.Groups = &groups
	return p, err
}

// letter is masked, unless the address names the audit entry of a recent reveal of it by this operator.
func (c console) letter(r *http.Request) (opsapi.LetterDetail, error) {
	masked, err := restapi.Load(restapi.ByID(c.DeadLetters.Show))(r)
	entryID, _ := strconv.ParseInt(r.FormValue("revealed"), 10, 64)
	if err != nil || entryID == 0 {
		return masked, err
	}
	proof, err := c.Audit.Get(r.Context(), entryID)
	isTheirs := proof.Action == "reveal" && proof.Actor == restapi.Person(r.Context()).Name && slices.Contains(proof.LetterIds, masked.ID)
	if err != nil || !isTheirs || time.Since(proof.At) > revealLasts {
		return masked, nil
	}
	return c.DeadLetters.Revealed(r.Context(), strconv.FormatInt(masked.ID, 10))
}

type stuckPage struct {
	opsapi.StuckList
	Query  url.Values
	Filter opsapi.StuckFilter
	Held   opsapi.HeldList
	Jobs   []opsapi.Jobs
}

func (c console) stuck(r *http.Request) (p stuckPage, err error) {
	asked, err := endpoint.ReadTrimmed[opsapi.StuckQuery](r)
	if err != nil {
		return p, err
	}
	p.Query, p.Filter = r.URL.Query(), asked.StuckFilter
	if p.StuckList, err = c.Stuck.List(r.Context(), asked); err != nil {
		return p, err
	}
	p.Jobs = c.Jobs.Count(r.Context(), p.Unreachable)
	p.Held, err = c.Held.List(r.Context(), endpoint.Page{Limit: asked.Limit, Cursor: r.FormValue("held_cursor")})
	return p, err
}

type jobsPage struct {
	opsapi.JobList
	Query url.Values
	Jobs  []opsapi.Jobs
}

func (c console) jobs(r *http.Request) (p jobsPage, err error) {
	if p.JobList, err = restapi.Load(c.Jobs.List)(r); err == nil {
		p.Query, p.Jobs = r.URL.Query(), c.Jobs.Count(r.Context(), p.Unreachable)
	}
	return p, err
}

type workflowsPage struct {
	opsapi.WorkflowList
	Query  url.Values
	Counts []adminapi.WorkflowCount
}

func (c console) workflows(r *http.Request) (p workflowsPage, err error) {
	if p.WorkflowList, err = restapi.Load(c.Workflows.List)(r); err == nil {
		p.Query = r.URL.Query()
		p.Counts, p.Unreachable = c.Workflows.Count(r.Context(), p.Unreachable)
	}
	return p, err
}

type workflowPage struct {
	adminapi.WorkflowDetail
	Diagram stateDiagram
}

func (c console) workflow(r *http.Request) (workflowPage, error) {
	w, err := restapi.Load(c.Workflows.Show)(r)
	return workflowPage{w, draw(w)}, err
}

type auditPage struct {
	web.Page[opsapi.AuditEntry]
	Query      url.Values
	Operations []opsapi.Operation
}

func (c console) audit(r *http.Request) (p auditPage, err error) {
	if p.Page, err = restapi.Load(c.SearchAudit)(r); err != nil || r.URL.RawQuery != "" {
		p.Query = r.URL.Query()
		return p, err
	}
	latest, err := c.Operations.List(r.Context(), endpoint.None{})
	p.Operations = latest.Items
	return p, err
}

func (c console) entry(r *http.Request) (opsapi.AuditEntry, error) {
	id, _ := strconv.ParseInt(chi.URLParam(r, "id"), 10, 64)
	return c.Audit.Get(r.Context(), id)
}

type operationPage struct {
	opsapi.Operation
	// IsOwn means that the person who is looking has made it, and so can confirm it.
	IsOwn bool
}

func (c console) operation(r *http.Request) (operationPage, error) {
	op, err := restapi.Load(restapi.ByID(c.Operations.Get))(r)
	return operationPage{op, op.Actor == restapi.Person(r.Context()).Name}, err
}
