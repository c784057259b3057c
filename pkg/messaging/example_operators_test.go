package messaging_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"example.com/orderflow/pkg/messaging"
)

// askAsOps makes one request of the admin API.
func (b *billing) askAsOps(path, body string) string {
	request, answer := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer token")
	b.bus.AdminHandler("token").ServeHTTP(answer, request)
	return answer.Body.String()
}

// A service erases its own tables when an operator erases a person. The library does the outbox and the jobs.
func ExampleBus_AddEraser() {
	ctx, app := startBilling()
	defer app.close()
	_, err := app.pool.Exec(ctx, "CREATE TABLE subscribers AS SELECT 'ada@example.com' AS email")
	check(err)
	app.bus.AddEraser(messaging.Eraser{
		Name: "subscribers",
		Erase: func(ctx context.Context, tx messaging.Tx, e messaging.Erasure) (int64, error) {
			deleted, err := tx.Exec(ctx, "DELETE FROM subscribers WHERE lower(email) = lower($1)", e.Subject)
			return deleted.RowsAffected(), err
		},
	})
	fmt.Print(app.askAsOps("/messaging/erasure", `{"subject": "Ada@example.com"}`))
	// Output: {"rows":{"subscribers":1}}
}

// A publisher can offer its aggregates as they are now, for a subscriber that has to be rebuilt.
func ExampleBus_OfferState() {
	ctx, app := startBilling()
	defer app.close()
	app.bus.OfferState(func(_ context.Context, query messaging.StateQuery) ([]messaging.Event, error) {
		if query.After != "" {
			return nil, nil
		}
		return []messaging.Event{InvoiceIssued{Number: "A-1"}}, nil
	})
	app.bus.Subscribe(ledgerQueue, messaging.On(app.printAndStop))
	app.askAsOps("/messaging/state", `{"queue": "`+ledgerQueue+`", "patterns": ["#"], "limit": 100}`)
	app.bus.Run(ctx)
	// Output: received A-1
}

// Check finds what would keep the bus from working, before it runs.
func ExampleBus_Check() {
	ctx, app := startBilling()
	defer app.close()
	app.bus.Subscribe(ledgerQueue, messaging.On(app.printAndStop))
	fmt.Println(app.bus.Check(ctx))
	// Output: <nil>
}

// An entry for the operators' audit log commits with the change that it explains.
func ExampleAudit() {
	ctx, app := startBilling()
	defer app.close()
	writeOff := func(reason string) error {
		return app.bus.InTx(ctx, func(tx messaging.Tx) error {
			if _, err := tx.Exec(ctx, "DELETE FROM invoices WHERE number = 'A-1'"); err != nil {
				return err
			}
			return messaging.Audit(ctx, tx, messaging.AuditEntry{Actor: "finance", Action: "write off", AggregateID: "A-1", Reason: reason})
		})
	}
	fmt.Println(writeOff(""))
	fmt.Println(writeOff("The customer has closed down."))
	// Output:
	// messaging: an audit entry's reason must be text of 1 to 1000 bytes
	// <nil>
}

// Scrub takes the person out of a document that the service keeps in a table of its own.
func ExampleErasure_Scrub() {
	_, app := startBilling()
	defer app.close()
	app.bus.AddEraser(messaging.Eraser{Erase: func(_ context.Context, _ messaging.Tx, e messaging.Erasure) (int64, error) {
		scrubbed := e.Scrub([]byte(`{"name":"Ada","total":5}`))
		fmt.Println(string(scrubbed) == `{"name":"`+messaging.Erased+`","total":5}`)
		return 0, nil
	}})
	app.askAsOps("/messaging/erasure", `{"subject": "ada@example.com", "fields": ["name"]}`)
	// Output: true
}

// A trace can open with a few words on how its aggregate stands.
func ExampleBus_OfferHeadline() {
	_, app := startBilling()
	defer app.close()
	app.bus.OfferHeadline(func(_ context.Context, number string) (string, error) { return number + " is unpaid", nil })
	request, answer := httptest.NewRequest(http.MethodGet, "/messaging/headline?id=A-1", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer token")
	app.bus.AdminHandler("token").ServeHTTP(answer, request)
	fmt.Print(answer.Body)
	// Output: {"text":"A-1 is unpaid"}
}

// Where the broker's administrators make the queues, give them the definitions to import.
func ExampleBus_WriteDefinitions() {
	bus, err := messaging.New(nil, messaging.Config{
		Name: "ledger", URL: "amqp://ledger@broker", Topology: messaging.Topology{Quorum: true, Provisioned: true}, InboxRetention: messaging.Forever,
		Subscriptions: []messaging.Subscription{{Queue: "ledger", Exchange: "invoice", Pattern: "invoice.*"}},
	})
	check(err)
	var definitions strings.Builder
	check(bus.WriteDefinitions(&definitions))
	fmt.Println(strings.Contains(definitions.String(), `"invoice.*"`))
	// Output: true
}

// A readiness probe asks the bus, which is not ready before it runs.
func ExampleBus_Ready() {
	_, app := startBilling()
	defer app.close()
	app.bus.Subscribe(ledgerQueue, messaging.On(app.printAndStop))
	err := app.bus.Ready()
	fmt.Println("ready:", err == nil, "stalled:", errors.Is(err, messaging.ErrStalled))
	// Output: ready: false stalled: false
}

// Two services can each have an aggregate 1001. A table that holds one of them names its owner.
func ExampleErasure_IDsOf() {
	_, app := startBilling()
	defer app.close()
	app.bus.AddEraser(messaging.Eraser{Erase: func(_ context.Context, _ messaging.Tx, e messaging.Erasure) (int64, error) {
		fmt.Println(e.IDsOf("shop"), e.IDsOf("depot"))
		return 0, nil
	}})
	app.askAsOps("/messaging/erasure", `{"subject": "ada@example.com", "aggregate_ids": ["1001"], "owners": {"1001": ["shop"]}}`)
	// Output: [1001] []
}
