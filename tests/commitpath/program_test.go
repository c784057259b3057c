package commitpath_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

type verb string

const (
	write      verb = "write"
	look       verb = "look"
	query      verb = "query"
	savepoint  verb = "savepoint"
	rollBack   verb = "roll back to"
	release    verb = "release"
	enqueue    verb = "enqueue"
	add        verb = "add"
	cancel     verb = "cancel"
	fail       verb = "fail"
	tooLate    verb = "write under a cancelled context"
	giveUp     verb = "return an error"
	refusedRow verb = "write a row that the commit refuses"
)

type step struct {
	verb     verb
	name     string
	deferred bool
}

// program is what one transaction does. If hangsUp is set, the caller's context ends at about the time of the commit.
type program struct {
	steps   []step
	hangsUp bool
}

func (p program) String() string {
	var lines []string
	for _, s := range p.steps {
		lines = append(lines, fmt.Sprintf("%s %s (deferred: %t)", s.verb, s.name, s.deferred))
	}
	return fmt.Sprintf("%s\nhangs up: %t", strings.Join(lines, "\n"), p.hangsUp)
}

func generate(random *rand.Rand) (p program) {
	common := []verb{write, write, look, look, query, savepoint, savepoint, enqueue, enqueue, enqueue, add, add, add, cancel}
	rare := []verb{fail, fail, tooLate, giveUp, refusedRow}
	defersAll, savepoints := random.IntN(3) == 0, 0
	for i := range 1 + random.IntN(10) {
		s := step{verb: common[random.IntN(len(common))], name: fmt.Sprint(i), deferred: defersAll || random.IntN(2) == 0}
		switch chance := random.IntN(20); {
		case chance == 0:
			s.verb = rare[random.IntN(len(rare))]
		case savepoints > 0 && chance < 7:
			s.verb, s.name = rollBack, fmt.Sprint("s", 1+random.IntN(savepoints))
		case savepoints > 0 && chance == 7:
			s.verb, s.name = release, fmt.Sprint("s", savepoints)
		}
		switch s.verb {
		case savepoint:
			savepoints++
			s.name = fmt.Sprint("s", savepoints)
		case add, cancel:
			s.name = fmt.Sprint("key", random.IntN(3))
		case fail:
			if savepoints > 0 { // and recover from it
				p.steps = append(p.steps, s)
				s = step{verb: rollBack, name: fmt.Sprint("s", savepoints), deferred: random.IntN(2) == 0}
			}
		}
		p.steps = append(p.steps, s)
	}
	p.hangsUp = random.IntN(5) == 0
	return p
}

// target is a transaction that a program can run in. Everything that it writes is marked with the id of the run.
type target interface {
	exec(ctx context.Context, deferred bool, sql string, args ...any) error
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	enqueue(ctx context.Context, run, name string) error
	add(ctx context.Context, run, key, name string) error
	cancel(ctx context.Context, run, key string) error
	// tables hold the events and the jobs.
	tables() (events, jobs string)
}

// runIn ignores the error of a statement that is sent at once, as careless code does. Any other ends the program.
func (p program) runIn(ctx context.Context, tx target, run string) error {
	for i, s := range p.steps {
		if err := s.runIn(ctx, tx, run, i); err != nil {
			return err
		}
	}
	return nil
}

func (s step) runIn(ctx context.Context, tx target, run string, place int) error {
	const note = "INSERT INTO notes (run, note) VALUES ($1, $2)"
	events, jobs := tx.tables()
	counts := fmt.Sprintf(`concat_ws(' ', (SELECT count(*) FROM notes WHERE run = $1),
		(SELECT count(*) FROM %s WHERE aggregate_id = $1), (SELECT count(*) FROM %s WHERE aggregate_id = $1))`, events, jobs)
	exec := func(sql string, args ...any) error {
		if err := tx.exec(ctx, s.deferred, sql, args...); s.deferred {
			return err
		}
		return nil
	}
	switch s.verb {
	case write:
		return exec(note, run, s.name)
	case look:
		return exec("INSERT INTO notes (run, note) SELECT $1, "+counts, run)
	case query:
		var seen string
		if err := tx.QueryRow(ctx, "SELECT "+counts, run).Scan(&seen); err != nil {
			return err
		}
		return exec(note, run, seen)
	case savepoint:
		return exec("SAVEPOINT " + s.name)
	case rollBack:
		return exec("ROLLBACK TO " + s.name)
	case release:
		return exec("RELEASE " + s.name)
	case fail:
		return exec(note, run, nil)
	case refusedRow:
		return exec("INSERT INTO checked_at_commit VALUES ($1), ($1)", run)
	case tooLate:
		ended, end := context.WithCancel(ctx)
		end()
		_ = tx.exec(ended, false, note, run, s.name)
		return nil
	case enqueue:
		return tx.enqueue(ctx, run, s.name)
	case add:
		return tx.add(ctx, run, run+s.name, fmt.Sprint(place))
	case cancel:
		return tx.cancel(ctx, run, run+s.name)
	}
	return errors.New("the program gave up")
}

// plain is the reference: pgx's own transaction, which sends every statement at once.
type plain struct{ pgx.Tx }

func (tx plain) tables() (events, jobs string) { return "plain_events", "plain_jobs" }

func (tx plain) exec(ctx context.Context, _ bool, sql string, args ...any) error {
	_, err := tx.Exec(ctx, sql, args...)
	return err
}

func (tx plain) enqueue(ctx context.Context, run, name string) error {
	return tx.exec(ctx, false, "INSERT INTO plain_events VALUES ($1, $2)", run, name)
}

func (tx plain) add(ctx context.Context, run, key, name string) error {
	return tx.exec(ctx, false, "INSERT INTO plain_jobs VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", run, key, name)
}

func (tx plain) cancel(ctx context.Context, _, key string) error {
	return tx.exec(ctx, false, "UPDATE plain_jobs SET key = NULL WHERE key = $1", key)
}

type lent struct{ messaging.Tx }

func (tx lent) tables() (events, jobs string) { return "messaging_outbox", "messaging_jobs" }

func (tx lent) exec(ctx context.Context, deferred bool, sql string, args ...any) (err error) {
	if deferred {
		_, err = tx.Deferred().Exec(ctx, sql, args...)
	} else {
		_, err = tx.Exec(ctx, sql, args...)
	}
	return err
}

func (tx lent) enqueue(ctx context.Context, run, name string) error {
	return messaging.Enqueue(ctx, tx.Tx, happened{Run: run, Name: name})
}

func (tx lent) add(ctx context.Context, run, key, name string) error {
	return jobs.Add(ctx, tx.Tx, call{Run: run, Name: name}, jobs.Key(key))
}

func (tx lent) cancel(ctx context.Context, _, key string) error {
	_, err := jobs.Cancel[call](ctx, tx.Tx, key)
	return err
}
