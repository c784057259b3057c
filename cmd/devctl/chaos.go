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
	Seed      *uint64       `placeholder:"N" help:"Fixes the orders and faults that are drawn. Default: a random one, which is printed."`
	Duration  time.Duration `default:"30s" help:"How long load and faults go on. Settling can take a minute more."`
	Rate      int           `default:"500" help:"The most requests a second."`
	Topology  string        `env:"TOPOLOGY" placeholder:"classic" help:"classic or quorum."`
	Cluster   bool          `help:"Use three RabbitMQ nodes and the quorum topology."`
	Reconcile bool          `default:"true" negatable:"" help:"Let ops re-send missing events. Quorum must pass without."`
	JSON      bool          `name:"json" help:"Print the report as JSON."`
}

func (c chaosCommand) Run(ctx context.Context) error {
	if c.Cluster {
		c.Topology = cmp.Or(c.Topology, "quorum")
	}
	switch c.Topology = cmp.Or(c.Topology, "classic"); {
	case c.Topology != "quorum" && (c.Topology != "classic" || c.Cluster):
		return errors.New("--topology must be classic or quorum, and quorum with --cluster")
	case c.Duration <= 0 || c.Rate < 1 || c.Rate > 100_000:
		return errors.New("--duration must be above 0, and --rate from 1 to 100000")
	}
	bin, err := stack.FindBin()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	report, err := chaos.Run(ctx, chaos.Options{
		Seed: *cmp.Or(c.Seed, new(rand.Uint64N(1_000_000))), Duration: c.Duration, Rate: c.Rate, Topology: c.Topology, Cluster: c.Cluster,
		Reconcile: c.Reconcile && os.Getenv("RECONCILE_INTERVAL") != "0", Bin: bin, Drill: self, Progress: os.Stderr,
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
