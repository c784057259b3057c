package crashtest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	amqp "github.com/rabbitmq/amqp091-go"

	"example.com/orderflow/dev/stack"
	"example.com/orderflow/internal/manifest"
)

const (
	// patience is how long a run may take.
	patience = 90 * time.Second
	// outsideURL, in a request's body, stands for a server that answers every call with 204.
	outsideURL = "$OUTSIDE_URL"
)

// World is one copy of the system, with its own databases, virtual host and proxies. It has one run after another.
type World struct {
	campaign  *campaign
	system    *stack.System
	listeners []net.Listener
	// fronts has the URL at which the client reaches each service, and outside that of outsideURL for its requests.
	fronts, outside map[string]string
	broker          *amqp.Connection

	// These are of the run that is under way.
	mu        sync.Mutex
	tape      *tape
	databases map[string]*pgx.Conn
	requests  int
}

func (c *campaign) newWorld(ctx context.Context) (w *World, err error) {
	name := "crash_" + strings.ToLower(rand.Text()[:8])
	w = &World{campaign: c, fronts: map[string]string{}, outside: map[string]string{}, system: &stack.System{
		Endpoints: c.servers, Name: name, VHost: name, Programs: c.Programs, Bin: filepath.Join(c.dir, "bin"), Logs: filepath.Join(c.dir, "logs", name),
		Env: append([]string{"RETRY_DELAYS=0s,50ms,100ms", "DATABASE_STORAGE_IS_DURABLE=true"}, c.Env...),
	}}
	if c.template != nil {
		w.system.Template = c.template.system.Database
	}
	c.mu.Lock()
	c.worlds = append(c.worlds, w)
	c.mu.Unlock()
	err = w.system.Provision(ctx)
	for _, program := range c.Programs {
		err = cmp.Or(err, w.putProxiesAround(program))
	}
	if err != nil {
		return nil, err
	}
	w.broker, err = amqp.Dial(w.system.AMQPURL())
	return w, err
}

func (w *World) putProxiesAround(program stack.Entry) (err error) {
	replica, caller := w.system.Service(program.Name), program.Name
	keep := func(url string, failure error) string {
		err = cmp.Or(err, failure)
		return url
	}
	set := func(setting, url string) { replica.Env = append(replica.Env, setting+"="+url) }
	if program.Standalone {
		caller = ""
	}
	for _, setting := range slices.Clone(replica.Env) {
		name, value, _ := strings.Cut(setting, "=")
		target, _ := url.Parse(value)
		callee, isCall := program.Calls[name]
		isOwn := program.Env[name] != "" || slices.Contains(w.campaign.Env, setting)
		if isLocalURL := strings.HasPrefix(value, "http://127.0.0.1") || strings.HasPrefix(value, "http://localhost"); isCall || isOwn && isLocalURL {
			set(name, keep(w.serveHTTP(caller, cmp.Or(callee, name), passTo(target))))
		}
	}
	if program.Standalone {
		return err
	}
	own, _ := url.Parse(replica.URL)
	w.fronts[caller] = keep(w.serveHTTP("", caller, passTo(own)))
	w.outside[caller] = keep(w.serveHTTP(caller, "the outside", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })))
	set("DATABASE_URL", keep(w.proxy(caller, "PostgreSQL", w.system.DatabaseURL(caller), speakPostgres)))
	set("AMQP_URL", keep(w.proxy(caller, "RabbitMQ", w.system.AMQPURL(), speakAMQP)))
	if w.system.Endpoints.SMTP != "" {
		set("SMTP_URL", keep(w.proxy(caller, "the mail server", w.system.Endpoints.SMTP, speakSMTP)))
	}
	return err
}

func (w *World) currentTape() *tape {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tape
}

// start begins from empty.
func (w *World) start(ctx context.Context) (err error) {
	w.mu.Lock()
	w.tape, w.requests, w.databases = newTape(w.campaign.polling), 0, map[string]*pgx.Conn{}
	w.mu.Unlock()
	if err := w.system.Empty(ctx, w.system.Names()...); err != nil {
		return err
	}
	for name := range w.fronts {
		if w.databases[name], err = pgx.Connect(ctx, w.system.DatabaseURL(name)); err != nil {
			delete(w.databases, name)
			return err
		}
	}
	return w.system.Start(ctx, w.system.Names()...)
}

func (w *World) stop() {
	w.tape.locked(func() { w.tape.armed = false })
	for _, replica := range w.system.Replicas() {
		replica.Kill()
	}
	w.purge()
	for _, conn := range w.databases {
		_ = conn.Close(context.Background())
	}
}

func (w *World) close() {
	w.system.Stop()
	for _, listener := range w.listeners {
		_ = listener.Close()
	}
	if w.broker != nil {
		_ = w.broker.Close()
	}
	_ = w.system.Drop(context.Background(), w.system.Names()...)
}

// strike ends the connection or the process. A process that has been killed is started again by settle or Send.
func (w *World) strike(t *tape, f fault, service, peer string) {
	if !f.kills {
		t.narrate(service + "'s connection to " + peer + " is cut")
		return
	}
	w.system.Service(service).Kill()
	t.narrate(service + " is killed, and starts again")
}

// result is one run.
type result struct {
	tape   *tape
	ending ending
	// difference is empty if the run ended as it should.
	difference string
}

func (r result) tell() string { return r.tape.story() + "\n" + r.difference }

// run returns an error only if the run could not be made. clean is nil for a run that is to define it.
func (w *World) run(ctx context.Context, faults []fault, clean ending) (r result, err error) {
	defer w.stop()
	if err := w.start(ctx); err != nil {
		return r, err
	}
	r.tape = w.tape
	if err := w.prepare(ctx); err != nil {
		return r, err
	}
	r.tape.arm(faults)
	running, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err = w.drive(running); err == nil {
		r.ending, err = w.awaitEnding(running, clean)
	}
	if err == nil && w.campaign.Check != nil {
		err = w.campaign.Check(running, w)
	}
	if r.difference = r.ending.differenceFrom(clean); err != nil {
		r.difference = err.Error()
	}
	return r, ctx.Err()
}

func (w *World) prepare(ctx context.Context) error {
	if w.campaign.Run != nil || len(w.campaign.requests.Before) == 0 {
		return nil
	}
	for _, request := range w.campaign.requests.Before {
		if _, err := w.Send(ctx, request.Service, request.Method, request.Path, request.Body); err != nil {
			return err
		}
	}
	return w.settle(ctx, 0)
}

func (w *World) drive(ctx context.Context) error {
	if w.campaign.Run != nil {
		return w.campaign.Run(ctx, w)
	}
	try := w.campaign.requests.Try
	answer, err := w.Send(ctx, try.Service, try.Method, try.Path, try.Body)
	var made struct{ ID string }
	_ = json.Unmarshal(answer, &made) // without an id, a request that needs one is refused
	for _, next := range w.campaign.requests.Then {
		if err == nil {
			_, err = w.Send(ctx, next.Service, next.Method, strings.ReplaceAll(next.Path, manifest.IDOfTry, made.ID), next.Body)
		}
	}
	return err
}
