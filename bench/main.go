// Command bench measures Orderflow, Watermill, River, DBOS and the bare broker on the same private servers.
// docs/performance.md explains each measure.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"

	"github.com/alecthomas/kong"

	"example.com/orderflow/dev/stack"
)

// extraRounds are for the measures whose trials differ most from one to the next.
const extraRounds = 2

type bench struct {
	Runs     int            `default:"3" help:"Runs of each headline measure. The relay, the consumer and the pipelines get two more."`
	Long     bool           `help:"Also the slower peers, growth, memory, recovery and idle. It takes about an hour."`
	LongRuns int            `help:"Runs of each of those. The default with --long is 3."`
	Sweep    bool           `help:"Try the settings of River and DBOS, in place of the usual measures."`
	Only     *regexp.Regexp `default:"." help:"Run only the measures that match, such as relay/orderflow."`
	Out      string         `default:"results" help:"The folder for bench.json, bench.md, bench.svg and latency.svg."`

	ctx     context.Context
	dir     string
	servers *stack.Servers
	trials  int
	isFar   bool
	results results
}

// measure is one trial, which records its own figures.
type measure struct {
	name string
	runs int
	run  func(*bench)
}

func (b *bench) measures() (all []measure) {
	each := func(name string, runs int, run func(*bench, string, contender), contenders ...contender) {
		for _, c := range contenders {
			all = append(all, measure{name + "/" + string(c), runs, func(b *bench) { run(b, name, c) }})
		}
	}
	if b.Sweep {
		each("jobs", b.Runs, (*bench).jobs, riverSettings([]int{16, 100, 500, 2000}, []int{4, 16, 64}, "1ms", "20ms")...)
		each("job latency", b.Runs, (*bench).jobLatency, riverSettings([]int{100}, []int{4, 16}, "1ms", "5ms")...)
		each("workflows", b.Runs, (*bench).workflows, "dbos 4 connections", "dbos 8 connections", "dbos 16 connections", "dbos 32 connections", "dbos 64 connections")
		return all
	}
	noisy := b.Runs + extraRounds
	each("relay", noisy, (*bench).relay, orderflow, bare, throughput)
	each("consumer", noisy, (*bench).consumer, orderflow, throughput, shared)
	each("latency", b.Runs, (*bench).latency, orderflow, latency, bare)
	each("pipeline quorum", noisy, (*bench).pipeline, orderflow, balanced)
	each("pipeline quorum", b.Runs, (*bench).pipeline, unshared)
	each("pipeline classic", noisy, (*bench).pipeline, orderflow, balanced)
	each("slow mail", b.Runs, (*bench).slowMail, orderflow, bare)
	each("jobs", b.Runs, (*bench).jobs, orderflow, riverThroughput, shared)
	each("job latency", b.Runs, (*bench).jobLatency, orderflow, riverLatency)
	each("strict order", b.Runs, (*bench).strictOrder, inOrder, shared)
	each("workflows", b.Runs, (*bench).workflows, orderflow, dbos)
	each("far consumer", b.Runs, far((*bench).consumer), orderflow, farWatermill)
	each("under load", max(min(b.Runs, 1), b.LongRuns), (*bench).latencyUnderLoad, orderflow, latency)

	each("relay", b.LongRuns, (*bench).relay, defaults, oldSnapshot)
	each("consumer", b.LongRuns, (*bench).consumer, bare, defaults)
	each("latency", b.LongRuns, (*bench).latency, defaults)
	each("pipeline quorum", b.LongRuns, (*bench).pipeline, reconciling, throughput)
	each("pipeline classic", b.LongRuns, (*bench).pipeline, throughput)
	each("jobs", b.LongRuns, (*bench).jobs, limited)
	each("workflows", b.LongRuns, (*bench).workflows, besideSleepers)
	each("far pipeline quorum", b.LongRuns, far((*bench).pipeline), orderflow, farWatermill)
	each("far jobs", b.LongRuns, far((*bench).jobs), orderflow, farRiver)
	each("far workflows", b.LongRuns, far((*bench).workflows), orderflow, farDBOS)
	each("paced tenants", b.LongRuns, (*bench).pacedTenants, "1000 tenants", "10000 tenants", "100000 tenants")
	each("beside a backlog", b.LongRuns, (*bench).besideBacklog, "5000 due", "400000 due", "400000 paused")
	each("bursts", b.LongRuns, (*bench).bursts, orderflow, oldSnapshot)
	each(lateWorkflows, b.LongRuns, (*bench).workflows, orderflow, oldSnapshot)
	each("family", b.LongRuns, (*bench).family, "1000 children", "10000 children")
	each("label search", b.LongRuns, (*bench).labelSearch, "1000 workflows", "1000000 workflows")
	return append(all,
		measure{"comeback", b.LongRuns, (*bench).comeback},
		measure{"idle", b.LongRuns, (*bench).idle},
		measure{"recovery", b.LongRuns, (*bench).recovery},
		measure{"large orders", b.LongRuns, (*bench).largeOrders},
		measure{"bystander", b.LongRuns, (*bench).bystander},
		measure{"growth/100k", b.LongRuns, func(b *bench) { b.growth("100k", 100_000) }},
		measure{"growth/1M", b.LongRuns, func(b *bench) { b.growth("1M", 1_000_000) }})
}

func riverSettings(workers, connections []int, rests ...string) (all []contender) {
	for _, w := range workers {
		for _, c := range connections {
			for _, rest := range rests {
				all = append(all, contender(fmt.Sprintf("river %d workers, %d connections, %s rest", w, c, rest)))
			}
		}
	}
	return all
}

func main() {
	b := &bench{}
	kong.Parse(b)
	if b.Long {
		b.LongRuns = cmp.Or(b.LongRuns, 3)
	}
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
	// Every other round goes backwards, so that none always follows the same trial.
	for round := range max(b.Runs+extraRounds, b.LongRuns) {
		measures := b.measures()
		if round%2 == 1 {
			slices.Reverse(measures)
		}
		for _, m := range measures {
			if b.Only.MatchString(m.name) && round < m.runs {
				m.run(b)
				b.results.write(b.Out)
			}
		}
	}
	fmt.Print(b.results.table())
	return nil
}
