// Command provider stands in for a card processor, with switches for its faults. Its books are in memory.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"example.com/orderflow/pkg/web"
)

const usage = `Usage: provider [healthcheck | --help]

A stand-in for a card processor, on HTTP_ADDR (default 127.0.0.1:8087). docs/checkout.md has its routes.
`

func main() {
	addr := cmp.Or(os.Getenv("HTTP_ADDR"), "127.0.0.1:8087")
	switch strings.Join(os.Args[1:], " ") {
	case "":
		m, err := newMerchant(os.Getenv("MERCHANT_URL"), os.Getenv("PROVIDER_WEBHOOK_SECRETS"))
		if err != nil {
			log.Fatal(err)
		}
		server := &http.Server{Addr: addr, Handler: routes(m), ReadHeaderTimeout: 10 * time.Second}
		log.Fatal(server.ListenAndServe())
	case "healthcheck":
		if _, err := web.Get[faults](context.Background(), web.Client{BaseURL: "http://" + addr, Direct: true}, "/faults"); err != nil {
			log.Fatal(err)
		}
	case "--help", "-h":
		fmt.Print(usage)
	default:
		log.Fatal(usage)
	}
}

func routes(m *merchant) http.Handler {
	switches := &switchboard{}
	b := &books{requests: map[string]*request{}, byID: map[string]*entry{}, switches: switches, merchant: m}
	router := web.NewRouter()
	router.Get("/faults", web.JSON(func(*http.Request) (faults, error) { return switches.get(), nil }))
	router.Put("/faults", web.JSON(switches.put))
	router.Get("/books", web.JSON(b.show))

	faulty := router.With(switches.interfere)
	faulty.Post("/charges", web.Handle(b.charge))
	faulty.Get("/charges", web.JSON(b.find))
	faulty.Get("/refunds", web.JSON(b.find))
	faulty.Post("/refunds", web.Handle(b.refund))
	return router
}
