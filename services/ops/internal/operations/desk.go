package operations

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/audit"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/store"
)

const (
	listedItems      = 200
	listedOperations = 20
	// The wait between looks at a running operation is a tenth of the wait so far, within these bounds.
	shortestPoll, longestPoll = 10 * time.Millisecond, time.Second
)

// Desk keeps the operations.
type Desk struct {
	db      database.DB
	bus     *messaging.Bus
	actions map[string]action
	// Actions is as it was given to New.
	Actions []AnyAction
}

// New has the runner carry out operations of these actions.
func New(db database.DB, bus *messaging.Bus, runner *jobs.Runner, actions ...AnyAction) *Desk {
	d := &Desk{db: db, bus: bus, actions: map[string]action{}, Actions: actions}
	for _, a := range actions {
		d.actions[a.erased().name] = a.erased()
	}
	runner.Handle(d.kind())
	return d
}

func (a action) checkReason(reason string) error {
	if a.needsReason && strings.TrimSpace(reason) == "" {
		return web.Refuse(http.StatusUnprocessableEntity, "Nothing was done. Give a reason for the audit log, with --reason.")
	}
	return nil
}

// Confirm starts the operation that the actor has previewed. If it has already been started, it is left as it is.
func (d *Desk) Confirm(ctx context.Context, actor string, how opsapi.Intent) (opsapi.Operation, error) {
	row, err := d.find(ctx, how.Preview)
	if err != nil {
		return opsapi.Operation{}, err
	}
	if row.Actor != actor {
		return opsapi.Operation{}, web.Refuse(http.StatusNotFound, "You have no preview with this id. It is %s's.", row.Actor)
	}
	if err := d.actions[row.Action].checkReason(how.Reason); err != nil {
		return opsapi.Operation{}, err
	}
	var previewed opsapi.Report
	if err := json.Unmarshal(row.Report, &previewed); err != nil {
		return opsapi.Operation{}, err
	}
	start := store.ConfirmOperationParams{
		ID: row.ID, Reason: audit.Actor{Reason: strings.TrimSpace(how.Reason)}.Why(), Force: how.Force,
		Report: encode(opsapi.Report{Unreachable: previewed.Unreachable}), // whose items the operation lacks too
	}
	err = d.bus.InTx(ctx, func(tx messaging.Tx) error {
		confirmed, err := store.New(tx).ConfirmOperation(ctx, start)
		if confirmed == 0 {
			return err
		}
		return d.addStep(ctx, tx, row, 0)
	})
	if err != nil {
		return opsapi.Operation{}, err
	}
	return d.Get(ctx, how.Preview)
}

func (d *Desk) find(ctx context.Context, id string) (store.Operation, error) {
	parsed, _ := uuid.Parse(strings.TrimSpace(id))
	row, err := d.db.GetOperation(ctx, parsed)
	if errors.Is(err, pgx.ErrNoRows) {
		return row, web.Refuse(http.StatusNotFound, "No operation has the id %q. A preview is kept for a day, and a result for 30.", text.Bounded(id, 100))
	}
	return row, err
}

// Get returns an operation as it stands.
func (d *Desk) Get(ctx context.Context, id string) (opsapi.Operation, error) {
	row, err := d.find(ctx, id)
	if err != nil {
		return opsapi.Operation{}, err
	}
	op := opsapi.Operation{
		ID: row.ID.String(), Action: row.Action, Actor: row.Actor, Reason: row.Reason, At: row.CreatedAt, State: row.State,
		DryRun: row.State == opsapi.Previewed, Counts: map[string]int{}, Items: []opsapi.Item{},
	}
	if err := json.Unmarshal(row.Report, &op.Report); err != nil {
		return op, err
	}
	op.Unreachable = append([]opsapi.Unreachable{}, op.Unreachable...)
	err = d.db.InTx(ctx, func(ctx context.Context, queries *store.Queries) error { return addItems(ctx, queries, row.ID, &op) })
	if op.DryRun && (op.Total > 0 || op.Result != nil) {
		op.Preview = op.ID
	}
	return op, err
}

func addItems(ctx context.Context, queries *store.Queries, id uuid.UUID, op *opsapi.Operation) error {
	counts, err := queries.CountItems(ctx, id)
	if err != nil {
		return err
	}
	for _, count := range counts {
		if op.Total += int(count.Count); count.Done || op.DryRun {
			op.Counts[count.Outcome] += int(count.Count)
		}
	}
	if op.Counts[opsapi.Replayed] > 0 && !op.DryRun {
		if op.FailedAgain, err = queries.CountFailedAgain(ctx, id); err != nil {
			return err
		}
	}
	rows, err := queries.ShowItems(ctx, store.ShowItemsParams{Operation: id, Done: !op.DryRun, Listed: listedItems})
	for _, row := range rows {
		item := decodeItem(row)
		item.Outcome, item.Note = row.Outcome, row.Note
		op.Items = append(op.Items, item)
	}
	return err
}

func decodeItem(row store.OperationItem) (item opsapi.Item) {
	_ = json.Unmarshal([]byte(row.Item), &item) // Plan.Add wrote it
	return item
}

// Await returns an operation once it is no longer running, or as it stands after patience.
func (d *Desk) Await(ctx context.Context, id string, patience time.Duration) (opsapi.Operation, error) {
	for began := time.Now(); time.Since(began) < patience; {
		if row, err := d.find(ctx, id); err != nil || row.State != opsapi.Running {
			break
		}
		loop.Sleep(ctx, min(max(time.Since(began)/10, shortestPoll), longestPoll))
	}
	return d.Get(ctx, id)
}

// List returns those that are running, and then the latest, without their items.
func (d *Desk) List(ctx context.Context, _ endpoint.None) (web.Page[opsapi.Operation], error) {
	return d.list(ctx, store.ListOperationsParams{MaxRows: listedOperations})
}

// Recent is List for the few that are running, or have ended in the last hour.
func (d *Desk) Recent(ctx context.Context) (web.Page[opsapi.Operation], error) {
	const few = 4
	return d.list(ctx, store.ListOperationsParams{EndedAfter: time.Now().Add(-time.Hour), MaxRows: few})
}

func (d *Desk) list(ctx context.Context, which store.ListOperationsParams) (list web.Page[opsapi.Operation], err error) {
	list.Items = []opsapi.Operation{}
	ids, err := d.db.ListOperations(ctx, which)
	for _, id := range ids {
		op, err := d.Get(ctx, id.String())
		if err != nil {
			return list, err
		}
		op.Items = []opsapi.Item{}
		list.Items = append(list.Items, op)
	}
	return list, err
}
