package chaos

import (
	"context"
	"os"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

// disasterEvery is how many faults are drawn for each that destroys data. Only reconciliation can mend those.
const disasterEvery = 4

// disaster returns them in turn, so that a short run has each. The order service loses no commit, since nothing could
// bring an acknowledged order back.
func (r *run) disaster(ctx context.Context, n int) fault {
	restore := func(service string) fault {
		return fault{
			name: "restore " + service + " from a backup", target: "postgres",
			do:   func() error { return r.system.Backup(ctx, service) },
			undo: func() error { return r.system.Restore(ctx, service) },
		}
	}
	node := r.servers.Rabbits[0]
	all := []fault{
		restore("summary"),
		{
			name: "wipe the broker", target: "rabbitmq",
			do:   func() error { node.Kill(); return os.RemoveAll(node.Data) },
			undo: func() error { return node.Start(ctx) },
		},
		restore("notification"),
		{
			name: "move order's database, and leave its sequences behind", target: "postgres",
			do: func() error {
				if r.system.LeaveSequencesBehind(ctx, "order") != nil {
					return errMissed
				}
				return nil
			},
			undo: func() error { return nil },
		},
	}
	return all[n%len(all)]
}

// agreeToRefills is the one thing that an operator does in a run: notification sends no email again unasked.
func (r *run) agreeToRefills(ctx context.Context) {
	list, _ := web.Get[opsapi.RestoreList](ctx, r.ops(), "/api/restores")
	for _, restore := range list.Items {
		if restore.AsksFirst {
			_, _ = web.Post[opsapi.Reconciled](ctx, r.ops(), "/api/restores/refill", opsapi.Decision{Service: restore.Service, Intent: opsapi.Intent{Reason: "chaos"}})
		}
	}
}
