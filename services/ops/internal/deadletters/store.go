// Package deadletters is the parking lot: it keeps dead letters, shows them, and sends them back or gives them up.
package deadletters

import (
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/services"
	"example.com/orderflow/services/ops/internal/store"
)

// maxName bounds the copies of a message's ids that are kept as text.
const maxName = 512

// Store is one replica's access to it.
type Store struct {
	// Discarded is notified after each discard.
	Discarded loop.Signal

	db        database.DB
	directory *services.Directory
	log       *slog.Logger
	returns   prometheus.Counter
	arrived   loop.Signal
}

// New connects to nothing.
func New(directory *services.Directory, log *slog.Logger, metrics prometheus.Registerer) *Store {
	return &Store{
		db: directory.DB, directory: directory, log: log, Discarded: loop.NewSignal(), arrived: loop.NewSignal(),
		returns: promauto.With(metrics).NewCounter(prometheus.CounterOpts{
			Name: "ops_automatic_returns_total", Help: "Overflowed and expired messages sent back to their queue.",
		}),
	}
}

// Jobs lists its unattended work.
func (l *Store) Jobs() []loop.Job {
	return []loop.Job{
		{Name: "draining dlq", Step: l.drain},
		{Name: "returning shed messages", Every: returnEvery, Wake: l.arrived, Step: l.returnShed},
		{Name: "telling subscribers of discards", Every: tellEvery, Step: l.tellSubscribers},
	}
}

// Reasons lists why a message can be dead-lettered.
func Reasons() []string {
	return []string{"failed", "unreadable", "overflowed", "expired", "unroutable"}
}

// Letters converts the result of a query.
func Letters(rows []store.Letter, err error) ([]opsapi.Letter, error) {
	letters := make([]opsapi.Letter, len(rows))
	for i, row := range rows {
		letters[i] = opsapi.Letter(row)
	}
	return letters, err
}

// MessageIDs lists the letters' message ids.
func MessageIDs(letters []opsapi.Letter) []string {
	ids := make([]string, len(letters))
	for i, letter := range letters {
		ids[i] = letter.MessageID
	}
	return ids
}

func letterIDs(letters []opsapi.Letter) []int64 {
	ids := make([]int64, len(letters))
	for i, letter := range letters {
		ids[i] = letter.ID
	}
	return ids
}
