package scrub

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"
)

// Two services can each have an aggregate 1001, of two different people. So an aggregate is known by its id and by its
// owner, which is the service that made it.

// IsUnique reports an id that no two owners share.
func IsUnique(aggregateID string) bool { return uuid.Validate(aggregateID) == nil }

// IsAmong reports whether an owner's aggregate is the one of that id which has been erased. No owners means any.
func IsAmong(erasedOwners []string, aggregateID, owner string) bool {
	return len(erasedOwners) == 0 || IsUnique(aggregateID) || slices.Contains(erasedOwners, owner)
}

// Person is whose data is being erased, as one service sees it.
type Person struct {
	Mentions Mentions
	// Fields are the paths of personal data in a document.
	Fields []string
	// Owners are those of each of their aggregates, and Service is the one that is erasing.
	Owners  map[string][]string
	Service string
}

// Has reports whether a row that bears the id of one of the person's aggregates is theirs. owner is the one that is stored
// with the row. A row that has their address too is theirs in any case.
func (p Person) Has(aggregateID, owner string, contents ...[]byte) bool {
	return IsAmong(p.Owners[aggregateID], aggregateID, cmp.Or(owner, p.Service)) || slices.ContainsFunc(contents, p.Mentions.In)
}

// Scrub returns one of the person's JSON documents without its personal fields, or any text without their address.
func (p Person) Scrub(stored []byte) []byte { return p.Mentions.Erase(Fields(stored, p.Fields)) }

type personKey struct{}

// WithPerson passes the person to the library's own erasers.
func WithPerson(ctx context.Context, p Person) context.Context {
	return context.WithValue(ctx, personKey{}, p)
}

// PersonIn undoes WithPerson.
func PersonIn(ctx context.Context) Person { return ctx.Value(personKey{}).(Person) }

// AggregateIDs lists the person's aggregates of every owner.
func (p Person) AggregateIDs() []string { return slices.Sorted(maps.Keys(p.Owners)) }

// NewPerson has an entry in Owners for each id.
func NewPerson(address, service string, aggregateIDs []string, owners map[string][]string) Person {
	p := Person{Mentions: MentionsOf(address), Owners: map[string][]string{}, Service: service}
	for _, id := range aggregateIDs {
		p.Owners[id] = owners[id]
	}
	return p
}
