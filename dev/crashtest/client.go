package crashtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/web"
)

const retryPause = 50 * time.Millisecond

// Send makes a request under an Idempotency-Key, and repeats it as a client would until it gets an answer that is not a 5xx.
// It returns that answer's body. A refusal is an error, unless it answers a repeat.
func (w *World) Send(ctx context.Context, service, method, path, body string) (answer []byte, err error) {
	if w.fronts[service] == "" {
		return nil, fmt.Errorf("the flow has no service %q", service)
	}
	w.requests++
	client := web.Client{BaseURL: w.fronts[service], Direct: true, Header: http.Header{
		"Idempotency-Key": {fmt.Sprint("crashtest-", w.requests)}, "Connection": {"close"},
	}}
	method, body = cmp.Or(method, http.MethodPost), strings.ReplaceAll(body, outsideURL, w.outside[service])
	for again := ""; ; again = " again" {
		status, answer, err := ask(ctx, client, method, path, body)
		switch {
		case status >= http.StatusBadRequest && status < http.StatusInternalServerError && again == "":
			return nil, fmt.Errorf("%s %s is refused: %w", method, path, err)
		case status > 0 && status < http.StatusInternalServerError:
			w.tape.narrate(fmt.Sprintf("%s %s%s is answered %d", method, path, again, status))
			return answer, nil
		case !loop.Sleep(ctx, retryPause):
			return nil, fmt.Errorf("%s %s is never answered: %w", method, path, err)
		}
		if err := w.system.Start(ctx, w.system.Names()...); err != nil {
			return nil, err
		}
	}
}

func ask(ctx context.Context, client web.Client, method, path, body string) (status int, answer []byte, err error) {
	response, err := client.Open(ctx, method, path, []byte(body))
	if problem, refused := errors.AsType[*web.Problem](err); refused {
		return problem.Status, nil, err
	} else if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if answer, err = io.ReadAll(response.Body); err != nil {
		return 0, nil, err
	}
	return response.StatusCode, answer, nil
}

// Publish sends an event as a service outside the flow would.
func (w *World) Publish(ctx context.Context, exchange string, event interface{ EventType() string }) error {
	channel, err := w.broker.Channel()
	if err != nil {
		return err
	}
	defer func() { _ = channel.Close() }()
	w.requests++
	message := testkit.Message(fmt.Sprint("crashtest-", w.requests), event)
	return cmp.Or(channel.Tx(), channel.PublishWithContext(ctx, exchange, event.EventType(), false, false, message), channel.TxCommit())
}

// Settle waits until all is quiet, for a flow whose next request must not overtake the last.
func (w *World) Settle(ctx context.Context) error { return w.settle(ctx, shortQuiet) }

// URL is a program's own address, at which no fault strikes.
func (w *World) URL(service string) string { return w.system.Service(service).URL }

// DB is a connection to a service's database, on which no fault strikes.
func (w *World) DB(service string) *pgx.Conn { return w.databases[service] }
