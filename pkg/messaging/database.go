package messaging

import (
	"time"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/internal/transaction"
	"example.com/orderflow/pkg/messaging/internal/pacing"
	"example.com/orderflow/pkg/messaging/internal/store"
	"example.com/orderflow/pkg/messaging/internal/telemetry"
)

const (
	queryTimeout = transaction.QueryTimeout
	// drainGrace is how long work in progress may go on after Run's context ends.
	drainGrace = 5 * time.Second

	// noQueue is the queue of a transaction that is not a consumer's.
	noQueue = ""
)

// database is the service's database, with what its transactions need to know of the bus.
type database struct {
	*transaction.DB
	metrics *telemetry.Metrics
	// exchange is empty for a service that does not publish.
	exchange string
	sendsTo  []string
	// doorbell tells the relay that rows are waiting.
	doorbell *pacing.Doorbell
}

// queries runs each of the library's statements as a transaction of its own.
func (db *database) queries() *store.Queries { return store.New(postgres.ReadCommitted{Pool: db.Pool}) }

// queriesIn runs the library's own statements in tx. One with no result is sent with the next, or with the commit.
func queriesIn(tx *transaction.Tx) *store.Queries {
	return store.New(transaction.Eager{Loan: tx.Lend()})
}
