// Command carrier stands in for a parcel carrier. Its labels are in memory.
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

const usage = `Usage: carrier [healthcheck | --help]

A stand-in for a parcel carrier, on HTTP_ADDR (default 127.0.0.1:8091). docs/fulfilment.md has its routes.
`

func main() {
	addr := cmp.Or(os.Getenv("HTTP_ADDR"), "127.0.0.1:8091")
	switch strings.Join(os.Args[1:], " ") {
	case "":
		d := &depot{byKey: map[string]*label{}, merchant: merchant{os.Getenv("MERCHANT_URL"), os.Getenv("CARRIER_WEBHOOK_SECRET")}}
		router := web.NewRouter()
		router.Get("/labels", web.JSON(d.list))
		router.Post("/labels", web.JSON(d.book))
		router.Post("/voids", d.change(void))
		router.Post("/chasers", d.change(func(l *label) error { l.Chased = true; return nil }))
		router.Post("/collections", d.change(d.collect))
		server := &http.Server{Addr: addr, Handler: router, ReadHeaderTimeout: 10 * time.Second}
		log.Fatal(server.ListenAndServe())
	case "healthcheck":
		if _, err := web.Get[[]label](context.Background(), web.Client{BaseURL: "http://" + addr, Direct: true}, "/labels"); err != nil {
			log.Fatal(err)
		}
	case "--help", "-h":
		fmt.Print(usage)
	default:
		log.Fatal(usage)
	}
}
