package transaction

import (
	"context"
	"reflect"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// MergingDB is the DBTX interface that sqlc generates.
type MergingDB interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// MergeInto returns a view of a deferred transaction for one statement. many is the same statement with an array in the
// place of each parameter. It runs where the last of them would have, so none in between may read those rows.
func MergeInto(many string, deferred MergingDB) MergingDB { return merging{deferred, mark(many)} }

type merging struct {
	MergingDB
	mark mark
}

func (m merging) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return m.MergingDB.Exec(ctx, sql, append([]any{m.mark}, args...)...)
}

// mark goes before a statement's arguments. pgx takes it off again, as it does any rewriter.
type mark string

func (mark) RewriteQuery(_ context.Context, _ *pgx.Conn, sql string, args []any) (string, []any, error) {
	return sql, args, nil
}

func markOf(statement *pgx.QueuedQuery) (m mark) {
	if len(statement.Arguments) > 0 {
		m, _ = statement.Arguments[0].(mark)
	}
	return m
}

// merged combines the statements that are marked alike. It leaves its argument as it is.
func merged(statements []*pgx.QueuedQuery) []*pgx.QueuedQuery {
	total, rows := map[mark]int{}, map[mark][][]any{}
	for _, statement := range statements {
		total[markOf(statement)]++
	}
	merged := make([]*pgx.QueuedQuery, 0, len(statements))
	for _, statement := range statements {
		m := markOf(statement)
		if m == "" || total[m] == 1 {
			merged = append(merged, statement)
			continue
		}
		rows[m] = append(rows[m], statement.Arguments[1:])
		if isLast := len(rows[m]) == total[m]; isLast {
			merged = append(merged, &pgx.QueuedQuery{SQL: string(m), Arguments: columns(rows[m])})
		}
	}
	return merged
}

func columns(rows [][]any) []any {
	arrays := make([]any, len(rows[0]))
	for column := range arrays {
		array := reflect.MakeSlice(reflect.SliceOf(plain(rows[0][column]).Type()), len(rows), len(rows))
		for i, row := range rows {
			array.Index(i).Set(plain(row[column]))
		}
		arrays[column] = array.Interface()
	}
	return arrays
}

// plain spares pgx writing a UUID as text and reading it back.
func plain(argument any) reflect.Value {
	if id, ok := argument.(uuid.UUID); ok {
		argument = [16]byte(id)
	}
	return reflect.ValueOf(argument)
}

// plainIDs is plain for a list.
func plainIDs(ids []uuid.UUID) [][16]byte {
	raw := make([][16]byte, len(ids))
	for i, id := range ids {
		raw[i] = id
	}
	return raw
}
