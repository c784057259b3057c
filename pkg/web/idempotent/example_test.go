package idempotent_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/idempotent"
)

type Refund struct {
	Number int   `json:"number"`
	Amount int64 `json:"amount"`
}

func refund(r *http.Request, tx messaging.Tx, asked Refund) (Refund, error) {
	err := tx.QueryRow(r.Context(), "INSERT INTO refunds (amount) VALUES ($1) RETURNING number", asked.Amount).Scan(&asked.Number)
	return asked, err
}

// A repeat gets the first answer, and makes no second refund. The same key cannot be used for another request.
func ExampleJSON() {
	keys, stop := newKeys()
	defer stop()
	route := idempotent.JSON(keys, http.StatusCreated, refund)

	fmt.Println(post(route, "first", `{"amount": 500}`).Body)
	fmt.Println(post(route, "first", `{"amount": 500}`).Body)
	fmt.Println(post(route, "second", `{"amount": 500}`).Body)
	fmt.Println(post(route, "first", `{"amount": 9000}`).Code)
	// Output:
	// {"number":1,"amount":500}
	// {"number":1,"amount":500}
	// {"number":2,"amount":500}
	// 422
}

// Serve is for a route that chooses more than JSON does. This one keeps its keys for good, and sets a header.
func ExampleServe() {
	keys, stop := newKeys()
	defer stop()
	route := web.Handle(func(w http.ResponseWriter, r *http.Request) error {
		asked, request, err := idempotent.Read[Refund](r)
		if err != nil {
			return err
		}
		request.KeepFor = messaging.Forever
		return idempotent.Serve(keys, w, r, request, idempotent.Change[Refund]{
			Do:     func(tx messaging.Tx) (Refund, error) { return refund(r, tx, asked) },
			Status: http.StatusCreated,
			Header: func(made Refund, header http.Header) { header.Set("Location", fmt.Sprint("/refunds/", made.Number)) },
		})
	})

	for range 2 {
		answer := post(route, "first", `{"amount": 500}`)
		fmt.Printf("%d %s %q\n", answer.Code, answer.Header().Get("Location"), answer.Header().Get("Idempotent-Replayed"))
	}
	// Output:
	// 201 /refunds/1 ""
	// 201 /refunds/1 "true"
}

// newKeys is the set-up of a service without pkg/service.
func newKeys() (keys *idempotent.Keys, stop func()) {
	servers := testkit.NewScratch()
	ctx, cancel := context.WithCancel(context.Background())
	check(messaging.Migrate(ctx, servers.DatabaseURL))
	pool, err := pgxpool.New(ctx, servers.DatabaseURL)
	check(err)
	_, err = pool.Exec(ctx, "CREATE TABLE refunds (number serial, amount bigint)")
	check(err)
	bus, err := messaging.New(pool, messaging.Config{Name: "billing"})
	check(err)

	keys = idempotent.New(pool, bus, idempotent.Config{})
	go keys.Run(ctx)
	return keys, func() { cancel(); pool.Close(); servers.Drop() }
}

func post(route http.Handler, key, body string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(http.MethodPost, "/refunds", strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Idempotency-Key", key)
	route.ServeHTTP(answer, request)
	return answer
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
