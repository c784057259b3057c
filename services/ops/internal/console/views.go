package console

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/httpapi"
)

const latestActions = 4

type flowPage struct {
	opsapi.Status
	Diagrams []diagram
	Parked   int64
	Recent   []opsapi.AuditEntry
}

// diagram is one publisher and its exchange. Outbox is nil if it is down.
type diagram struct {
	Service, Exchange string
	Outbox            *opsapi.Producer
}

func (c console) flow(r *http.Request) (p flowPage, err error) {
	if p.Status, err = c.Overview.Status(r.Context()); err != nil {
		return p, err
	}
	for _, down := range p.Down {
		p.Diagrams = append(p.Diagrams, diagram{Service: down.Service, Exchange: down.Exchange})
	}
	for _, up := range p.Producers {
		p.Diagrams = append(p.Diagrams, diagram{Service: up.Service, Exchange: up.Exchange, Outbox: &up})
	}
	for _, count := range p.DeadLetters {
		p.Parked += count
	}
	recent, err := c.Audit.List(r.Context(), opsapi.AuditFilter{}, web.Paging[int64]{Cursor: math.MaxInt64, Limit: latestActions})
	p.Recent = recent.Items
	return p, err
}

type lettersPage struct {
	opsapi.LetterList
	Filter opsapi.Filter
	State  string
	// Groups is nil while a filter is in use.
	Groups *opsapi.GroupList
}

func (c console) letters(r *http.Request) (p lettersPage, err error) {
	p.Filter, p.State = httpapi.Filter(r), cmp.Or(r.FormValue("state"), opsapi.Parked)
	filtered := p.Filter != opsapi.Filter{} || p.State != opsapi.Parked || r.FormValue("cursor") != ""
	if p.LetterList, err = c.ListLetters(r); err != nil || filtered {
		return p, err
	}
	groups, err := c.ListGroups(r, "groups_cursor")
	p.Groups = &groups
	return p, err
}

// letter is masked, unless the address has the receipt of a recent reveal by this operator.
func (c console) letter(r *http.Request) (opsapi.LetterDetail, error) {
	id := chi.URLParam(r, "id")
	if receiptID := r.FormValue("revealed"); receiptID != "" {
		proof, err := results.Load(r.Context(), c.db, actor(r).Name, receiptID)
		if err == nil && proof.Revealed == id && time.Since(proof.At) < revealLasts {
			return c.DeadLetters.Revealed(r.Context(), id)
		}
	}
	return httpapi.WithID(c.DeadLetters.Show)(r)
}

type stuckPage struct {
	opsapi.StuckList
	Filter opsapi.StuckFilter
	Held   opsapi.HeldList
}

func (c console) stuck(r *http.Request) (p stuckPage, err error) {
	p.Filter = httpapi.StuckFilter(r)
	if p.StuckList, err = c.ListStuck(r); err != nil {
		return p, err
	}
	p.Held, err = c.ListHeld(r, "held_cursor")
	return p, err
}

type auditPage struct {
	web.Page[opsapi.AuditEntry]
	Filter opsapi.AuditFilter
}

func (c console) audit(r *http.Request) (auditPage, error) {
	entries, err := c.ListAudit(r)
	return auditPage{entries, httpapi.AuditFilter(r)}, err
}

func (c console) entry(r *http.Request) (opsapi.AuditEntry, error) {
	id, _ := strconv.ParseInt(chi.URLParam(r, "id"), 10, 64)
	return c.Audit.Get(r.Context(), id)
}
