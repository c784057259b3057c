package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/loop"
	"example.com/orderflow/pkg/web"
)

const (
	// The wait between looks at an operation is a tenth of the wait so far, within these bounds.
	shortestPoll, longestPoll = 20 * time.Millisecond, time.Second
	progressEvery             = 3 * time.Second
	// restartPatience is how long ops may be away while an operation is being followed.
	restartPatience = 30 * time.Second
)

// start has ops make a preview or begin an operation, and follows that to its end.
func start[R opsapi.Request, Result any](s *session, route endpoint.Route[R, Result], request R) (opsapi.Operation, error) {
	client := s.ops
	client.Header = s.ops.Header.Clone()
	client.Header.Set("Prefer", "respond-async")
	op, err := web.Post[opsapi.Operation](s.ctx, client, route.Path, request)
	if err != nil {
		return op, err
	}
	return follow(s, op)
}

func follow(s *session, op opsapi.Operation) (opsapi.Operation, error) {
	began := time.Now()
	for reported, answered := began, began; op.State == opsapi.Running; {
		isLive := loop.Sleep(s.ctx, min(max(time.Since(began)/10, shortestPoll), longestPoll))
		now, err := opsapi.ShowOperation.Call(s.ctx, s.ops, adminapi.ID{ID: op.ID})
		switch problem, _ := errors.AsType[*web.Problem](err); {
		case err == nil:
			op, answered = now, time.Now()
		case !isLive || time.Since(answered) > restartPatience || problem != nil && problem.Status < http.StatusInternalServerError:
			return op, fmt.Errorf("the operation goes on in ops; follow it with: orderctl operations %s (%w)", op.ID, err)
		}
		if time.Since(reported) > progressEvery && !s.json {
			warn("Operation %s is running: %d of %d so far.", op.ID, op.Reached(), op.Total)
			reported = time.Now()
		}
	}
	return op, nil
}

// operate is for an action that has a Result of its own.
func operate[R opsapi.Request, Result any](
	s *session, route endpoint.Route[R, Result], request R, plain func(Result, opsapi.Operation),
) (result Result, err error) {
	op, err := start(s, route, request)
	if err = cmp.Or(err, op.Err()); err == nil {
		err = json.Unmarshal(op.Result, &result)
	}
	return result, show(s.printer, result, err, func() {
		plain(result, op)
		sayPreview(op)
	})
}

func operateOnItems[R opsapi.Request, Result any](s *session, route endpoint.Route[R, Result], request R) error {
	op, err := start(s, route, request)
	return showOperation(s, op, err)
}

// showOperation fails unless everything was done.
func showOperation(s *session, op opsapi.Operation, err error) error {
	result := struct {
		opsapi.Operation
		Retried []string `json:"retried,omitempty"`
	}{Operation: op}
	for _, item := range op.Items {
		if item.Outcome == opsapi.Retried && !op.DryRun {
			result.Retried = append(result.Retried, item.ID)
		}
	}
	err = cmp.Or(show(s.printer, result, err, func() { sayOperation(op) }), op.Err())
	if err == nil && op.NotDone() > 0 && !op.DryRun {
		at := slices.IndexFunc(op.Items, func(i opsapi.Item) bool { return i.Outcome == opsapi.Refused || i.Outcome == opsapi.Unanswered })
		err = fmt.Errorf("%d refused or unanswered: %s", op.NotDone(), op.Items[at].Note)
	}
	return cmp.Or(err, incomplete(op.Unreachable))
}

func sayOperation(op opsapi.Operation) {
	if op.DryRun {
		say("Dry run: nothing has changed. This is what would happen.")
	}
	if op.Total > 0 {
		table("ID\tABOUT\tMESSAGE OR KIND\tWHERE\tOUTCOME\tNOTE\tITS ERROR", op.Items, func(i opsapi.Item) []any {
			return []any{i.ID, i.AggregateID, cmp.Or(i.MessageID, i.Kind), cmp.Or(i.Queue, i.Service), i.Outcome, doubt(i.Unknown) + i.Note, brief(i.Error)}
		})
	} else if op.Result == nil && op.Problem == nil {
		say("Nothing matches.")
	}
	sayPart(len(op.Items), op.Total)
	for _, outcome := range slices.Sorted(maps.Keys(op.Counts)) {
		say("%d %s", op.Counts[outcome], outcome)
	}
	if op.Counts[opsapi.Replayed] > 0 && !op.DryRun {
		say("So far, %d of those have failed again. orderctl operations %s counts them anew.", op.FailedAgain, op.ID)
	}
	sayLines(op.Said)
	if sayPreview(op); !op.DryRun {
		say("This was operation %s.", op.ID)
	}
}

func sayPreview(op opsapi.Operation) {
	if op.Preview != "" {
		say("To act on exactly these, give only: --preview %s", op.Preview)
	}
}

func sayLines(lines []string) {
	for _, line := range lines {
		say("%s", line)
	}
}

type operationsCommand struct {
	ID string `arg:"" optional:"" help:"An operation's id."`
}

func (c operationsCommand) Run(s *session) error {
	if c.ID != "" {
		op, err := opsapi.ShowOperation.Call(s.ctx, s.ops, adminapi.ID{ID: c.ID})
		if err == nil {
			op, err = follow(s, op)
		}
		return showOperation(s, op, err)
	}
	list, err := opsapi.ListOperations.Call(s.ctx, s.ops, endpoint.None{})
	return show(s.printer, list, err, func() {
		table("ID\tWHEN\tWHO\tWHAT\tSTATE\tITEMS\tNOT DONE\tWHY", list.Items, func(op opsapi.Operation) []any {
			return []any{op.ID, clock(op.At), op.Actor, op.Action, op.State, op.Total, op.NotDone(), op.Reason}
		})
	})
}
