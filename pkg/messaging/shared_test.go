package messaging_test

import (
	"context"
	"database/sql/driver"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/messaging"
)

const noteStep = "INSERT INTO effects (parcel, step) VALUES ($1, $2)"

// share has n callers at once each write a row and an event, and then do whatever else also does. It returns their errors.
func share(n *node, callers int, also func(i int, tx messaging.Tx) error) []error {
	results := make([]error, callers)
	var calling sync.WaitGroup
	for i := range callers {
		calling.Go(func() {
			ctx, parcel := n.t.Context(), fmt.Sprint("p", i)
			results[i] = n.InSharedTx(ctx, func(tx messaging.Tx) error {
				_, _ = tx.Deferred().Exec(ctx, noteStep, parcel, i)
				_ = messaging.Enqueue(ctx, tx, scanned{Parcel: parcel, Step: i})
				return also(i, tx)
			})
		})
	}
	calling.Wait()
	return results
}

func TestCallersShareCommitsAndEachHasItsOwnEvent(t *testing.T) {
	r := newRig(t)
	for _, err := range share(r.node(true), 200, func(int, messaging.Tx) error { return nil }) {
		require.NoError(t, err)
	}
	assert.Less(t, r.Int(db, "SELECT count(DISTINCT xmin::text) FROM effects"), 200)
	assert.Equal(t, 200, r.Int(db, `SELECT count(*) FROM effects e JOIN messaging_outbox o ON o.xmin = e.xmin AND o.aggregate_id = e.parcel
		WHERE convert_from(o.body, 'UTF8') = format('{"parcel":"%s","step":%s}', parcel, step)`))
}

type unencodable struct{}

func (unencodable) Value() (driver.Value, error) { return nil, fmt.Errorf("no value") }

func TestCallerThatFailsInASharedCommitFailsAlone(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	failing := map[int][]any{10: {"SELECT 1 / 0"}, 30: {noteStep, "p", int64(3e9)}, 50: {noteStep, unencodable{}, 1}, 70: {"SELEKT"}}
	results := share(r.node(true), 100, func(i int, tx messaging.Tx) (err error) {
		if statement := failing[i]; statement != nil {
			_, err = tx.Deferred().Exec(ctx, statement[0].(string), statement[1:]...)
		} else if i%20 == 0 { // which needs a transaction of its own
			err = tx.QueryRow(ctx, "SELECT step FROM effects WHERE step = $1", i).Scan(new(int))
		}
		return err
	})
	for i, err := range results {
		assert.Equal(t, failing[i] != nil, err != nil, "%d: %v", i, err)
		assert.NotErrorIs(t, err, postgres.ErrUnavailable)
	}
	assert.Equal(t, []int{96, 96}, []int{r.Int(db, effects), r.Int(db, "SELECT count(*) FROM messaging_outbox")})
}

func TestCallerThatWaitsForALockHoldsNoOtherUp(t *testing.T) {
	r := newRig(t)
	r.Exec(db, "CREATE TABLE locked ()")
	lock, err := r.DB(db).Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = lock.Rollback(context.Background()) }()
	_, err = lock.Exec(t.Context(), "LOCK locked")
	require.NoError(t, err)

	n, ended := r.node(true), make(chan []error)
	go func() {
		ended <- share(n, 50, func(i int, tx messaging.Tx) (err error) {
			if i%20 == 0 {
				_, err = tx.Deferred().Exec(t.Context(), "INSERT INTO locked DEFAULT VALUES")
			}
			return err
		})
	}()
	r.AwaitInt(47, db, effects)
	require.NoError(t, lock.Rollback(t.Context()))
	assert.Equal(t, make([]error, 50), <-ended)
	assert.Equal(t, 50, r.Int(db, effects))
}

// cancelling ends its caller's context while the group is encoding it.
type cancelling struct{ cancel func() }

func (c cancelling) Value() (driver.Value, error) { c.cancel(); return "p", nil }

func TestCallerThatGivesUpInASharedCommitIsToldItsOutcome(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	err := r.node(true).InSharedTx(ctx, func(tx messaging.Tx) error {
		_, err := tx.Deferred().Exec(ctx, noteStep, cancelling{cancel}, 1)
		return err
	})
	require.NoError(t, err)
	assert.Equal(t, 1, r.Int(db, effects))
}
