// Package erase takes one person's data out of every service, and out of ops.
package erase

import (
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"net/http"
	"net/mail"
	"slices"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/deadletters"
	"example.com/orderflow/services/ops/internal/operations"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// batchSize is how many aggregates a service erases in one transaction.
const batchSize = 100

// Desk is where erasures are asked for.
type Desk struct {
	Directory   *services.Directory
	DeadLetters *deadletters.Store
}

// erasure is one run. Every step of it can be repeated.
type erasure struct {
	*Desk
	request adminapi.Erase
	hash    []byte
	// missed collects the services that have not done their part.
	missed services.Survey
	items  []opsapi.ErasedRows
}

// EraseAction goes on past a service that does not answer, and says which did not.
func (d *Desk) EraseAction() operations.Action[opsapi.Erase] {
	action := operations.Whole(opsapi.ErasePerson, "erase", d.erase, func(_ opsapi.Erase, e opsapi.Erased) []string { return e.AggregateIDs })
	action.NeedsReason, action.Private = true, true
	return action
}

func (d *Desk) erase(ctx context.Context, by audit.Actor, request opsapi.Erase, dryRun bool) (opsapi.Erased, error) {
	subject := strings.Trim(request.Email, " \t\r\n<>")
	if _, err := mail.ParseAddress(subject); err != nil || strings.Contains(subject, "<") {
		return opsapi.Erased{}, web.Refuse(http.StatusUnprocessableEntity, "Give one email address, with no name.")
	}
	hash := sha256.Sum256([]byte(strings.ToLower(subject)))
	e := &erasure{Desk: d, request: adminapi.Erase{Subject: subject, DryRun: dryRun}, hash: hash[:]}
	err := e.run(ctx, by)
	return opsapi.Erased{
		DryRun:       dryRun,
		AggregateIDs: e.request.AggregateIDs,
		Items:        append([]opsapi.ErasedRows{}, e.items...),
		Unreachable:  append([]opsapi.Unreachable{}, e.missed.Unreachable...),
	}, err
}

func (e *erasure) run(ctx context.Context, by audit.Actor) error {
	if err := e.find(ctx); err != nil {
		return err
	}
	if !e.request.DryRun {
		if err := e.record(ctx, by); err != nil { // first, since the owner is about to forget whose they were
			return err
		}
	}
	for _, service := range e.Directory.Services {
		e.eraseFrom(ctx, service)
	}
	// Without the address, the next run could not find a letter again to erase its other fields.
	if ownerIsAway := len(e.request.Fields) == 0 && e.missed.Unreachable != nil; ownerIsAway {
		return nil
	}
	letters, err := e.DeadLetters.Erase(ctx, e.request)
	e.count("ops", "dead letters", letters)
	if err != nil || e.request.DryRun {
		return err
	}
	if err := e.eraseReasons(ctx); err != nil || e.missed.Unreachable != nil {
		return err
	}
	return e.Directory.DB.FinishErasure(ctx, e.hash)
}

// find gathers what the services know now, and what an unfinished run learnt.
func (e *erasure) find(ctx context.Context) error {
	all := adminapi.Holdings{AggregateIDs: []string{}}
	earlier, err := e.Directory.DB.ListUnfinished(ctx, e.hash)
	for _, row := range earlier {
		all.Add(row.AggregateID, row.Owners...)
		all.Fields = append(all.Fields, row.Fields...)
	}
	for _, service := range e.Directory.Services {
		holdings, err := services.Ask(ctx, service, adminapi.FindSubject, adminapi.Subject{Subject: e.request.Subject})
		if err != nil {
			e.missed.Miss(service.Name, err)
		}
		for _, id := range holdings.AggregateIDs {
			all.Add(id, holdings.Owners[id]...)
		}
		all.Fields = append(all.Fields, holdings.Fields...)
	}
	e.addDescendants(ctx, &all)
	e.request.Holdings = adminapi.Holdings{AggregateIDs: distinct(all.AggregateIDs), Owners: all.Owners, Fields: distinct(all.Fields)}
	return err
}

// addDescendants adds the children of the person's workflows, which have ids of their own.
func (e *erasure) addDescendants(ctx context.Context, all *adminapi.Holdings) {
	for _, service := range e.Directory.Services {
		if e.missed.Missed(service.Name) || len(all.AggregateIDs) == 0 {
			continue
		}
		children, err := services.AskIfServed(ctx, service, adminapi.FindDescendants, *all)
		if err != nil {
			e.missed.Miss(service.Name, err)
		}
		for _, id := range children.IDs {
			all.Add(id, service.Name)
		}
	}
}

func distinct(values []string) []string {
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(values)))...)
}

func (e *erasure) record(ctx context.Context, by audit.Actor) error {
	by = by.Because("%s", scrub.MentionsOf(e.request.Subject).Erase([]byte(by.Reason)))
	return e.Directory.DB.InTx(ctx, func(ctx context.Context, queries *store.Queries) error {
		if err := queries.TakeErasureLock(ctx); err != nil {
			return err
		}
		for _, id := range e.request.AggregateIDs {
			note := store.NoteErasedParams{AggregateID: id, Fields: e.request.Fields, Owners: e.request.Owners[id], SubjectHash: e.hash}
			if err := queries.NoteErased(ctx, note); err != nil {
				return err
			}
		}
		about := e.request.AggregateIDs
		if len(about) == 0 {
			about = []string{"no aggregate"}
		}
		return by.Record(ctx, queries, "erase", "", about)
	})
}

// eraseFrom asks even when there is no aggregate, since a service may go by the address alone.
func (e *erasure) eraseFrom(ctx context.Context, service *services.Service) {
	batches := slices.Collect(slices.Chunk(e.request.AggregateIDs, batchSize))
	if batches == nil {
		batches = [][]string{{}}
	}
	for _, batch := range batches {
		request := e.request
		request.Holdings = adminapi.Holdings{AggregateIDs: []string{}, Fields: e.request.Fields}
		for _, id := range batch {
			request.Add(id, e.request.Owners[id]...)
		}
		if e.missed.Missed(service.Name) {
			return
		}
		erased, err := services.Ask(ctx, service, adminapi.EraseSubject, request)
		if err != nil {
			e.missed.Miss(service.Name, err)
		}
		for _, what := range slices.Sorted(maps.Keys(erased.Rows)) {
			e.count(service.Name, what, erased.Rows[what])
		}
	}
}

func (e *erasure) count(service, what string, rows int64) {
	at := slices.IndexFunc(e.items, func(item opsapi.ErasedRows) bool { return item.Service == service && item.What == what })
	if at >= 0 {
		e.items[at].Rows += rows
	} else if rows > 0 {
		e.items = append(e.items, opsapi.ErasedRows{Service: service, What: what, Rows: rows})
	}
}

// eraseReasons takes the address out of what operators have typed.
func (e *erasure) eraseReasons(ctx context.Context) error {
	audit.Log{Directory: e.Directory}.Collect(ctx)
	db, mentions := e.Directory.DB, scrub.MentionsOf(e.request.Subject)
	entries, err := db.ListReasonsNaming(ctx, e.request.Subject)
	for _, entry := range entries {
		err = cmp.Or(err, db.RewriteReason(ctx, store.RewriteReasonParams{ID: entry.ID, Reason: string(mentions.Erase([]byte(entry.Reason)))}))
	}
	return cmp.Or(err, db.ForgetOperationsNaming(ctx, store.ForgetOperationsNamingParams{Pattern: mentions.ForPostgres(), Erased: scrub.Erased}))
}
