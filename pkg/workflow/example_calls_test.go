package workflow_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow"
)

const (
	paying workflow.State = "paying"
	paid   workflow.State = "paid"
)

type (
	payout struct {
		Pence int64 `json:"pence"`
	}
	payoutRun = workflow.Run[payout]

	approved struct{ Pence int64 }
	withdraw struct{}
	// transfer is a call, and transferred is its answer.
	transfer    struct{ Payout string }
	transferred struct{}
	paidByHand  struct{}
)

func (transfer) JobKind() string       { return "transfer" }
func (t transfer) AggregateID() string { return t.Payout }

func payouts() workflow.Definition[payout] {
	return workflow.Define[payout]("payout",
		workflow.StartOn(func(w *payoutRun, a approved) {
			w.Data.Pence = a.Pence
			w.Call(transfer{w.ID})
			w.GoTo(paying)
		}, paying),
		workflow.In(paying,
			workflow.On(func(w *payoutRun, _ transferred) { w.GoTo(paid) }, paid),
			workflow.On(func(w *payoutRun, g workflow.GaveUp[transfer]) { w.NeedsReview(g.Cause, paidByHand{}) }),
			workflow.On(func(w *payoutRun, _ paidByHand) {
				w.Note("paid at the counter")
				w.GoTo(paid)
			}, paid),
		),
		workflow.Final(paid),
		workflow.Always(
			workflow.Ignore(InvoicePaid{}),
			workflow.On(func(w *payoutRun, _ withdraw) { w.Refuse(fmt.Sprintf("It is already %s.", w.Current())) }),
		),
		workflow.Headline(func(state workflow.State, p payout) string { return fmt.Sprintf("%d pence, %s", p.Pence, state) }),
		workflow.KeepFor(52*week),
		// Version 1 called the field "amount".
		workflow.Version(2, func(_ int, data []byte) ([]byte, error) {
			return bytes.Replace(data, []byte(`"amount"`), []byte(`"pence"`), 1), nil
		}),
	)
}

func bank(_ context.Context, a jobs.Attempt[transfer]) (workflow.Message, error) {
	if a.Job.Payout == "P-2" {
		return nil, messaging.Permanent(errors.New("the account is closed"))
	}
	return transferred{}, nil
}

// Each payout makes one call. The bank refuses the second, which then waits for a person.
func ExampleDo() {
	servers, ctx := testkit.NewScratch(), context.Background()
	defer servers.Drop()
	check(errors.Join(jobs.Migrate(ctx, servers.DatabaseURL), workflow.Migrate(ctx, servers.DatabaseURL)))
	pool, err := pgxpool.New(ctx, servers.DatabaseURL)
	check(err)
	defer pool.Close()
	bus, err := messaging.New(pool, messaging.Config{Name: "billing"})
	check(err)
	runner := jobs.New(pool, bus, jobs.Config{})
	host := workflow.NewHost(pool, bus, runner, workflow.Config{})
	all, err := workflow.Serve(host, payouts(), workflow.Do(bank, jobs.Options{}))
	check(err)
	fmt.Println(len(all.Handlers()), "event type to subscribe to")

	for _, id := range []string{"P-1", "P-2"} {
		check(bus.InTx(ctx, func(tx messaging.Tx) error { return all.Start(ctx, tx, id, approved{Pence: 500}) }))
	}
	check(runner.RunDue(ctx))
	fmt.Println(bus.InTx(ctx, func(tx messaging.Tx) error { return all.Signal(ctx, tx, "P-1", withdraw{}) }))

	inReview, err := all.List(ctx, workflow.Filter{InReview: true}, web.Paging[string]{Limit: 10})
	check(err)
	for _, one := range inReview.Items {
		fmt.Println(one.ID, "needs review:", one.Review)
		check(bus.InTx(ctx, func(tx messaging.Tx) error { return all.Act(ctx, tx, one.ID, paidByHand{}, "by finance") }))
	}

	request, answer := httptest.NewRequest(http.MethodPost, "/workflows/search", strings.NewReader(`{"ids": ["P-2"]}`)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer token")
	host.AdminHandler("token").ServeHTTP(answer, request)
	fmt.Println("ops sees its headline:", strings.Contains(answer.Body.String(), "500 pence, paid"))
	// Output:
	// 1 event type to subscribe to
	// It is already paid.
	// P-2 needs review: the account is closed
	// ops sees its headline: true
}
