package idempotent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/idempotent"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type credit struct {
	Amount int64  `json:"amount"`
	Note   string `json:"note"`
}

// start serves a route that stores a credit and answers with its number. It returns a function that posts to it.
func start(t *testing.T) (*testkit.System, func(body string, headers ...string) testkit.Response) {
	t.Parallel()
	s := testkit.NewSystemWithoutBroker(t)
	s.Exec("app", "CREATE TABLE credits (id serial, amount bigint)")
	bus, err := messaging.New(s.DB("app"), messaging.Config{Name: "app"})
	require.NoError(t, err)
	route := idempotent.JSON(idempotent.New(s.DB("app"), bus, idempotent.Config{}), http.StatusCreated,
		func(r *http.Request, tx messaging.Tx, c credit) (id int, err error) {
			if c.Amount < 1 {
				return 0, web.Refuse(http.StatusUnprocessableEntity, "Give an amount.")
			}
			err = tx.QueryRow(r.Context(), "INSERT INTO credits (amount) VALUES ($1) RETURNING id", c.Amount).Scan(&id)
			return id, err
		})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if tenant := r.Header.Get("Tenant"); tenant != "" {
			r = web.WithCaller(r, tenant)
		}
		route(w, r)
	}))
	t.Cleanup(server.Close)
	return s, func(body string, headers ...string) testkit.Response {
		return testkit.Do(t, http.MethodPost, server.URL, body, headers...)
	}
}

func TestRepeatGetsTheFirstAnswerWithoutRunning(t *testing.T) {
	s, post := start(t)
	assert.Equal(t, http.StatusUnprocessableEntity, post(`{"amount": 0}`, "Idempotency-Key: k").Status)
	var posting sync.WaitGroup
	for range 10 {
		posting.Go(func() {
			assert.Equal(t, "1", post(`{"amount": 9007199254740993, "note": "é"}`, "Idempotency-Key: k").Body)
		})
	}
	posting.Wait()
	repeat := post("\ufeff{\"note\":\"\\u00e9\",\r\n\"amount\":9007199254740993}\r\n", `Idempotency-Key: "k"`)
	assert.Equal(t, http.StatusCreated, repeat.Status)
	assert.Equal(t, "true", repeat.Header.Get("Idempotent-Replayed"))
	assert.Equal(t, http.StatusUnprocessableEntity, post(`{"amount": 9007199254740992, "note": "é"}`, "Idempotency-Key: k").Status)
	assert.Equal(t, "2", post(`{"amount": 1}`).Body, "no repeat has drawn a number")
	assert.Equal(t, 2, s.Int("app", "SELECT count(*) FROM credits"))
}

func TestKeyOfAnUnnamedCallerIsNeitherReplayedToAnotherNorRunAgain(t *testing.T) {
	s, post := start(t)
	for n, header := range []string{"Cookie: session=", "Authorization: Bearer ", "X-Api-Key: "} {
		key := fmt.Sprint("Idempotency-Key: ", n)
		for range 2 {
			assert.Equal(t, fmt.Sprint(n+1), post(`{"amount": 1}`, key, header+"one").Body)
			assert.Equal(t, http.StatusUnprocessableEntity, post(`{"amount": 1}`, key, header+"two").Status)
		}
	}
	assert.Equal(t, 3, s.Int("app", "SELECT count(*) FROM credits"))
	assert.Zero(t, s.Int("app", "SELECT count(*) FROM messaging_request_keys k WHERE k::text LIKE '%one%'"))
}

func TestNamedCallersHaveKeysOfTheirOwn(t *testing.T) {
	_, post := start(t)
	for _, token := range []string{"Authorization: Bearer first", "Authorization: Bearer refreshed"} {
		assert.Equal(t, "1", post(`{"amount": 1}`, "Idempotency-Key: k", "Tenant: ann", token).Body)
		assert.Equal(t, "2", post(`{"amount": 1}`, "Idempotency-Key: k", "Tenant: bob", token).Body)
	}
}
