package pacing

import (
	"sync/atomic"

	"example.com/orderflow/pkg/loop"
)

// Doorbell wakes the relay, and lets it tell that from its own polling.
type Doorbell struct {
	Signal loop.Signal
	rung   atomic.Bool
}

// NewDoorbell returns one that has not been rung.
func NewDoorbell() *Doorbell { return &Doorbell{Signal: loop.NewSignal()} }

// Ring says that rows are waiting. It never blocks.
func (d *Doorbell) Ring() {
	d.rung.Store(true)
	d.Signal.Notify()
}

// Answer says that the relay is about to look at the table.
func (d *Doorbell) Answer() { d.rung.Store(false) }

// IsRinging reports whether it has been rung since the last answer.
func (d *Doorbell) IsRinging() bool { return d.rung.Load() }
