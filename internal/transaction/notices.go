package transaction

// Listeners hear the notices of one process's transactions. Add them before any transaction begins.
type Listeners struct{ all []func(topic string) }

// Add has f called for each notice. f must not block.
func (l *Listeners) Add(f func(topic string)) { l.all = append(l.all, f) }

// Tell calls them all.
func (l *Listeners) Tell(topic string) {
	for _, listener := range l.all {
		listener(topic)
	}
}

// Listeners are those of the transaction's DB.
func (t *Tx) Listeners() *Listeners { return t.db.Listeners }

// Notify tells the listeners once the transaction has committed. A crash can skip that, so it suits only a
// worker that also polls.
func (t *Tx) Notify(topic string) { t.OnCommit(func() { t.db.Listeners.Tell(topic) }) }
