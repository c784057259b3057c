package service

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
)

const (
	// gatherTime is the longest that a line below the level of a warning waits, and so what a kill can lose.
	gatherTime  = 20 * time.Millisecond
	gatherBytes = 32 << 10
)

func installLogger(out io.Writer, name string, level slog.Level) *slog.Logger {
	lines := &gatherer{out: out}
	log := slog.New(logHandler{slog.NewJSONHandler(lines, &slog.HandlerOptions{Level: level}), lines}).With("service", name)
	slog.SetDefault(log)
	return log
}

// flushLogs comes before the process exits.
func flushLogs() {
	if handler, ours := slog.Default().Handler().(logHandler); ours {
		handler.lines.flush()
	}
}

// logHandler adds the context's trace id to each line, and has warnings and errors written at once.
type logHandler struct {
	slog.Handler
	lines *gatherer
}

func (h logHandler) Handle(ctx context.Context, record slog.Record) error {
	if span := trace.SpanContextFromContext(ctx); span.IsValid() {
		record.AddAttrs(slog.String("trace_id", span.TraceID().String()))
	}
	if record.Level >= slog.LevelWarn {
		defer h.lines.flush()
	}
	return h.Handler.Handle(ctx, record)
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return logHandler{h.Handler.WithAttrs(attrs), h.lines}
}

func (h logHandler) WithGroup(name string) slog.Handler {
	return logHandler{h.Handler.WithGroup(name), h.lines}
}

// gatherer writes the lines of a busy service together. A system call for each costs more than making it.
type gatherer struct {
	out io.Writer

	mu      sync.Mutex
	lines   []byte
	flushed time.Time
}

func (g *gatherer) Write(line []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	first := len(g.lines) == 0
	g.lines = append(g.lines, line...)
	if quiet := time.Since(g.flushed) > gatherTime; quiet || len(g.lines) > gatherBytes {
		g.write()
	} else if first {
		time.AfterFunc(gatherTime, g.flush)
	}
	return len(line), nil
}

func (g *gatherer) flush() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.lines) > 0 {
		g.write()
	}
}

func (g *gatherer) write() {
	_, _ = g.out.Write(g.lines)
	g.lines, g.flushed = g.lines[:0], time.Now()
}
