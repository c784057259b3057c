package transaction

import (
	"slices"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// nature says in what company a statement may travel. It never changes a statement's place in the order written.
type nature int

const (
	// ofLibrary is one of our own.
	ofLibrary nature = iota
	// changesRows is a user's INSERT, UPDATE, DELETE or MERGE. It can share a commit with other callers.
	changesRows
	// selects is a user's SELECT, which may call a function for its effect on the transaction. It can share a round trip.
	selects
	// standsAlone is any other, such as SAVEPOINT, SET or CREATE. pgx prepares a batch's statements before it runs the
	// first, so nothing can travel with a statement that changes what the others mean.
	standsAlone
)

// statement is one that has been held back.
type statement struct {
	sql     string
	args    []any
	nature  nature
	observe Observer
}

func usersStatement(sql string, args []any) statement {
	return statement{sql: sql, args: args, nature: natureOf(sql, args)}
}

func natureOf(sql string, args []any) nature {
	text := strings.ToLower(strings.TrimRight(afterComments(sql), "; \t\r\n"))
	mayBeSeveral := strings.Contains(text, ";")
	changesSession := strings.Contains(text, "set_config") || takesSessionLock(text)
	if mayBeSeveral || changesSession || hasOptions(args) {
		return standsAlone
	}
	rest := strings.TrimLeftFunc(text, unicode.IsLetter)
	switch verb := strings.TrimSuffix(text, rest); verb {
	case "insert", "update", "delete", "merge", "with":
		return changesRows
	case "select":
		return selects
	}
	return standsAlone
}

// afterComments skips the lines of comment at the top, such as the one that sqlc writes.
func afterComments(sql string) string {
	for sql = strings.TrimSpace(sql); strings.HasPrefix(sql, "--"); sql = strings.TrimSpace(sql) {
		_, sql, _ = strings.Cut(sql, "\n")
	}
	return sql
}

func takesSessionLock(lowerCase string) bool {
	return strings.Contains(lowerCase, "advisory_lock") || strings.Contains(lowerCase, "advisory_unlock")
}

// hasOptions reports arguments that pgx understands only outside a batch.
func hasOptions(args []any) bool {
	if len(args) == 0 {
		return false
	}
	switch args[0].(type) {
	case pgx.QueryExecMode, pgx.QueryResultFormats, pgx.QueryResultFormatsByOID:
		return true
	}
	return false
}

// worstOf is the nature of the least sociable of the statements.
func worstOf(statements []statement) (worst nature) {
	for _, s := range statements {
		worst = max(worst, s.nature)
	}
	return worst
}

// firstAlone is the index of the first statement that stands alone, or -1.
func firstAlone(statements []statement) int {
	return slices.IndexFunc(statements, func(s statement) bool { return s.nature == standsAlone })
}

func queue(batch *pgx.Batch, statements []statement) {
	for _, s := range statements {
		batch.Queue(s.sql, s.args...).Fn = func(results pgx.BatchResults) error { return s.answered(results.Exec()) }
	}
}

func (s statement) answered(tag pgconn.CommandTag, err error) error {
	if s.observe == nil {
		return err
	}
	return s.observe(tag, err)
}
