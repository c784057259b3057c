// Command tenant shows billing at work. It subscribes two tenants, has the second one's card declined once, and prints their webhooks.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/webhook"
)

// secrets holds the secrets that billing has given. Whoever takes them puts them back.
var secrets, heard = make(chan []webhook.Secret, 1), make(chan string, 1)

func main() {
	if len(os.Args) > 1 { // such as healthcheck
		fmt.Println("tenant takes no arguments. docs/billing.md says what it does.")
		return
	}
	secrets <- nil
	go func() {
		subscribe("acme", 0)
		await("invoice.paid")
		subscribe("globex", 1)
		await("invoice.payment_failed")
		call[json.RawMessage]("PROVIDER_URL", http.MethodPut, "/faults", `{"decline": 0}`)
		await("invoice.paid")
		log.Print("Dunning has recovered the second invoice.")
	}()
	server := &http.Server{Addr: cmp.Or(os.Getenv("HTTP_ADDR"), "127.0.0.1:8089"), Handler: web.Handle(receive), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

func subscribe(name string, declineShare int) {
	call[json.RawMessage]("PROVIDER_URL", http.MethodPut, "/faults", fmt.Sprintf(`{"decline": %d}`, declineShare))
	known := <-secrets // so that the first webhook waits for its secret
	body := fmt.Sprintf(`{"tenant": "%s-%d", "amount": 4900, "currency": "GBP", "webhook_url": %q}`, name, time.Now().Unix(), os.Getenv("TENANT_URL"))
	welcome := call[struct {
		Secret webhook.Secret `json:"webhook_secret"`
	}]("BILLING_URL", http.MethodPost, "/subscriptions", body)
	secrets <- append(known, welcome.Secret)
}

// call tries until the service is up.
func call[T any](setting, method, path, body string) T {
	header := http.Header{"Idempotency-Key": {fmt.Sprint(time.Now().UnixNano())}, "Authorization": {"Bearer " + os.Getenv("API_TOKEN")}}
	for ; ; time.Sleep(time.Second) {
		answer, err := web.Exchange[T](context.Background(), web.Client{BaseURL: os.Getenv(setting), Header: header, Direct: true}, method, path, []byte(body))
		if err == nil {
			return answer
		}
		log.Printf("Waiting for %s: %v", setting, err)
	}
}

func receive(_ http.ResponseWriter, r *http.Request) error {
	known := <-secrets
	secrets <- known
	body, err := webhook.Verify(r, known)
	if err != nil {
		return err
	}
	log.Printf("Received a signed webhook: %s", body)
	var event webhook.Event[json.RawMessage]
	err = json.Unmarshal(body, &event)
	select {
	case heard <- event.Type:
	default: // nobody waits any more
	}
	return err
}

func await(eventType string) {
	for last := ""; last != eventType; {
		last = <-heard
	}
}
