package webhook_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/idempotent"
	"example.com/orderflow/pkg/web/webhook"
)

type Credit struct {
	Account string `json:"account"`
	Amount  int64  `json:"amount"`
}

func (Credit) EventType() string     { return "account.credited" }
func (c Credit) AggregateID() string { return c.Account }

func mountCredits(router chi.Router, keys *idempotent.Keys) {
	router.Post("/credits", idempotent.JSON(keys, http.StatusCreated, grant))
}

func grant(r *http.Request, tx messaging.Tx, c Credit) (Credit, error) {
	entry := messaging.AuditEntry{Actor: web.Caller(r), Action: "credit", AggregateID: c.Account, Reason: "goodwill"}
	if err := messaging.Audit(r.Context(), tx, entry); err != nil {
		return c, err
	}
	return c, webhook.Send(r.Context(), tx, c.Account, c)
}

func mountWebhook(router chi.Router, keys *idempotent.Keys, secrets []webhook.Secret) {
	router.Post("/webhooks/credits", webhook.Receive(keys, secrets,
		func(_ *http.Request, _ messaging.Tx, e webhook.Event[Credit]) error {
			fmt.Println("received", e.Type, e.Data.Amount)
			return nil
		}))
}

func newSender(lookup func(ctx context.Context, account string) (webhook.Endpoint, error)) webhook.Sender {
	return webhook.Sender{Lookup: lookup, Options: jobs.Options{Rate: jobs.Rate{Count: 10, Per: time.Second}}}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A request that is sent twice makes one credit, and so one webhook. This service sends it to itself.
func Example() {
	ctx, servers := context.Background(), testkit.NewScratch()
	defer servers.Drop()
	check(messaging.Migrate(ctx, servers.DatabaseURL))
	check(jobs.Migrate(ctx, servers.DatabaseURL))
	pool, err := pgxpool.New(ctx, servers.DatabaseURL)
	check(err)
	defer pool.Close()
	bus, err := messaging.New(pool, messaging.Config{Name: "example"})
	check(err)

	router, keys, secrets := web.NewRouter(), idempotent.New(pool, bus, idempotent.Config{}), []webhook.Secret{webhook.NewSecret()}
	mountCredits(router.With(web.RequireCaller(map[string]string{"token": "ada"})), keys)
	mountWebhook(router, keys, secrets)
	server := httptest.NewServer(router)
	defer server.Close()
	for range 2 {
		request, answer := httptest.NewRequest(http.MethodPost, "/credits", strings.NewReader(`{"account": "acme", "amount": 500}`)), httptest.NewRecorder()
		request.Header = http.Header{"Authorization": {"Bearer token"}, "Idempotency-Key": {"first"}}
		router.ServeHTTP(answer, request)
		fmt.Println(answer.Code, answer.Body)
	}

	sender := newSender(func(context.Context, string) (webhook.Endpoint, error) {
		return webhook.Endpoint{URL: server.URL + "/webhooks/credits", Secrets: secrets}, nil
	})
	sender.Allow = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	runner := jobs.New(pool, bus, jobs.Config{})
	runner.Handle(sender.Kind())
	check(runner.RunDue(ctx))
	// Output:
	// 201 {"account":"acme","amount":500}
	// 201 {"account":"acme","amount":500}
	// received account.credited 500
}

// A secret is stored as what Reveal returns, and shows nowhere else.
func ExampleParseSecret() {
	stored := webhook.NewSecret().Reveal()
	secret, err := webhook.ParseSecret(stored)
	check(err)
	fmt.Println(secret.Reveal() == stored, strings.Contains(fmt.Sprint(secret), stored))
	// Output: true false
}

// Check a customer's URL when they give it to you.
func ExampleCheckURL() {
	fmt.Println(webhook.CheckURL("https://example.com/hooks") == nil, webhook.CheckURL("example.com/hooks") == nil)
	// Output: true false
}

// Verify is for a receiver that needs no transaction.
func ExampleVerify() {
	unsigned := httptest.NewRequest(http.MethodPost, "/hooks", strings.NewReader("{}"))
	_, err := webhook.Verify(unsigned, []webhook.Secret{webhook.NewSecret()})
	fmt.Println(web.HasStatus(err, http.StatusUnauthorized))
	// Output: true
}

// An endpoint that answers 410 gets nothing more, until its owner gives a new URL.
func ExampleResume() {
	ctx, servers := context.Background(), testkit.NewMigratedScratch()
	defer servers.Drop()
	pool, err := pgxpool.New(ctx, servers.DatabaseURL)
	check(err)
	defer pool.Close()
	bus, err := messaging.New(pool, messaging.Config{Name: "example"})
	check(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fmt.Println("a request to", r.URL); r.URL.Path == "/old" {
			w.WriteHeader(http.StatusGone)
		}
	}))
	defer server.Close()

	path := "/old"
	sender := newSender(func(context.Context, string) (webhook.Endpoint, error) {
		return webhook.Endpoint{URL: server.URL + path, Secrets: []webhook.Secret{webhook.NewSecret()}}, nil
	})
	sender.Allow = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	sender.Gone = func(_ context.Context, _ messaging.Tx, endpoint string) error {
		fmt.Println(endpoint, "is gone")
		return nil
	}
	runner := jobs.New(pool, bus, jobs.Config{Logger: slog.New(slog.DiscardHandler)})
	runner.Handle(sender.Kind())
	for range 2 {
		check(bus.InTx(ctx, func(tx messaging.Tx) error { return webhook.Send(ctx, tx, "acme", Credit{Account: "acme"}) }))
		check(runner.RunDue(ctx))
	}
	path = "/new"
	check(bus.InTx(ctx, func(tx messaging.Tx) error { return webhook.Resume(ctx, tx, "acme") }))
	check(runner.RunDue(ctx))
	// Output:
	// a request to /old
	// acme is gone
	// a request to /new
}

func shop(header http.Header, body []byte, secrets []webhook.Secret) (id string, err error) {
	if !slices.ContainsFunc(secrets, func(s webhook.Secret) bool { return s.HasSigned(body, header.Get("X-Shop-Signature")) }) {
		return "", web.Refuse(http.StatusUnauthorized, "The signature does not match.")
	}
	return header.Get("X-Shop-Event"), nil
}

func ExampleScheme() {
	secrets := []webhook.Secret{webhook.PlainSecret("It's a Secret to Everybody")}
	for _, scheme := range []webhook.Scheme{shop, webhook.Scheme(webhook.GitHub), webhook.Scheme(webhook.Stripe), webhook.Scheme(webhook.Standard)} {
		request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader("Hello, World!"))
		request.Header.Set("X-Shop-Event", "1")
		request.Header.Set("X-Shop-Signature", "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17")
		_, err := webhook.Verify(request, secrets, scheme)
		fmt.Println(err == nil)
	}
	// Output:
	// true
	// false
	// false
	// false
}
