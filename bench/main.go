// Command bench measures Orderflow, Watermill and the bare broker on the same private servers.
// docs/performance.md explains each measure.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"

	"github.com/alecthomas/kong"

	"example.com/orderflow/dev/stack"
)

type bench struct {
	Runs     int            `default:"5" help:"Runs of each short measure."`
	LongRuns int            `default:"5" help:"Runs of each long measure: growth, memory, recovery and idle."`
	Only     *regexp.Regexp `default:"." help:"Run only the measures that match, such as relay/orderflow."`
	Out      string         `default:"results" help:"The folder for bench.json, bench.md and bench.svg."`

	ctx     context.Context
	dir     string
	servers *stack.Servers
	trials  int
	results results
}

// measure is one trial, which records its own figures.
type measure struct {
	name string
	long bool
	run  func(*bench)
}

func measures() (all []measure) {
	each := func(name string, run func(*bench, string, contender), contenders ...contender) {
		for _, c := range contenders {
			all = append(all, measure{name: name + "/" + string(c), run: func(b *bench) { run(b, name, c) }})
		}
	}
	each("relay", (*bench).relay, orderflow, bare, throughput, defaults, oldSnapshot)
	each("consumer", (*bench).consumer, orderflow, bare, throughput, defaults)
	each("latency", (*bench).latency, orderflow, latency, defaults)
	each("pipeline quorum", (*bench).pipeline, orderflow, reconciling, throughput, balanced)
	each("pipeline classic", (*bench).pipeline, orderflow, throughput, balanced)
	each("email", (*bench).email, orderflow, bare)
	return append(all,
		measure{"idle", true, (*bench).idle}, measure{"recovery", true, (*bench).recovery},
		measure{"growth/100k", true, func(b *bench) { b.growth("100k", 100_000) }},
		measure{"growth/1M", true, func(b *bench) { b.growth("1M", 1_000_000) }})
}

func main() {
	b := &bench{}
	kong.Parse(b)
	if err := b.run(); err != nil {
		log.Fatal(err)
	}
}

// failure is how a trial gives up. It unwinds to run, which stops the servers.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (b *bench) run() (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case failure:
			err = value
		default:
			panic(value)
		}
	}()
	var stop func()
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	b.dir = must(stack.TempDir("bench"))
	defer func() { _ = os.RemoveAll(b.dir) }()
	b.build()
	// Everything about durability stays at its default. Watermill's 64 relays need the connections.
	b.servers = must(stack.NewServers(b.dir, stack.Options{PostgresSettings: []string{
		"max_connections=300", "track_commit_timestamp=on", "log_line_prefix=<%u> ",
	}}))
	defer b.servers.Discard()
	check(b.servers.Start(b.ctx))

	// Each round runs every contender, so a slow spell of the machine falls on all of them.
	for round := range max(b.Runs, b.LongRuns) {
		for _, m := range measures() {
			if b.Only.MatchString(m.name) && (m.long && round < b.LongRuns || !m.long && round < b.Runs) {
				m.run(b)
				b.results.write(b.Out)
			}
		}
	}
	fmt.Print(b.results.table())
	return nil
}

func (b *bench) build() {
	build := func(dir, out, packages string) {
		cmd := exec.CommandContext(b.ctx, "go", "build", "-o", filepath.Join(b.dir, out)+"/", packages)
		cmd.Dir, cmd.Stderr = dir, os.Stderr
		check(cmd.Run())
	}
	build("..", "orderflow", "./services/...")
	build(".", "watermill", "./peer")
	for _, role := range []string{"order", "summary", "notification"} {
		check(os.Symlink("peer", filepath.Join(b.dir, "watermill", role)))
	}
}
