package jobs_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
)

func TestAddSaysWhetherItAdded(t *testing.T) {
	p := newRig(t).replica()
	var first, second jobs.Addition
	p.add("a", jobs.Key("a"), jobs.Report(&first))
	p.add("b", jobs.Key("a"), jobs.Report(&second))
	assert.Equal(t, []jobs.Addition{jobs.Added, jobs.Duplicate}, []jobs.Addition{first, second})
}

func TestKindThatAsksSharesCommits(t *testing.T) {
	r := newRig(t)
	adder := r.replica()
	for i := range 200 {
		adder.add(fmt.Sprint(i))
	}
	r.replica(jobs.Kind[call]{Options: jobs.Options{SharedTx: true}, Do: func(ctx context.Context, a attempt) error {
		return a.Finish(ctx, func(tx messaging.Tx) error {
			_, err := tx.Deferred().Exec(ctx, "INSERT INTO effects (name) VALUES ($1)", a.Job.Name)
			return err
		})
	}})
	r.AwaitInt(200, db, effects)
	assert.Less(t, r.Int(db, "SELECT count(DISTINCT xmin::text) FROM effects"), 200)
}
