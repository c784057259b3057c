package transaction

import (
	"context"
	"regexp"
	"strings"

	"example.com/orderflow/internal/postgres"
)

// The end of a transaction undoes SET LOCAL and the like. It does not undo a plain SET, a temporary table or a session's
// advisory lock, which would reach whoever takes the connection next. So a transaction that has run a user's statement
// puts the session back as it found it. postgres.Session knows how, and this file tells it what the user has done.

// use is what the user's code has done with the connection.
type use struct {
	// worst is the nature of their least sociable statement, until the session has been put back.
	worst nature
	// spoiled means that it cannot be put back, so the connection is closed.
	spoiled bool
}

func (u *use) note(n nature)    { u.worst = max(u.worst, n) }
func (u *use) needsReset() bool { return u.worst > ofLibrary }

var (
	// customSetting finds the name in SET app.tenant, in RESET and in set_config.
	customSetting = regexp.MustCompile(`(?:\b(?:re)?set\s+(?:session\s+|local\s+)?|set_config"?\s*\(\s*')("?\w+"?(?:\."?\w+"?)+)`)
	dottedName    = regexp.MustCompile(`^\w+(?:\.\w+)+$`)
	// changesPrepared finds what no reset can undo without dropping pgx's own prepared statements.
	changesPrepared = regexp.MustCompile(`(?m)(?:^|;|\*/)\s*(?:prepare|deallocate)\b`)
	// changesSetUp finds what may undo, or add to, something that the pool has set up and that is not a setting.
	changesSetUp = regexp.MustCompile(`(?m)(?:^|;|\*/)\s*(?:reset\s+all|discard|listen|unlisten|declare|close|(?:create|drop)\b)`)
)

// noteUse is called before each statement of a user's is sent.
func (t *Tx) noteUse(ctx context.Context, s statement) error {
	t.use.note(s.nature)
	if s.nature != standsAlone {
		return nil
	}
	text := strings.ToLower(s.sql)
	touchesSetUp := changesSetUp.MatchString(text) || takesSessionLock(text)
	losesSettings := t.session.IsSetUp() && strings.Contains(text, "reset all")
	if changesPrepared.MatchString(text) || losesSettings || touchesSetUp && t.session.HoldsObjects() {
		t.use.spoiled = true
	}
	if !t.session.IsSetUp() || t.status() == statusFailed {
		return nil
	}
	return t.session.Watch(ctx, t.conn, customSettingsIn(text, s.args))
}

func customSettingsIn(text string, args []any) (names []string) {
	for _, match := range customSetting.FindAllStringSubmatch(text, -1) {
		names = append(names, strings.ReplaceAll(match[1], `"`, ""))
	}
	if nameIsArgument := strings.Contains(strings.Join(strings.Fields(text), ""), "set_config($"); nameIsArgument {
		for _, argument := range args {
			if name, ok := argument.(string); ok && dottedName.MatchString(name) {
				names = append(names, strings.ToLower(name))
			}
		}
	}
	return names
}

// rollBack ends the transaction unless it has ended, and reports whether the connection is fit for others.
func (t *Tx) rollBack(ctx context.Context) (fit bool) {
	var err error
	switch {
	case t.conn.IsClosed():
		return false
	case t.use.needsReset():
		err = t.session.RollBackAndReset(ctx, t.conn)
	case t.status() != statusNone:
		_, err = t.conn.Exec(ctx, "ROLLBACK")
	}
	t.lost = t.conn.IsClosed()
	if postgres.Demoted(t.conn.PgConn()) {
		t.db.Pool.Reset() // only new connections find the new primary
	}
	return err == nil && !t.use.spoiled && !t.session.IsOverfull()
}
