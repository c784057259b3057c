package login

import (
	"hash/maphash"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	freeTries = 5
	// TryEvery is how often a password may be tried after those.
	TryEvery = 3 * time.Second
	// buckets bounds the memory, however many names are tried.
	buckets = 1 << 14
)

// throttle slows the guessing of one name's password from one address, so it cannot lock that person out elsewhere.
type throttle struct {
	mu       sync.Mutex
	seed     maphash.Seed
	limiters map[uint64]*rate.Limiter
}

func newThrottle() *throttle {
	return &throttle{seed: maphash.MakeSeed(), limiters: map[uint64]*rate.Limiter{}}
}

// judge refuses a right password too while it is too soon. Otherwise a guesser would not have to wait.
func (t *throttle) judge(r *http.Request, name string, right bool) error {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	bucket := maphash.String(t.seed, address+" "+name) % buckets
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.limiters[bucket] == nil {
		t.limiters[bucket] = rate.NewLimiter(rate.Every(TryEvery), freeTries)
	}
	switch limiter := t.limiters[bucket]; {
	case limiter.Tokens() < 1:
		return ErrTooManyTries
	case !right:
		limiter.Allow()
		return ErrWrongPassword
	}
	return nil
}
