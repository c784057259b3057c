// Package audit is the log of who did what to which messages, and why.
package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	// Automatic is the actor of unattended healing. No operator may have this name.
	Automatic = "automatic"
	maxReason = 1000
)

// Actor is who is acting, and why.
type Actor struct {
	Name, Reason string
	// Operation is set for an operator's action.
	Operation uuid.UUID
	about     []string
}

// About is the same actor, whose entries a search also finds by these aggregates and destinations.
func (a Actor) About(ids []string) Actor {
	a.about = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) bool { return id == "" })
	return a
}

// Automatically is healing as an actor.
func Automatically(reason string) Actor { return Actor{Name: Automatic, Reason: reason} }

// Because is the same actor with another reason.
func (a Actor) Because(format string, args ...any) Actor {
	a.Reason = strings.TrimSpace(fmt.Sprintf(format, args...))
	return a
}

// Why is the reason as it is stored.
func (a Actor) Why() string { return text.Bounded(a.Reason, maxReason) }

// Record writes an entry, unless there are no ids. Pass the queries of the action's own transaction if it has one.
func (a Actor) Record(ctx context.Context, queries *store.Queries, action, queue string, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := a.write(ctx, queries, store.RecordParams{Action: action, Queue: queue, MessageIds: ids})
	return err
}

// RecordLetters writes an entry about letters of one queue, and returns its id.
func (a Actor) RecordLetters(ctx context.Context, queries *store.Queries, action string, letters ...opsapi.Letter) (int64, error) {
	entry := store.RecordParams{Action: action, Queue: letters[0].Queue}
	var aggregates []string
	for _, letter := range letters {
		aggregates = append(aggregates, letter.AggregateID)
		entry.MessageIds, entry.LetterIds = append(entry.MessageIds, letter.Subject()), append(entry.LetterIds, letter.ID)
	}
	return a.About(aggregates).write(ctx, queries, entry)
}

func (a Actor) write(ctx context.Context, queries *store.Queries, entry store.RecordParams) (int64, error) {
	entry.Actor, entry.Reason, entry.Operation, entry.About = a.Name, a.Why(), a.Operation, a.about
	id, err := queries.Record(ctx, entry)
	if err != nil {
		return 0, fmt.Errorf("write the audit log: %w", err)
	}
	return id, nil
}

// Failed is the action of the entry that follows one whose action could not be taken after all.
func Failed(action string) string { return action + " failed" }

// Before records an action on something outside ops's database, and then takes it. act returns the ids that it has acted on.
func (a Actor) Before(ctx context.Context, queries *store.Queries, action, queue string, ids []string, act func() ([]string, error)) error {
	if err := a.Record(ctx, queries, action, queue, ids); err != nil {
		return err
	}
	done, err := act()
	isDone := map[string]bool{}
	for _, id := range done {
		isDone[id] = true
	}
	failed := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return isDone[id] })
	return errors.Join(err, a.Record(context.WithoutCancel(ctx), queries, Failed(action), queue, failed))
}
