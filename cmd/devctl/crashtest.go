package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"example.com/orderflow/dev/crashtest"
	"example.com/orderflow/dev/testkit"
)

// storiesShown keeps one mistake, which fails many runs, from filling the screen.
const storiesShown = 3

type crashtestCommand struct {
	Example  string `placeholder:"NAME" help:"Run that example's flow."`
	Only     string `placeholder:"POINT" help:"Run one point, and keep the services' logs. A name that is no point lists those that are."`
	Sample   int    `placeholder:"N" help:"Make only that many of the runs."`
	Seed     uint64 `placeholder:"S" help:"Chooses the sample and the pairs."`
	Pairs    int    `placeholder:"N" help:"Also make that many runs with a second fault, during the recovery from the first."`
	Topology string `env:"TOPOLOGY" default:"classic" enum:"classic,quorum" help:"classic or quorum."`
	JSON     bool   `name:"json" help:"Print the report as JSON."`
}

func (c crashtestCommand) Run(ctx context.Context) error {
	if c.Sample < 0 || c.Pairs < 0 {
		return errors.New("--sample and --pairs must not be negative")
	}
	fmt.Fprintln(os.Stderr, "Starting the servers.")
	servers, stop, err := testkit.Servers(ctx)
	defer stop()
	if err != nil {
		return err
	}
	report, err := crashtest.Run(ctx, servers, crashtest.Flow{
		Example: c.Example, Only: c.Only, Sample: c.Sample, Seed: c.Seed, Pairs: c.Pairs, Env: []string{"TOPOLOGY=" + c.Topology}, Progress: os.Stderr,
	})
	if err != nil {
		return err
	}
	if c.JSON {
		err = json.NewEncoder(os.Stdout).Encode(report)
	} else {
		c.print(report)
	}
	if report.Logs != "" {
		fmt.Fprintln(os.Stderr, "The logs are in", report.Logs)
	}
	if !report.Passed() {
		return fmt.Errorf("%d runs failed, and %d points were not reached", len(report.Failed), len(report.Unreached))
	}
	return err
}

func (c crashtestCommand) print(report crashtest.Report) {
	repeat := "go tool devctl crashtest"
	if c.Example != "" {
		repeat += " --example " + c.Example
	}
	if c.Topology != "classic" {
		repeat += " --topology " + c.Topology
	}
	for i, failure := range report.Failed {
		if i < storiesShown {
			fmt.Printf("\n%s\n\nTo repeat it: %s --only '%s'\n\n", failure.Story, repeat, strings.ReplaceAll(failure.Point, "'", `'\''`))
		} else {
			fmt.Printf("Also failed: %s, with the %s\n", failure.Point, failure.Fault)
		}
	}
	for _, point := range report.Unreached {
		fmt.Println("No run reached", point)
	}
	if report.Passed() {
		fmt.Printf("The flow has %d points. All %d runs ended as the clean run did.\n", report.Points, report.Runs)
	}
}
