package transaction

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// AsSQL returns the transaction for database/sql. It cannot be committed or rolled back, and it ends with the handle.
func (h *Handle) AsSQL() *sql.Tx {
	tx, end := beginSQL(h.AsPgx())
	h.tx.queueing.Lock()
	defer h.tx.queueing.Unlock()
	if h.atEnd = append(h.atEnd, end); h.Ended() {
		end()
	}
	return tx
}

// AsSQL returns the transaction for database/sql.
func (j *Joined) AsSQL() *sql.Tx {
	if original, isSQL := j.Tx.(OverSQL); isSQL {
		return original.SQL
	}
	tx, end := beginSQL(j.Tx)
	time.AfterFunc(maxWatchAge, end) // nothing says when its caller has done with it
	return tx
}

// beginSQL opens a database whose one connection is the transaction.
func beginSQL(tx pgx.Tx) (_ *sql.Tx, end func()) {
	db := sql.OpenDB(sqlConn{tx})
	ctx, cancel := context.WithCancel(context.Background())
	begun, _ := db.BeginTx(ctx, nil) // which sends nothing, and so cannot fail
	return begun, func() {
		cancel()
		go func() { _ = db.Close() }() // which would wait for a statement that is still running
	}
}

// sqlConn is the connector, the connection and the transaction of database/sql's driver interface.
type sqlConn struct{ tx pgx.Tx }

func (c sqlConn) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (c sqlConn) Driver() driver.Driver                        { return nil }
func (c sqlConn) Close() error                                 { return nil }
func (c sqlConn) Begin() (driver.Tx, error)                    { return c, nil }
func (c sqlConn) Commit() error                                { return errNotOwner }
func (c sqlConn) Rollback() error                              { return errNotOwner }
func (c sqlConn) CheckNamedValue(*driver.NamedValue) error     { return nil } // pgx encodes the arguments
func (c sqlConn) Prepare(query string) (driver.Stmt, error)    { return sqlStatement{c, query}, nil }

// sqlStatement leaves the preparing to pgx.
type sqlStatement struct {
	sqlConn
	query string
}

func (sqlStatement) NumInput() int                              { return -1 }
func (sqlStatement) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }
func (sqlStatement) Query([]driver.Value) (driver.Rows, error)  { return nil, errors.ErrUnsupported }

func valuesOf(named []driver.NamedValue) (args []any) {
	for _, argument := range named {
		args = append(args, argument.Value)
	}
	return args
}

func (s sqlStatement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	tag, err := s.tx.Exec(ctx, s.query, valuesOf(args)...)
	return driver.RowsAffected(tag.RowsAffected()), err
}

func (s sqlStatement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := s.tx.Query(ctx, s.query, slices.Insert(valuesOf(args), 0, any(pgx.QueryResultFormats{pgx.TextFormatCode}))...)
	if err != nil {
		return nil, err
	}
	hasFirst := rows.Next() // which also brings the columns, or the statement's error
	return &driverRows{rows: rows, isAhead: hasFirst}, rows.Err()
}

type driverRows struct {
	rows    pgx.Rows
	isAhead bool
}

func (r *driverRows) Columns() (names []string) {
	for _, field := range r.rows.FieldDescriptions() {
		names = append(names, field.Name)
	}
	return names
}

func (r *driverRows) Close() error {
	r.rows.Close()
	return r.rows.Err()
}

func (r *driverRows) Next(into []driver.Value) (err error) {
	if !r.isAhead && !r.rows.Next() {
		return cmp.Or(r.rows.Err(), io.EOF)
	}
	r.isAhead = false
	types := r.rows.Conn().TypeMap()
	for i, text := range r.rows.RawValues() {
		oid := r.rows.FieldDescriptions()[i].DataTypeOID
		switch known, isKnown := types.TypeForOID(oid); {
		case text == nil:
			into[i] = nil
		case isKnown:
			into[i], err = known.Codec.DecodeDatabaseSQLValue(types, oid, pgtype.TextFormatCode, text)
		default:
			into[i] = string(text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
