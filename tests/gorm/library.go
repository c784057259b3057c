// Package library is a service that was written with GORM and goose, and has since taken on events, jobs and workflows.
package library

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow"
)

//go:embed migrations
var files embed.FS

// Migrate runs the library's migrations, which have histories of their own, and then the service's.
func Migrate(ctx context.Context, databaseURL string, db *sql.DB) error {
	migrations, _ := fs.Sub(files, "migrations")
	own, err := goose.NewProvider(goose.DialectPostgres, db, migrations)
	if err := cmp.Or(err, messaging.Migrate(ctx, databaseURL), jobs.Migrate(ctx, databaseURL), workflow.Migrate(ctx, databaseURL)); err != nil {
		return err
	}
	_, err = own.Up(ctx)
	return err
}

// Loan is a row, an event and the start of a workflow.
type Loan struct {
	ID     string
	Tenant string
	Due    time.Time
}

// EventType is "loan.made".
func (Loan) EventType() string { return "loan.made" }

// AggregateID is the loan's id.
func (l Loan) AggregateID() string { return l.ID }

// Entry is a line of the ledger. The database fills in its tenant.
type Entry struct {
	ID     int64
	LoanID string
}

// Receipt is the job of printing one.
type Receipt struct{ LoanID string }

// JobKind is "receipt".
func (Receipt) JobKind() string { return "receipt" }

// Service is the lending desk.
type Service struct {
	DB        *gorm.DB
	Bus       *messaging.Bus
	Reminders *workflow.Workflows[Loan]
}

// Lend commits a row, an event, a job and a workflow in GORM's own transaction, if check agrees.
func (s Service) Lend(ctx context.Context, loan Loan, check func() error) error {
	ctx = messaging.WithHeader(ctx, "tenant", loan.Tenant)
	return s.DB.WithContext(ctx).Transaction(func(db *gorm.DB) error {
		tx := s.Bus.JoinSQL(db.Statement.ConnPool.(*sql.Tx))
		return cmp.Or(
			db.Create(&loan).Error,
			messaging.Enqueue(ctx, tx, loan),
			jobs.Add(ctx, tx, Receipt{LoanID: loan.ID}),
			s.Reminders.Start(ctx, tx, loan.ID, loan),
			check(),
		)
	})
}

// in returns GORM on a transaction of the library's.
func (s Service) in(ctx context.Context, tx messaging.Tx) *gorm.DB {
	db := s.DB.Session(&gorm.Session{Context: ctx, SkipDefaultTransaction: true})
	db.Statement.ConnPool = messaging.SQLTx(tx)
	return db
}

// Book is the handler of a loan.
func (s Service) Book(ctx context.Context, tx messaging.Tx, m messaging.Message[Loan]) error {
	return s.in(ctx, tx).Create(&Entry{LoanID: m.Event.ID}).Error
}

// AsTenant is a middleware that tells each transaction whose it is.
func AsTenant(ctx context.Context, work messaging.Work, next func(context.Context) error) error {
	if work.Tx != nil {
		if _, err := work.Tx.Exec(ctx, "SELECT set_config('app.tenant', $1, true)", messaging.Header(ctx, "tenant")); err != nil {
			return err
		}
	}
	return next(ctx)
}
