package crashtest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/manifest"
	"example.com/orderflow/internal/postgres"
)

// ending is what a run has left, as named lists of rows. Keys are rows with no columns, since they are generated.
type ending map[subject][]row

// subject is a table of a service, or else a kind of key.
type subject struct{ service, table, keys string }

type row map[string]string

// generated finds ids, times and ports, which are different in every run.
var generated = regexp.MustCompile(`(?i:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,})|[A-Z2-7]{26}|[0-9A-Z]{26}|` +
	`\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?|127\.0\.0\.1:\d+`)

func withoutGenerated(text string) string { return generated.ReplaceAllString(text, "…") }

// ownTables lists each table with its columns. It leaves out those that a sequence fills, and the numbers that refer to them.
const ownTables = `
SELECT c.oid::regclass::text, coalesce(string_agg(format('%L, %s', a.attname,
    format(CASE WHEN a.atttypid = 'bytea'::regtype THEN 'encode(%I, ''escape'')' ELSE '%I::text' END, a.attname)), ', ') FILTER (WHERE
        pg_get_serial_sequence(c.oid::regclass::text, a.attname) IS NULL AND NOT EXISTS (
            SELECT FROM pg_constraint k WHERE k.conrelid = c.oid AND k.contype = 'f' AND a.attnum = ANY(k.conkey) AND a.atttypid::regtype::text ~ 'int')
    ), '')
FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relnamespace::regnamespace::text !~ '^(pg_|information_schema)'
  AND c.relname !~ '^messaging_|_migrations$'
GROUP BY c.oid`

// leftInLibrary reads what the library still has to do, or has given up on.
var leftInLibrary = map[string]string{
	"parked events": `SELECT jsonb_build_object('type', type) FROM messaging_outbox WHERE published_at IS NULL`,
	"held events":   `SELECT jsonb_build_object('type', type) FROM messaging_held`,
	"unended jobs":  `SELECT jsonb_build_object('kind', kind, 'state', state) FROM messaging_jobs WHERE ended_at IS NULL`,
	"workflows": `SELECT jsonb_build_object('kind', kind, 'state', state, 'review', review, 'data', convert_from(instance, 'UTF8')::json ->> 'data')
		FROM messaging_workflows WHERE steps > 0 AND (state <> '' OR finished_at IS NULL)`,
}

func (w *World) readEnding(ctx context.Context) (ending, error) {
	e := ending{}
	w.tape.locked(func() {
		for what, keys := range w.tape.keys {
			e[subject{keys: what}] = make([]row, len(keys))
		}
	})
	for service, conn := range w.databases {
		queries := maps.Clone(leftInLibrary)
		var table, columns string
		tables, _ := conn.Query(ctx, ownTables)
		if _, err := pgx.ForEachRow(tables, []any{&table, &columns}, func() error {
			queries[table] = fmt.Sprintf("SELECT jsonb_build_object(%s) FROM %s", columns, table)
			return nil
		}); err != nil {
			return nil, err
		}
		for table, sql := range queries {
			found, _ := conn.Query(ctx, sql)
			rows, err := pgx.CollectRows(found, pgx.RowTo[row])
			if err != nil && !postgres.HasCode(err, pgerrcode.UndefinedTable) {
				return nil, fmt.Errorf("read %s: %w", table, err)
			}
			if !slices.Contains(w.campaign.Ignore, table) {
				e[subject{service: service, table: table}] = w.comparable(table, rows)
			}
		}
	}
	return e, nil
}

func (w *World) comparable(table string, rows []row) []row {
	for _, r := range rows {
		for column, value := range r {
			if r[column] = withoutGenerated(value); slices.Contains(w.campaign.Ignore, table+"."+column) {
				delete(r, column)
			}
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return rows
}

// differing lists the subjects in which two endings differ, in a fixed order.
func (e ending) differing(other ending) []subject {
	both := maps.Clone(e)
	maps.Copy(both, other)
	subjects := slices.SortedFunc(maps.Keys(both), func(a, b subject) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return slices.DeleteFunc(subjects, func(s subject) bool { return slices.EqualFunc(e[s], other[s], maps.Equal) })
}

// differingColumn returns the first column that does not hold the same values in two tables of one size, with a value of each.
func differingColumn(a, b []row) (column, inA, inB string) {
	valuesOf := func(rows []row) (values []string) {
		for _, r := range rows {
			values = append(values, r[column])
		}
		return slices.Sorted(slices.Values(values))
	}
	for _, column = range slices.Sorted(maps.Keys(a[0])) {
		others := valuesOf(b)
		for i, value := range valuesOf(a) {
			if value != others[i] {
				return column, value, others[i]
			}
		}
	}
	return "*", fmt.Sprint(a), fmt.Sprint(b)
}

// differenceFrom has a sentence or two for each difference.
func (e ending) differenceFrom(clean ending) string {
	if e == nil || clean == nil {
		return ""
	}
	var lines []string
	for _, s := range e.differing(clean) {
		got, want := e[s], clean[s]
		switch {
		case s.keys != "":
			lines = append(lines, fmt.Sprintf("The distinct %s number %d. The clean run has %d.", s.keys, len(got), len(want)))
		case len(got) != len(want):
			lines = append(lines, fmt.Sprintf("%s has %s. The clean run has %d.", s.name(), english.Plural(len(got), "row", ""), len(want)))
		default:
			column, value, wanted := differingColumn(got, want)
			lines = append(lines, fmt.Sprintf("%s.%s is %.300q. The clean run has %.300q.", s.name(), column, value, wanted))
		}
	}
	return strings.Join(lines, "\n")
}

func (s subject) name() string {
	if leftInLibrary[s.table] != "" {
		return "The list of " + s.service + "'s " + s.table
	}
	return s.table
}

// checkComparable refuses a flow whose clean runs differ.
func (e ending) checkComparable(other ending) error {
	differing := e.differing(other)
	if len(differing) == 0 {
		return nil
	}
	s := differing[0]
	if s.keys != "" {
		return fmt.Errorf("two clean runs differ in how many %s they have, so the flow cannot be compared", s.keys)
	}
	varies := s.table
	if len(e[s]) == len(other[s]) {
		column, _, _ := differingColumn(e[s], other[s])
		varies = strings.TrimSuffix(varies+"."+column, ".*")
	}
	return fmt.Errorf("two clean runs differ in %s of %s. If that is as it should be, add this line to %s:\n\nignore: [%[1]s]",
		varies, s.service, manifest.File)
}
