package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"syscall"
	"time"

	"example.com/orderflow/dev/chaos/drill"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/web"
)

const (
	// Faults last about this long, so by default they overlap.
	meanHold = time.Second
	lag      = 20 * time.Millisecond
)

// fault is something to do to a target, and how to undo it. A target suffers one fault at a time.
type fault struct {
	name, target string
	do, undo     func() error
}

func (r *run) draw(ctx context.Context, random *rand.Rand) fault {
	replica := r.system.Replicas()[random.IntN(len(r.system.Replicas()))]
	if r.books != nil && (replica.Name == provider || random.IntN(3) == 0) { // killing it would lose its books
		return r.drawProviderFault(ctx, random)
	}
	at := random.IntN(len(r.brokers))
	node, link, linkName := r.servers.Rabbits[at], r.brokers[at], "broker"
	if random.IntN(2) == 0 {
		link, linkName = r.database, "database"
	}
	queue := []string{events.SummaryQueue, events.NotificationQueue}[random.IntN(2)]
	always := func(f func()) func() error { return func() error { f(); return nil } }
	signal := func(s syscall.Signal) func() error { return always(func() { replica.Signal(s) }) }
	restart := func(p interface{ Start(context.Context) error }) func() error {
		return func() error { return p.Start(ctx) }
	}
	nothing := always(func() {})

	switch n := random.IntN(100); {
	case n < 32:
		return fault{"kill " + replica.Name, replica.Name, always(replica.Kill), replica.Launch}
	case n < 46:
		return fault{"pause " + replica.Name, replica.Name, signal(syscall.SIGSTOP), signal(syscall.SIGCONT)}
	case n < 54:
		return fault{"kill " + node.Name, "rabbitmq", always(node.Kill), restart(node)}
	case n < 60:
		return fault{"kill postgres", "postgres", always(r.servers.Postgres.Kill), restart(r.servers.Postgres)}
	case n < 66:
		return fault{"stop the mail server", "mailpit", always(r.servers.Mailpit.Stop), restart(r.servers.Mailpit)}
	case n < 79:
		return fault{"cut the " + linkName + " connections", linkName, link.Cut, nothing}
	case n < 83:
		return fault{"slow the " + linkName + " connections", linkName, func() error { return link.Slow(lag) }, link.Cut}
	case n < 87:
		return fault{"black-hole the " + linkName + " connections", linkName, link.BlackHole, link.Cut}
	case n < 92:
		return fault{"raise a memory alarm on " + node.Name, "rabbitmq", func() error { return node.Alarm(true) }, func() error { return node.Alarm(false) }}
	}
	return fault{"replay recent events to " + queue, "replay", func() error { return r.replay(ctx, queue) }, nothing}
}

// errMissed is a fault that did not happen, because another was in its way.
var errMissed = errors.New("missed")

func (r *run) replay(ctx context.Context, queue string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if _, err := web.Post[opsapi.Resent](ctx, r.ops(), "/api/resend", opsapi.Resend{Queue: queue, From: time.Now().Add(-3 * time.Second), Intent: opsapi.Intent{Reason: "chaos"}}); err != nil {
		return errMissed
	}
	return nil
}

// inject draws faults until storm ends, and returns once all are undone and recovered from.
func (r *run) inject(ctx, storm context.Context) {
	random := rand.New(rand.NewPCG(r.Seed, customers))
	var busy sync.Map
	var active sync.WaitGroup
	disasters := 0
	for n := 0; loop.Sleep(storm, time.Duration(random.Int64N(int64(2*r.FaultEvery)))); n++ {
		f, hold := r.draw(ctx, random), time.Duration(random.Int64N(int64(2*meanHold)))
		disasterIsDue := r.Disasters && n >= disasters*disasterEvery+1
		if disasterIsDue {
			f = r.disaster(ctx, disasters)
		}
		if _, taken := busy.LoadOrStore(f.target, true); taken {
			continue
		}
		if disasterIsDue {
			disasters++
		}
		active.Go(func() {
			r.say("%s", f.name)
			err := f.do()
			loop.Sleep(ctx, hold)
			err = errors.Join(err, f.undo())
			busy.Delete(f.target)
			if errors.Is(err, errMissed) {
				return
			} else if err != nil {
				r.fail(fmt.Errorf("%s: %w", f.name, err))
				return
			}
			r.countFault()
			r.timeRecovery(ctx, n)
		})
	}
	active.Wait()
	for _, replica := range r.system.Replicas() {
		if !replica.Running() && !strings.HasPrefix(replica.Name, drill.Name) {
			r.fail(fmt.Errorf("%s exited by itself. Its log ends:\n%s", replica.Name, replica.LogTail()))
		}
	}
}
