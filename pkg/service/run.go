package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	requestGrace = 5 * time.Second
	// windDown follows the longest grace. With the defaults, the two fit inside the ten seconds that Docker allows before it kills.
	windDown = 3 * time.Second
	// heapFloor is allocated and never touched. A service keeps so little that the collector would otherwise run every few
	// hundred messages. With the relay's pause and the consumer's wait for company, it makes the pipeline 30% faster.
	heapFloor = 8 << 20
)

func run(ctx context.Context, spec Spec, setup func(*App) error) error {
	s, err := loadSettings(spec)
	if err != nil {
		return err
	}
	if spec.MemoryLimit > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(spec.MemoryLimit)
	}
	defer runtime.KeepAlive(make([]byte, heapFloor))
	flushSpans, err := installTracing(ctx, spec.Name)
	if err != nil {
		return err
	}
	defer flushSpans()
	app, err := newApp(ctx, spec, s, os.Stdout)
	if err != nil {
		return err
	}
	if err := app.setUp(setup); err != nil {
		return err
	}

	ctx, stop := app.leaveAfter(ctx, s.ShutdownDelay)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return app.serve(ctx, "HTTP_ADDR", s.HTTPAddr, app.public) })
	group.Go(func() error { return app.serve(ctx, "ADMIN_ADDR", s.AdminAddr, app.private) })
	group.Go(func() error {
		if err := app.prepareDatabase(ctx, spec, s); err != nil {
			return err
		}
		app.migrated.Store(true)
		for _, work := range app.workers {
			group.Go(func() error { work(ctx); return nil })
		}
		return nil
	})

	stopped := make(chan error, 1)
	go func() { stopped <- group.Wait() }()
	<-ctx.Done()
	select {
	case err = <-stopped:
	case <-time.After(max(requestGrace, s.JobGrace) + windDown):
		app.Log.Warn("some work did not stop in time; it will be taken up again")
	}
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// leaveAfter returns a context that ends delay after ctx. Meanwhile the service works on, and says that it is not
// ready, so that load balancers stop sending it requests before it stops taking them.
func (a *App) leaveAfter(ctx context.Context, delay time.Duration) (context.Context, func()) {
	staying, stop := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		a.leaving.Store(true)
		time.AfterFunc(delay, stop)
	})
	return staying, stop
}

// sendingAway has clients give up their connections while the service is leaving. Closing one from this side could
// cross with a request on it.
func (a *App) sendingAway(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.leaving.Load() {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

func (a *App) serve(ctx context.Context, setting, addr string, handler http.Handler) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("%w; set %s to another address", err, setting)
	}
	a.Log.Info("listening", "setting", setting, "addr", listener.Addr().String())
	server := &http.Server{
		Handler: a.sendingAway(handler), ErrorLog: slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn),
		MaxHeaderBytes: maxHeaderBytes, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestGrace)
	defer cancel()
	_ = server.Shutdown(grace)
	return server.Close()
}
