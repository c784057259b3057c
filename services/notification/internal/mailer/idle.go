package mailer

import (
	"sync"
	"time"

	"github.com/wneessen/go-mail/smtp"
)

const idleTime = 2 * time.Second

// idleConnections keeps connections from one email to the next, and says goodbye on those that are not needed.
type idleConnections struct {
	mu      sync.Mutex
	goodbye map[*smtp.Client]*time.Timer
}

func (i *idleConnections) put(conn *smtp.Client) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.goodbye == nil {
		i.goodbye = map[*smtp.Client]*time.Timer{}
	}
	i.goodbye[conn] = time.AfterFunc(idleTime, func() {
		i.mu.Lock()
		delete(i.goodbye, conn)
		i.mu.Unlock()
		_ = conn.Quit()
		_ = conn.Close()
	})
}

// take returns nil if there is none.
func (i *idleConnections) take() *smtp.Client {
	i.mu.Lock()
	defer i.mu.Unlock()
	for conn, timer := range i.goodbye {
		if inTime := timer.Stop(); inTime {
			delete(i.goodbye, conn)
			return conn
		}
	}
	return nil
}
