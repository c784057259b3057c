package idempotent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/scrub"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web/idempotent/internal/store"
)

const defaultTTL = 24 * time.Hour

// Config is what Keys need beside a bus. None of it is required.
type Config struct {
	// TTL is how long a key is remembered. The default is 24 hours.
	TTL time.Duration
	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// Keys is the idempotency keys in one database. messaging.Migrate makes their table. With pkg/service, it is App.Keys.
type Keys struct {
	bus     *messaging.Bus
	queries *store.Queries
	ttl     time.Duration
	log     *slog.Logger
}

// New returns the Keys on the bus's pool, and has the stored answers erased with the people that they are about.
func New(pool *pgxpool.Pool, bus *messaging.Bus, config Config) *Keys {
	bus.AddEraser(messaging.Eraser{Name: "stored answers", Erase: erase})
	return &Keys{bus: bus, queries: store.New(postgres.ReadCommitted{Pool: pool}), ttl: cmp.Or(config.TTL, defaultTTL), log: cmp.Or(config.Logger, slog.Default())}
}

// Run forgets expired keys until ctx ends.
func (k *Keys) Run(ctx context.Context) {
	expired := postgres.Pruning{"idempotency keys": func(ctx context.Context, limit int32) (int64, error) {
		return k.queries.Prune(ctx, store.PruneParams{Ttl: k.ttl, MaxRows: limit})
	}}
	pruner := k.bus.Wiring().DB.Pruner
	loop.Job{Name: "pruning idempotency keys", Log: k.log, Every: postgres.PruneEvery, Step: pruner.Step(expired)}.Run(ctx)
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func erase(ctx context.Context, tx messaging.Tx, e messaging.Erasure) (rows int64, err error) {
	queries, person := store.New(tx), scrub.PersonIn(ctx)
	found, err := queries.LockAnswersAbout(ctx, store.LockAnswersAboutParams{AggregateIds: person.AggregateIDs(), Subject: e.Subject})
	if err != nil {
		return 0, err
	}
	for _, key := range found {
		stored, err := queries.Get(ctx, store.GetParams{Key: key.Key, Caller: key.Caller})
		if err != nil {
			return 0, err
		}
		isTheirs := person.Mentions.In(stored.Answer) || key.AggregateID != "" && person.Has(key.AggregateID, "")
		if !isTheirs {
			continue
		}
		changed, err := queries.RewriteAnswer(ctx, store.RewriteAnswerParams{Key: key.Key, Caller: key.Caller, Answer: e.Scrub(stored.Answer)})
		if err != nil {
			return 0, err
		}
		rows += changed
	}
	return rows, nil
}
