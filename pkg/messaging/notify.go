package messaging

import "example.com/orderflow/internal/transaction"

// Notify has the listeners of tx's bus called with topic once tx has committed. It reaches this process only,
// and a crash can skip it, so it is for waking a worker that also polls. Package jobs is built on it.
func Notify(tx Tx, topic string) {
	transaction.Of(tx).OnCommit(func() {
		for _, listener := range tx.base().db.listeners {
			listener(topic)
		}
	})
}

// Listen has f called for each [Notify]. Call it before the bus is used. f must not block.
func (b *Bus) Listen(f func(topic string)) { b.db.listeners = append(b.db.listeners, f) }
