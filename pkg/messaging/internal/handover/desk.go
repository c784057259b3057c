// Package handover passes events from the commits that write them to the relay, in memory.
//
// The last statement before COMMIT reserves the event's row, so that no relay claims it for a second, and only a row
// that it returns is handed over. If anything goes wrong, nothing needs undoing: the reservation ends, and the row is
// claimed like any other.
package handover

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/messaging/internal/pacing"
	"example.com/orderflow/pkg/messaging/internal/store"
)

const (
	// Lease is how long a row is reserved.
	Lease = time.Second
	// freshFor leaves the rest of the lease for the broker's confirm and the mark.
	freshFor = Lease / 2
	// maxInHand sends a burst to the table, from which it goes in batches.
	maxInHand = 4
	// maxBody bounds the memory that sent events take until they are marked.
	maxBody = 64 << 10
)

// Desk is where commits leave their events. It takes none until the relay opens it.
type Desk struct {
	doorbell *pacing.Doorbell

	mu sync.Mutex
	// places is how many more events it will take.
	places int
	// inHand counts the events that are committing, and those that wait.
	inHand  int
	waiting []event
}

type event struct {
	row      store.ClaimOutboxRow
	reserved time.Time
}

// NewDesk returns a closed one.
func NewDesk(doorbell *pacing.Doorbell) *Desk { return &Desk{doorbell: doorbell} }

// Open lets it take that many events.
func (d *Desk) Open(places int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.places = places
}

// Close does not affect the events that already have a place.
func (d *Desk) Close() { d.Open(0) }

// Written is the notice of an event that has been enqueued.
type Written struct {
	ID    uuid.UUID
	Bytes int
}

// IsNotice makes it a [transaction.Notice].
func (Written) IsNotice() {}

// Reserve adds the reservation to a batch that is about to commit, or returns nil if the event must go by the table.
func (d *Desk) Reserve(written Written, batch *pgx.Batch) (ended func(committed bool)) {
	if written.Bytes > maxBody || !d.takePlace() {
		return nil
	}
	reserved := time.Now()
	var rows []store.ClaimOutboxRow
	batch.Queue(postgres.PlanByIndex)
	_, _ = store.New(postgres.Queuing{Batch: batch}).Reserve(context.Background(), store.ReserveParams{MessageID: written.ID, Lease: Lease})
	postgres.ReadLast(batch, &rows)
	return func(committed bool) {
		d.mu.Lock()
		defer d.mu.Unlock()
		if !committed || len(rows) == 0 {
			d.inHand--
			d.doorbell.Ring()
			return
		}
		d.waiting = append(d.waiting, event{row: rows[0], reserved: reserved})
		d.doorbell.Signal.Notify()
	}
}

func (d *Desk) takePlace() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	wouldOvertake := d.doorbell.IsRinging()
	if wouldOvertake || d.places == 0 || d.inHand == maxInHand {
		return false
	}
	d.places--
	d.inHand++
	return true
}

// Take returns the events that wait, in the order of their commits. It leaves to the table any that have waited so long
// that another relay may claim them before they are marked.
func (d *Desk) Take() (rows []store.ClaimOutboxRow) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, e := range d.waiting {
		if time.Since(e.reserved) < freshFor {
			rows = append(rows, e.row)
		} else {
			time.AfterFunc(Lease, d.doorbell.Ring)
		}
	}
	d.inHand -= len(d.waiting)
	d.waiting = nil
	return rows
}
