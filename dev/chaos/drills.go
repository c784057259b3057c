package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/orderflow/dev/chaos/drill"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/pkg/loop"
)

const (
	drillEvery = 20 * time.Millisecond
	// A run opens with each misdeed in turn, close together so that a short one has them all. Later they are drawn.
	openingGap   = 5
	misdeedEvery = 25
	restartEvery = 100 * time.Millisecond
)

// drill sends steps to the drill service until storm ends.
func (r *run) drill(ctx, storm context.Context) {
	random, misdeeds := rand.New(rand.NewPCG(r.Seed, customers+1)), drill.Misdeeds()
	replica := 0
	for n := 1; loop.Sleep(storm, drillEvery); n++ {
		step := drill.Step{ID: fmt.Sprint("step-", n), Act: drill.Behave}
		if turn := n / openingGap; turn < len(misdeeds) && n%openingGap == 1 {
			step.Act = misdeeds[turn]
		} else if n%misdeedEvery == 0 {
			step.Act = misdeeds[random.IntN(len(misdeeds))]
		}
		if step.Act != drill.Behave {
			r.say("a handler that %s", step.Act)
			r.countFault()
		}
		body, _ := json.Marshal(step)
		if _, err := insist[drill.Step](ctx, r, drill.Name, &replica, "", request{method: http.MethodPost, path: "/steps", body: string(body)}); err != nil {
			r.fail(err)
			return
		}
		r.ledger.EnterStep(step)
	}
}

// restartDrill does what a restart policy would, since its handlers end their process.
func (r *run) restartDrill(ctx context.Context) {
	for loop.Sleep(ctx, restartEvery) {
		for i := range replicas {
			if err := r.system.Replica(drill.Name, i).Launch(); err != nil {
				r.fail(err)
			}
		}
	}
}

// checkSteps holds each step to one effect or, if its handler cannot succeed, to none and a parked letter that
// gives the true cause. It holds each to one ordered event, in its place, and to one finished job.
func (l *Ledger) checkSteps(ctx context.Context, system *stack.System, f *Findings) error {
	if len(l.steps) == 0 {
		return nil
	}
	effects, err1 := queryMap[int](ctx, system, drill.Name, "SELECT step, count(*) FROM effects GROUP BY step")
	causes, err2 := queryMap[string](ctx, system, "ops",
		"SELECT aggregate_id, error FROM dead_letters WHERE state = 'parked' AND reason = 'failed'")
	seen, err3 := queryMap[int](ctx, system, drill.Name, "SELECT step, count(*) FROM seen GROUP BY step")
	finished, err4 := queryMap[int](ctx, system, drill.Name, "SELECT step, count(*) FROM finished GROUP BY step")
	misplaced, err5 := queryMap[int64](ctx, system, drill.Name, `SELECT step, number
		FROM (SELECT *, rank() OVER (PARTITION BY counter ORDER BY position) FROM seen) s WHERE number <> rank`)
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return err
	}
	f.Jobs, f.OutOfOrder = len(l.steps), len(misplaced)
	for _, step := range l.steps {
		f.expect(1, seen[step.ID], "ordered events of %s", step.ID)
		f.expect(1, finished[step.ID], "finished jobs of %s", step.ID)
		cause := step.Act.Cause()
		if cause == "" {
			f.expect(1, effects[step.ID], "effects of %s, whose handler %s", step.ID, step.Act)
			continue
		}
		f.BadMessages++
		f.expect(0, effects[step.ID], "effects of %s, whose handler %s", step.ID, step.Act)
		f.require(strings.Contains(causes[step.ID], cause), "letters of %s that say %q, not %.80q", step.ID, cause, causes[step.ID])
	}
	return nil
}

// queryMap reads a query's two columns.
func queryMap[V any](ctx context.Context, system *stack.System, service, sql string) (map[string]V, error) {
	conn, err := pgx.Connect(ctx, system.DatabaseURL(service))
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close(ctx) }()
	rows, _ := conn.Query(ctx, sql)
	all := map[string]V{}
	var key string
	var value V
	_, err = pgx.ForEachRow(rows, []any{&key, &value}, func() error {
		all[key] = value
		return nil
	})
	return all, err
}
