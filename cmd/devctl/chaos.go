package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"example.com/orderflow/dev/chaos"
	"example.com/orderflow/dev/stack"
)

type chaosCommand struct {
	Seed       *uint64       `placeholder:"N" help:"Fixes the orders and faults that are drawn. Default: a random one, which is printed."`
	Duration   time.Duration `default:"30s" help:"How long load and faults go on. Settling can take a minute more."`
	Rate       int           `default:"500" help:"The most requests a second."`
	FaultEvery time.Duration `default:"1s" help:"The mean time between two faults."`
	Topology   string        `env:"TOPOLOGY" placeholder:"classic" help:"classic or quorum."`
	Cluster    bool          `help:"Use three RabbitMQ nodes and the quorum topology."`
	Reconcile  bool          `default:"true" negatable:"" help:"Let ops re-send missing events. Quorum must pass without."`
	Example    string        `placeholder:"checkout" help:"Test an example's workflow, with its own faults and checks."`
	JSON       bool          `name:"json" help:"Print the report as JSON."`
}

func (c chaosCommand) Run(ctx context.Context) error {
	if c.Cluster {
		c.Topology = cmp.Or(c.Topology, "quorum")
	}
	switch c.Topology = cmp.Or(c.Topology, "classic"); {
	case c.Topology != "quorum" && (c.Topology != "classic" || c.Cluster):
		return errors.New("--topology must be classic or quorum, and quorum with --cluster")
	case c.Duration <= 0 || c.FaultEvery <= 0 || c.Rate < 1 || c.Rate > 100_000:
		return errors.New("--duration and --fault-every must be above 0, and --rate from 1 to 100000")
	}
	caseStudy := stack.CaseStudy()
	others, err := caseStudy.Example(c.Example)
	if err != nil {
		return err
	}
	bin, err := (&stack.System{Programs: append(caseStudy.Services, others...)}).FindBin("")
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	reconcile := c.Reconcile && os.Getenv("RECONCILE_INTERVAL") != "0"
	report, err := chaos.Run(ctx, chaos.Options{
		Seed: *cmp.Or(c.Seed, new(rand.Uint64N(1_000_000))), Duration: c.Duration, Rate: c.Rate, FaultEvery: c.FaultEvery,
		Topology: c.Topology, Cluster: c.Cluster, Reconcile: reconcile, Disasters: reconcile && !c.Cluster && c.Example == "",
		Bin: bin, Drill: self, Example: others, Progress: os.Stderr,
	})
	if err != nil {
		return fmt.Errorf("seed %d, logs in %s: %w", report.Seed, report.Logs, err)
	}
	if c.JSON {
		err = json.NewEncoder(os.Stdout).Encode(report)
	} else {
		fmt.Printf(chaosReport, report.Seed, report.Orders, report.Events, report.Faults, report.Redeliveries, report.Lost,
			report.AppliedTwice, report.OutOfOrder, report.Jobs, report.BadMessages, report.EmailsAgain, report.Reconciled, report.LongestRecovery, report.Logs)
		for _, problem := range report.Problems {
			fmt.Println(problem)
		}
		printTakings(report.Checkout)
	}
	if report.Checkout != nil && report.Checkout.Wrong() > 0 {
		return fmt.Errorf("seed %d: %d checkouts or SKUs are wrong", report.Seed, report.Checkout.Wrong())
	}
	if report.Lost+report.AppliedTwice+report.OutOfOrder > 0 {
		return fmt.Errorf("seed %d: %d lost, %d applied twice, %d out of order", report.Seed, report.Lost, report.AppliedTwice, report.OutOfOrder)
	}
	return err
}

const chaosReport = `
seed                       %d
orders                     %d
events                     %d
faults                     %d
redeliveries               %d
lost                       %d
applied twice              %d
out of order               %d
jobs and ordered events    %d
bad messages parked        %d
emails sent again          %d
re-sent by reconciliation  %d
longest recovery           %.1f s
logs                       %s
`

func printTakings(t *chaos.Takings) {
	if t == nil {
		return
	}
	fmt.Printf(takingsReport, t.Endings, t.Charges, t.Refunds, t.Doubled, t.WronglyKept, t.Uncharged, t.WrongStock, t.Unfinished)
	for _, problem := range t.Problems {
		fmt.Println(problem)
	}
}

const takingsReport = `
checkouts                  %v
charges                    %d
refunds                    %d
double charges             %d
charges wrongly kept       %d
paid without its charge    %d
SKUs with wrong stock      %d
left running               %d
`
