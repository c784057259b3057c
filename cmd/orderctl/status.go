package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
)

type statusCommand struct{}

func (statusCommand) Run(s *session) error {
	status, err := opsapi.GetStatus.Call(s.ctx, s.ops, endpoint.None{})
	return show(s.printer, status, err, func() {
		sayProducers(status)
		say("")
		table("QUEUE\tSERVICE\tREADY\tRETRYING\tHELD\tCONSUMERS\tHANDLED/S", status.Queues, func(q opsapi.Queue) []any {
			return []any{
				q.Queue, q.Service, opsapi.Figure(q.Ready), opsapi.Figure(q.Retrying), opsapi.Figure(q.Held),
				opsapi.Figure(q.Consumers), opsapi.Figure(q.HandledPerSecond),
			}
		})
		sayUnknown(status.Queues)
		say("")
		sayJobs(status.Jobs)
		sayReplicas(status.Replicas)
		parked := ""
		for _, reason := range slices.Sorted(maps.Keys(status.DeadLetters)) {
			parked += fmt.Sprintf(", %d %s", status.DeadLetters[reason], reason)
		}
		say("Dead letters: %s in dlq%s", opsapi.Figure(status.DLQ), cmp.Or(parked, ", none parked"))
		for _, restore := range status.Restores {
			say("Restored: %s. See orderctl restores.", restore.Text())
		}
		sayUnclaimed(status.Unclaimed)
		sayUnreachable(status.Unreachable)
	})
}

func sayProducers(status opsapi.Status) {
	var rows [][]any
	for _, p := range status.Producers {
		rows = append(rows, []any{p.Service, p.Pending, fmt.Sprintf("%.0fs", p.OldestSeconds), p.Parked, int(p.PublishedPerSecond), p.Problem})
	}
	for _, p := range status.Down {
		rows = append(rows, []any{p.Service, "unknown", "unknown", "unknown", "unknown", "it is down"})
	}
	table("OUTBOX\tPENDING\tOLDEST\tPARKED\tPUBLISHED/S\tPROBLEM", rows, func(row []any) []any { return row })
}

func sayReplicas(replicas []opsapi.Replica) {
	if replicas != nil {
		table("REPLICA OF\tAT\tPROBLEM", replicas, func(r opsapi.Replica) []any { return []any{r.Service, r.URL, r.Problem} })
		say("")
	}
}

func sayUnknown(queues []opsapi.Queue) {
	for _, q := range queues {
		if reasons := slices.Compact(slices.Sorted(maps.Values(q.Unknown))); reasons != nil {
			say("Of %s, some is unknown: %s.", q.Queue, strings.Join(reasons, "; "))
		}
	}
}

func sayJobs(services []opsapi.Jobs) {
	var rows [][]any
	for _, service := range services {
		if service.Unknown != "" {
			rows = append(rows, []any{"unknown", service.Service, "", "", "", "", "", "", service.Unknown})
		}
		for _, k := range service.Kinds {
			problem := ""
			if !k.Known {
				problem = "no running replica knows it"
			}
			rows = append(rows, []any{k.Kind, service.Service, k.Due, k.Queued, k.Retrying, k.Paused, k.Parked, k.Unknown, problem})
		}
	}
	if rows == nil {
		return
	}
	table("JOB\tSERVICE\tDUE\tQUEUED\tRETRYING\tPAUSED\tPARKED\tUNKNOWN\tPROBLEM", rows, func(row []any) []any { return row })
	for _, service := range services {
		for _, group := range service.PauseGroups() {
			say("Since %s, %s", clock(group.Since), group.Text())
		}
	}
	say("")
}
