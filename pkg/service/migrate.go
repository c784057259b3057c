package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/program"
	"example.com/orderflow/internal/retry"
	"example.com/orderflow/pkg/loop"
)

// histories lists the migrations that the service needs. Without an App, those are all.
func (s Spec) histories(app *App) []postgres.History {
	all := postgres.LibraryHistories()
	for i, h := range all[1:] {
		all[i+1].IfBegun = app != nil && !app.Bus.Wiring().Migrations[h.Owner]
	}
	if s.Migrations != nil {
		all = append(all, postgres.History{Owner: s.Name, Files: s.Migrations})
	}
	return all
}

// migrateOnly needs no setting but the database's.
func migrateOnly(ctx context.Context, spec Spec, setup func(*App) error) error {
	if err := program.LoadSettingFiles("DATABASE_URL", "MIGRATION_DATABASE_URL"); err != nil {
		return err
	}
	s := settings{DatabaseURL: os.Getenv("DATABASE_URL"), MigrationDatabaseURL: os.Getenv("MIGRATION_DATABASE_URL")}
	setting, url := s.migrationURL()
	if _, err := pgxpool.ParseConfig(url); err != nil || url == "" {
		return fmt.Errorf("%s must be a URL such as postgres://user:password@host:5432/database", setting)
	}
	app, err := rehearse(ctx, spec, setup)
	if err != nil { // without its other settings, there is no telling what it uses
		app = nil
	}
	log := installLogger(os.Stdout, spec.Name, slog.LevelInfo)
	if err := migrate(ctx, spec.histories(app), s); err != nil {
		return err
	}
	log.Info("migrated")
	return nil
}

func migrate(ctx context.Context, histories []postgres.History, s settings) error {
	setting, url := s.migrationURL()
	return awaitDatabase(ctx, setting, func() error { return postgres.Migrate(ctx, url, histories...) })
}

// prepareDatabase returns once the service can work with its database.
func (a *App) prepareDatabase(ctx context.Context, spec Spec, s settings) error {
	if s.AutoMigrate {
		if err := migrate(ctx, spec.histories(a), s); err != nil {
			return err
		}
	}
	return awaitDatabase(ctx, "DATABASE_URL", func() error {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		defer cancel()
		server, err := postgres.Describe(ctx, a.Pool)
		if err != nil {
			return postgres.Advise(err)
		}
		if err := cmp.Or(server.Unfit(), checkMigrated(ctx, spec, a, a.Pool)); err != nil {
			return err
		}
		if risk := server.Risk(s.DurableStorage); risk != nil {
			a.Log.Warn("the database is not durable", "error", risk)
		}
		hasJobs, err := postgres.HasBegun(ctx, a.Pool, postgres.JobsHistory)
		if err == nil && !hasJobs {
			a.Bus.Wiring().Jobs = nil
		}
		return err
	})
}

func checkMigrated(ctx context.Context, spec Spec, app *App, pool *pgxpool.Pool) error {
	for _, h := range spec.histories(app) {
		err := postgres.CheckMigrated(ctx, pool, h)
		if errors.Is(err, postgres.ErrBehind) {
			return fmt.Errorf("%w; run \"%s migrate\" on this database", err, spec.Name)
		}
		if err != nil {
			return postgres.Advise(err)
		}
	}
	return nil
}

// awaitDatabase waits out a database that is down, but not one that refuses us: no wait cures a wrong password.
func awaitDatabase(ctx context.Context, setting string, try func() error) error {
	for waits := retry.Reconnecting(); ; {
		err := try()
		refused := postgres.HasCode(err,
			pgerrcode.InvalidPassword, pgerrcode.InvalidAuthorizationSpecification, pgerrcode.InvalidCatalogName, pgerrcode.InsufficientPrivilege)
		mayPass := postgres.Unavailable(err) || errors.Is(err, postgres.ErrBehind)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case refused || !mayPass:
			return fmt.Errorf("%s: %w", setting, err)
		}
		slog.Warn("waiting for the database", "setting", setting, "error", err)
		loop.Sleep(ctx, waits.NextBackOff())
	}
}
