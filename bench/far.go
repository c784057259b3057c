package main

import (
	"fmt"
	"time"

	"example.com/orderflow/dev/proxy"
)

const (
	// farDelay is added to every answer of PostgreSQL and of the broker.
	farDelay = time.Millisecond
	// farPool is the size of every contender's pool at that distance.
	farPool = 32
)

// far runs a measure with the servers across a network.
func far(run func(*bench, string, contender)) func(*bench, string, contender) {
	return func(b *bench, name string, c contender) {
		b.isFar = true
		defer func() { b.isFar = false }()
		run(b, name, c)
	}
}

// moveAway puts a proxy that adds the delay before each server.
func (t *trial) moveAway(c contender) {
	delayed := func(url string) string {
		p := must(proxy.New(url))
		check(p.Slow(farDelay))
		t.proxies = append(t.proxies, p)
		return p.URL
	}
	t.Endpoints.Postgres, t.Endpoints.AMQP = delayed(t.Endpoints.Postgres), []string{delayed(t.Endpoints.AMQP[0])}
	if c.family() != "orderflow" {
		return
	}
	for _, name := range []string{"order", "summary", "notification", "worker"} {
		t.Service(name).Env = append(t.Service(name).Env, fmt.Sprint("DATABASE_URL=", t.DatabaseURL(name), "&pool_max_conns=", farPool))
	}
}
