package webhook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/orderflow/internal/payload"
	"example.com/orderflow/internal/retry"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
)

// maxAnswer is how much of an answer is read, so that its connection can be used again. None of it is kept.
const maxAnswer = 16 << 10

// Delivery is the job of sending one webhook.
type Delivery struct {
	Endpoint  string                 `json:"endpoint"`
	Aggregate string                 `json:"aggregate"`
	Body      Event[json.RawMessage] `json:"body"`
}

// JobKind is "webhook".
func (Delivery) JobKind() string { return "webhook" }

// AggregateID puts the job in its event's trace.
func (d Delivery) AggregateID() string { return d.Aggregate }

// Send adds the job of sending an event to the endpoint with this id. The job's destination is "webhook:" and that id. An
// event over web.MaxBody is refused with a permanent error.
func Send(ctx context.Context, tx messaging.Tx, endpoint string, event messaging.Event, options ...jobs.Option) error {
	data, err := payload.Encode(event)
	if err != nil {
		return messaging.Permanent(fmt.Errorf("webhook: encode %s: %w", event.EventType(), err))
	}
	delivery := Delivery{Endpoint: endpoint, Aggregate: event.AggregateID()}
	delivery.Body = Event[json.RawMessage]{Type: event.EventType(), Timestamp: time.Now().UTC(), Data: data}
	if body, _ := payload.Encode(delivery.Body); len(body) > web.MaxBody {
		return messaging.Permanent(fmt.Errorf("webhook: %s is %d bytes; the limit is %d", event.EventType(), len(body), web.MaxBody))
	}
	return jobs.Add(ctx, tx, delivery, append([]jobs.Option{jobs.Destination(destinationOf(endpoint))}, options...)...)
}

func destinationOf(endpoint string) string { return "webhook:" + endpoint }

// Resume lets webhooks go again to an endpoint that has answered 410, as when its owner has given a new URL.
func Resume(ctx context.Context, tx messaging.Tx, endpoint string) error {
	return jobs.Resume[Delivery](ctx, tx, destinationOf(endpoint))
}

// Endpoint is where one customer's webhooks go.
type Endpoint struct {
	URL string
	// Secrets each sign every webhook. Give the old and the new while one is being rotated.
	Secrets []Secret
}

// Sender delivers webhooks. It follows no redirect and uses no proxy. It connects only to public addresses, which it checks after
// a name has been resolved.
type Sender struct {
	// Lookup is called before each attempt, so a changed URL or secret applies to webhooks that are already waiting.
	Lookup func(ctx context.Context, id string) (Endpoint, error)
	// Allow lists the networks that it may connect to although they are not public.
	Allow []netip.Prefix
	// Resolver defaults to net.DefaultResolver.
	Resolver *net.Resolver
	// Gone, if set, is called when an endpoint answers 410. Its webhooks wait from then on, until [Resume].
	Gone func(ctx context.Context, tx messaging.Tx, endpoint string) error
	// Options apply as to any job, so AtOnce and Rate are for each endpoint. By default a webhook is tried for 76 hours,
	// which is the specification's three days, with waits of up to an hour.
	Options jobs.Options
}

// Kind returns the kind of job, for the runner's Handle.
func (s Sender) Kind() jobs.Kind[Delivery] {
	client := newClient(s.Allow, s.Resolver)
	s.Options.TimeLimit = cmp.Or(s.Options.TimeLimit, 76*time.Hour)
	s.Options.LongestWait = cmp.Or(s.Options.LongestWait, time.Hour)
	s.Options.MaxAttempts = cmp.Or(s.Options.MaxAttempts, math.MaxInt32)
	return jobs.Kind[Delivery]{Options: s.Options, Parked: s.stopIfGone, Do: func(ctx context.Context, a jobs.Attempt[Delivery]) error {
		endpoint, err := s.Lookup(ctx, a.Job.Endpoint)
		if err != nil {
			return fmt.Errorf("look up the endpoint: %w", err)
		}
		request, err := newRequest(ctx, endpoint, a)
		if err != nil {
			return messaging.Permanent(err)
		}
		return post(client, request)
	}}
}

func (s Sender) stopIfGone(ctx context.Context, tx messaging.Tx, a jobs.Attempt[Delivery], cause error) error {
	if !web.HasStatus(cause, http.StatusGone) {
		return nil
	}
	if err := jobs.Pause[Delivery](ctx, tx, destinationOf(a.Job.Endpoint), cause.Error()); err != nil || s.Gone == nil {
		return err
	}
	return s.Gone(ctx, tx, a.Job.Endpoint)
}

// CheckURL refuses a URL that no webhook could be sent to. Its error does not quote the URL, which may hold a token.
func CheckURL(address string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Hostname() == "" {
		return web.Refuse(http.StatusUnprocessableEntity, "A webhook's URL must begin with https:// or http:// and a host.")
	}
	return nil
}

// newRequest gives every attempt the job's id, by which the receiver tells a repeat.
func newRequest(ctx context.Context, endpoint Endpoint, a jobs.Attempt[Delivery]) (*http.Request, error) {
	body, err := payload.Encode(a.Job.Body)
	if err := cmp.Or(err, CheckURL(endpoint.URL)); err != nil {
		return nil, err
	}
	now := time.Now()
	var signatures []string
	for _, signer := range signers(endpoint.Secrets) {
		signature, err := signer.Sign(a.ID, now, body)
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, signature)
	}
	if len(signatures) == 0 {
		return nil, errors.New("the endpoint has no secret")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.URL, bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standard.HeaderWebhookID, a.ID)
	request.Header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standard.HeaderWebhookSignature, strings.Join(signatures, " "))
	return request, nil
}

func post(client *http.Client, request *http.Request) error {
	response, err := client.Do(request)
	if errors.Is(err, errNotPublic) {
		return messaging.Permanent(errNotPublic)
	}
	if err != nil {
		return jobs.FromHTTP(withoutURL(err))
	}
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswer)
	_ = response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}

	refusal := web.Refuse(response.StatusCode, "the endpoint answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	refusal.RetryAfter = retry.AskedFor(response.Header.Get("Retry-After"))
	switch status := response.StatusCode; {
	case status == http.StatusGone:
		return messaging.Permanent(refusal)
	case status == http.StatusTooManyRequests:
		return jobs.DownFor(refusal.RetryAfter, refusal)
	case status >= http.StatusInternalServerError && refusal.RetryAfter > 0:
		return jobs.DownFor(refusal.RetryAfter, jobs.Unknown(refusal))
	}
	return jobs.FromHTTP(refusal)
}

func withoutURL(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return quoting.Err
	}
	return err
}
