package transaction

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/orderflow/internal/postgres"
)

// Joined is a transaction that its caller began, and will end. Every statement is sent at once.
type Joined struct {
	pgx.Tx
	db *DB
	// id is zero until something waits for the commit.
	id int64
}

// Join takes a transaction on the DB's database.
func (db *DB) Join(tx pgx.Tx) *Joined { return &Joined{Tx: tx, db: db} }

// Defer holds nothing back, since the caller's own statements could overtake it.
func (j *Joined) Defer(ctx context.Context, sql string, args []any, observe Observer) (pgconn.CommandTag, error) {
	tag, err := j.Exec(ctx, sql, args...)
	return tag, statement{observe: observe}.answered(tag, err)
}

// Own is the transaction itself.
func (j *Joined) Own() postgres.DB { return j.Tx }

// AsPgx is the transaction itself.
func (j *Joined) AsPgx() pgx.Tx { return j.Tx }

// ClaimAtCommit declines, since only the caller sees the commit coming.
func (j *Joined) ClaimAtCommit(Claim) {}

// OnCommit has f called once the commit has been noticed.
func (j *Joined) OnCommit(f func()) {
	if j.id == 0 {
		ctx, cancel := context.WithTimeout(context.Background(), QueryTimeout)
		defer cancel()
		j.id, _ = postgres.TransactionID(ctx, j.Tx) // if this fails, so does the transaction
	}
	if j.id != 0 {
		j.db.joined.add(j.id, f)
	}
}

// AfterCommit is OnCommit for a user's function, which may be slow or may panic.
func (j *Joined) AfterCommit(f func()) {
	j.OnCommit(func() { go j.db.runHook(context.Background(), f) })
}
