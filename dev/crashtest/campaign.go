package crashtest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/orderflow/dev/stack"
	"example.com/orderflow/internal/manifest"
	"example.com/orderflow/pkg/loop"
)

const (
	// A run mostly waits, so there are more worlds than cores. Each takes about ten connections for each service.
	worldsPerCore, mostServices = 3, 40
	// cleanRuns is how many must have an exchange for it to be a point. Some depend on what a poll happens to see.
	cleanRuns = 4
	// triesToReach is how often a run is repeated if the flow has gone another way than through its point.
	triesToReach = 12
	// recoveryLength is how many exchanges after a fault may get the second of a pair.
	recoveryLength = 10
	pairSeparator  = " then "
	progressEvery  = 5 * time.Second
)

// campaign is all the runs of one flow.
type campaign struct {
	Flow
	requests manifest.Flow
	servers  stack.Endpoints
	root     string
	dir      string
	// template is the world whose migrated databases the others copy. It saw which exchanges are only polling.
	template *World
	polling  map[string]bool
	// free has a place for each world, which is nil until it is needed.
	free chan *World

	// points were in every clean run. passed also has those that were in some, and the later statements of batches.
	points []string
	passed map[string]bool
	clean  ending

	mu         sync.Mutex
	worlds     []*World
	report     Report
	progressed time.Time
}

func newCampaign(servers stack.Endpoints, flow Flow) (*campaign, error) {
	m, err := stack.Manifest()
	if err != nil {
		return nil, err
	}
	c := &campaign{Flow: flow, requests: m.FlowOf(flow.Example), servers: servers, root: m.Root}
	c.report = Report{Unreached: []string{}, Failed: []Failure{}}
	c.Ignore, c.Progress = append(c.requests.Ignore, c.Ignore...), cmp.Or(c.Progress, io.Discard)
	example, err := m.Example(flow.Example)
	if err != nil {
		return nil, err
	}
	if c.Programs == nil {
		// Ops would mend what the services had lost, which is no proof of them.
		c.Programs = slices.DeleteFunc(slices.Concat(m.Services, example), func(e stack.Entry) bool {
			return e.Name == "ops" || slices.Contains(c.requests.Without, e.Name) || c.Services != nil && !slices.Contains(c.Services, e.Name)
		})
	}
	if c.Run == nil && c.requests.Try.Service == "" || len(c.Programs) == 0 {
		return nil, fmt.Errorf("%s needs a service, and a try request to it", manifest.File)
	}
	c.free = make(chan *World, max(min(worldsPerCore*runtime.GOMAXPROCS(0), mostServices/len(c.Programs)), 1))
	for range cap(c.free) {
		c.free <- nil
	}
	c.dir, err = stack.TempDir("crashtest")
	return c, err
}

func (c *campaign) say(format string, args ...any) {
	_, _ = fmt.Fprintf(c.Progress, format+"\n", args...)
}

func (c *campaign) close() {
	for _, w := range slices.Backward(c.worlds) {
		w.close()
	}
	_ = os.RemoveAll(filepath.Join(c.dir, "bin"))
	if c.report.Logs == "" {
		_ = os.RemoveAll(c.dir)
	}
}

func (c *campaign) build(ctx context.Context) error {
	c.say("Building %d programs.", len(c.Programs))
	err := os.Mkdir(filepath.Join(c.dir, "bin"), 0o755)
	for _, program := range c.Programs {
		err = cmp.Or(err, stack.Build(ctx, c.root, program, filepath.Join(c.dir, "bin", program.Name), false))
	}
	return err
}

// survey has the services migrate, and watches what they do when they are asked for nothing.
func (c *campaign) survey(ctx context.Context) error {
	const longestPoll = 2200 * time.Millisecond
	w, err := c.newWorld(ctx)
	if err != nil {
		return err
	}
	defer w.stop()
	if err := w.start(ctx); err != nil {
		return err
	}
	loop.Sleep(ctx, longestPoll)
	c.template, c.polling = w, w.tape.everythingSeen()
	return nil
}

// each calls f with a world for each number up to n, several at once.
func (c *campaign) each(ctx context.Context, n int, f func(context.Context, *World, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(c.free))
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() (err error) {
			w := <-c.free
			defer func() { c.free <- w }()
			if w == nil {
				if w, err = c.newWorld(ctx); err != nil {
					return err
				}
			}
			return f(ctx, w, i)
		})
	}
	return group.Wait()
}

func (c *campaign) runClean(ctx context.Context) error {
	c.say("Recording %d clean runs.", cleanRuns)
	results := make([]result, cleanRuns)
	err := c.each(ctx, cleanRuns, func(ctx context.Context, w *World, i int) (err error) {
		if results[i], err = w.run(ctx, nil, nil); err == nil && results[i].difference != "" {
			err = fmt.Errorf("the flow goes wrong with no fault at all:\n\n%s", results[i].tell())
		}
		return err
	})
	if err != nil {
		return err
	}
	c.clean, c.points, c.passed = results[0].ending, results[0].tape.points, results[0].tape.passed
	for _, other := range results[1:] {
		maps.Copy(c.passed, other.tape.passed)
		if err := c.clean.checkComparable(other.ending); err != nil {
			return err
		}
		c.points = slices.DeleteFunc(c.points, func(point string) bool { return !other.tape.passed[point] })
	}
	c.report.Points = len(c.points)
	return nil
}

// plan lists the faults of each run.
func (c *campaign) plan() (runs [][]fault, err error) {
	points, random := c.points, rand.New(rand.NewPCG(c.Seed, 0))
	first, second, isPair := strings.Cut(c.Only, pairSeparator)
	if c.Only != "" {
		if !c.passed[first] {
			return nil, fmt.Errorf("%q is not a point. The flow has these:\n%s", first, strings.Join(c.points, "\n"))
		}
		points, c.report.Logs = []string{first}, filepath.Join(c.dir, "logs")
	}
	for _, point := range points {
		for _, f := range faultsAt(point) {
			runs = append(runs, []fault{f})
		}
	}
	singles := slices.Clone(runs)
	if isPair {
		runs = nil
		for _, run := range singles {
			for _, f := range faultsAt(second) {
				runs = append(runs, []fault{run[0], f})
			}
		}
	}
	if 0 < c.Sample && c.Sample < len(runs) {
		random.Shuffle(len(runs), reflect.Swapper(runs))
		runs = runs[:c.Sample]
	}
	for range c.Pairs {
		next := faultsAt("")[random.IntN(len(faultsAt("")))]
		next.nth = 1 + random.IntN(recoveryLength)
		runs = append(runs, []fault{singles[random.IntN(len(singles))][0], next})
	}
	return runs, nil
}

func (c *campaign) runFaults(ctx context.Context) error {
	runs, err := c.plan()
	if err != nil {
		return err
	}
	c.say("The flow has %d points. Making %d runs.", len(c.points), len(runs))
	return c.each(ctx, len(runs), func(ctx context.Context, w *World, i int) error {
		r, err := c.reach(ctx, w, runs[i])
		if err == nil {
			c.note(r, runs[i], len(runs))
		}
		return err
	})
}

// reach repeats a run until its faults have struck, or it has failed without them.
func (c *campaign) reach(ctx context.Context, w *World, faults []fault) (r result, err error) {
	for range triesToReach {
		if r, err = w.run(ctx, faults, c.clean); err != nil || r.difference != "" || len(r.tape.struck) == len(faults) {
			break
		}
		if last := &faults[len(faults)-1]; last.point == "" && len(r.tape.struck) > 0 { // the recovery was shorter than that
			if last.nth = r.tape.sinceStrike; last.nth == 0 {
				faults[0].point = c.points[slices.Index(c.points, faults[0].point)/2] // there was nothing to recover from
				last.nth = 1
			}
		}
	}
	return r, err
}

func (c *campaign) note(r result, faults []fault, runs int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.report.Runs++
	var points, kinds []string
	for _, f := range r.tape.struck {
		points, kinds = append(points, f.point), append(kinds, f.String())
	}
	switch {
	case r.difference != "":
		c.report.Failed = append(c.report.Failed, Failure{
			Point: cmp.Or(strings.Join(points, pairSeparator), faults[0].point), Fault: strings.Join(kinds, pairSeparator),
			Difference: r.difference, Story: r.tell(),
		})
	case len(points) < len(faults):
		if missed := cmp.Or(faults[len(points)].point, "anything after "+faults[0].point); !slices.Contains(c.report.Unreached, missed) {
			c.report.Unreached = append(c.report.Unreached, missed)
		}
	}
	if time.Since(c.progressed) > progressEvery {
		c.progressed = time.Now()
		c.say("%4d of %d runs, %d failed; now at %s", c.report.Runs, runs, len(c.report.Failed), faults[0].point)
	}
}
