// Package crashtest makes one flow fail at every boundary that it crosses, and checks that it always ends the same.
//
// The real binaries run against real servers, through proxies that read the protocols. Clean runs show which exchanges the
// flow makes, and each of those is a point. The flow then runs again from empty, with one fault at one point.
//
// To see how it works, read campaign.go, world.go and tape.go. docs/crashtest.md is the guide.
package crashtest

import (
	"cmp"
	"context"
	"io"
	"slices"
	"testing"

	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
)

// Flow is what to test. Its zero value is the manifest's try request, through all of its services.
type Flow struct {
	// Example adds that example's programs and flow.
	Example string
	// Services, if set, names the only services that run. Programs, if set, takes the place of the manifest's.
	Services []string
	Programs []stack.Entry
	// Env has a NAME=value for every service.
	Env []string
	// Run, if set, takes the place of the manifest's requests.
	Run func(context.Context, *World) error
	// Check, if set, is a check of your own. It is called at the end of each run.
	Check func(context.Context, *World) error
	// Ignore adds to the manifest's tables and columns that are not compared.
	Ignore []string

	// Only names one point, or two with " then " between them.
	Only string
	// Sample, if set, is how many of the runs to make, and Pairs how many more get a second fault. Seed chooses them.
	Sample, Pairs int
	Seed          uint64
	// Progress, if set, is told how far it has got.
	Progress io.Writer
}

// Report is what came of all the runs.
type Report struct {
	Points    int       `json:"points"`
	Runs      int       `json:"runs"`
	Unreached []string  `json:"unreached"`
	Failed    []Failure `json:"failed"`
	// Logs is the folder of the services' logs, which are kept for Only.
	Logs string `json:"-"`
}

// Failure is a run that did not end as the clean runs did.
type Failure struct {
	Point      string `json:"point"`
	Fault      string `json:"fault"`
	Difference string `json:"difference"`
	// Story tells the run in numbered steps, and ends with the difference.
	Story string `json:"-"`
}

// Passed is false if a run failed, or a point was never reached.
func (r Report) Passed() bool { return len(r.Failed)+len(r.Unreached) == 0 }

// Test fails the test unless the flow passes. The package needs testkit.Main.
func Test(t testing.TB, flow Flow) {
	t.Helper()
	report, err := Run(t.Context(), testkit.NewSystemWithoutBroker(t).Endpoints, flow)
	if err != nil {
		t.Fatal(err)
	}
	for _, failure := range report.Failed {
		t.Errorf("%s\n\nTo repeat it, set Only to %q.", failure.Story, failure.Point)
	}
	for _, point := range report.Unreached {
		t.Errorf("No run reached %s.", point)
	}
	t.Logf("%d points, %d runs", report.Points, report.Runs)
}

// Run carries out the runs on the servers. It returns an error if the flow cannot be tested.
func Run(ctx context.Context, servers stack.Endpoints, flow Flow) (Report, error) {
	c, err := newCampaign(servers, flow)
	if err != nil {
		return Report{}, err
	}
	defer c.close()
	for _, stage := range []func(context.Context) error{c.build, c.survey, c.runClean, c.runFaults} {
		if err := stage(ctx); err != nil {
			return c.report, err
		}
	}
	slices.SortStableFunc(c.report.Failed, func(a, b Failure) int { return cmp.Compare(len(a.Story), len(b.Story)) })
	return c.report, nil
}
