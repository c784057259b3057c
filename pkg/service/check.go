package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/postgres"
)

const (
	checkTimeout = 20 * time.Second

	// These stand in for a URL that is missing or wrong. No such host can exist.
	noDatabase = "postgres://no-usable-database-url.invalid"
	noBroker   = "amqp://no-usable-amqp-url.invalid"
)

// probe tries one setting against its server.
type probe struct {
	setting string
	try     func(context.Context) error
}

// Check has the check subcommand try a setting of the service's own. try must change nothing.
func (a *App) Check(setting string, try func(ctx context.Context) error) {
	a.probes = append(a.probes, probe{setting, try})
}

// check goes on past each problem, as far as what is left allows.
func check(ctx context.Context, spec Spec, setup func(*App) error) error {
	s, settingsErr := loadSettings(spec)
	app, triesBroker, setupErr := wire(ctx, spec, s, setup)
	var probes []probe
	if s.DatabaseURL != "" {
		probes = append(probes, probe{"DATABASE_URL", func(ctx context.Context) error { return checkServing(ctx, spec, app, s) }})
	}
	if s.MigrationDatabaseURL != "" {
		probes = append(probes, probe{"MIGRATION_DATABASE_URL", func(ctx context.Context) error {
			return checkMigrating(ctx, s.MigrationDatabaseURL)
		}})
	}

	if triesBroker && s.AMQPURL != "" {
		probes = append(probes, probe{"AMQP_URL", app.Bus.Check})
	}
	if app != nil {
		probes = append(probes, app.probes...)
	}
	return errors.Join(settingsErr, setupErr, runProbes(ctx, probes))
}

// wire runs setup with stand-ins for what is wrong with the common settings, so that the service's own are checked too.
func wire(ctx context.Context, spec Spec, s settings, setup func(*App) error) (_ *App, hasBroker bool, err error) {
	if _, err := pgxpool.ParseConfig(s.DatabaseURL); err != nil || s.DatabaseURL == "" {
		s.DatabaseURL = noDatabase
	}
	s.AMQPURL = cmp.Or(s.AMQPURL, noBroker)
	s.Prefetch, s.OutboxRetention, s.InboxRetention = nil, 0, 0
	app, err := newApp(ctx, spec, s, os.Stderr)
	if err == nil {
		return app, true, app.setUp(setup)
	}
	s.AMQPURL = noBroker
	app, again := newApp(ctx, spec, s, os.Stderr)
	if again != nil {
		return nil, false, err
	}
	return app, false, errors.Join(err, app.setUp(setup))
}

func runProbes(ctx context.Context, probes []probe) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	results := make([]error, len(probes))
	var trying sync.WaitGroup
	for i, p := range probes {
		trying.Go(func() { results[i] = p.try(ctx) })
	}
	trying.Wait()

	var problems []error
	for i, p := range probes {
		if results[i] == nil {
			fmt.Println(p.setting + ": ok")
			continue
		}
		for line := range strings.SplitSeq(strings.ReplaceAll(results[i].Error(), "\n\t", " "), "\n") {
			problems = append(problems, fmt.Errorf("%s: %s", p.setting, line))
		}
	}
	return errors.Join(problems...)
}

func checkServing(ctx context.Context, spec Spec, app *App, s settings) error {
	pool, err := newPool(ctx, s.DatabaseURL)
	if err != nil {
		return err
	}
	server, err := postgres.Describe(ctx, pool)
	if err != nil {
		return postgres.Advise(err)
	}
	problems := []error{server.Unfit(), server.Risk(s.DurableStorage), checkPool(ctx, pool), postgres.CheckGrants(ctx, pool)}
	if !s.AutoMigrate {
		problems = append(problems, checkMigrated(ctx, spec, app, pool))
	} else if s.MigrationDatabaseURL == "" {
		problems = append(problems, server.CheckCreate())
	}
	return errors.Join(problems...)
}

func checkMigrating(ctx context.Context, url string) error {
	if _, err := pgxpool.ParseConfig(url); err != nil {
		return errors.New("it cannot be read")
	}
	conn, err := postgres.Connect(ctx, url)
	if err != nil {
		return postgres.Advise(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	server, err := postgres.Describe(ctx, conn)
	return errors.Join(err, server.Unfit(), server.CheckCreate(), postgres.Writable(ctx, conn))
}
