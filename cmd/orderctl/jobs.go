package main

import (
	"cmp"
	"net/url"
	"time"

	"github.com/alecthomas/kong"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

type jobsCommand struct {
	List   jobsListCommand `cmd:"" default:"withargs" help:"List them, with their attempts, last error and next time."`
	Pause  kindCommand     `cmd:"" help:"Keep a kind's jobs from starting, until it is resumed."`
	Resume kindCommand     `cmd:"" help:"End a pause."`
	RunNow jobCommand      `cmd:"" help:"Make jobs due now."`
	Cancel jobCommand      `cmd:"" help:"End jobs that are not running."`
	Abort  jobCommand      `cmd:"" help:"Stop jobs that are running, and park them."`
}

type jobsListCommand struct {
	Kind        string   `help:"Only this kind."`
	State       string   `help:"Only waiting, timed, running, retrying, paused or parked ones."`
	Service     string   `help:"Only this service's."`
	Destination string   `help:"Only those for this destination."`
	Key         string   `help:"Only the one with this key."`
	Header      []string `sep:"none" placeholder:"NAME=VALUE" help:"Only those with this header, such as tenant=acme."`
	pageFlags
}

func (c jobsListCommand) Run(s *session) error {
	query := c.query(url.Values{
		"kind": {c.Kind}, "state": {c.State}, "service": {c.Service}, "destination": {c.Destination}, "key": {c.Key}, "header": c.Header,
	})
	list, err := web.Get[opsapi.JobList](s.ctx, s.ops, "/api/jobs"+query)
	err = show(s.printer, list, err, func() {
		table("ID\tKIND\tSERVICE\tDESTINATION\tABOUT\tSTATE\tATTEMPTS\tNEXT\tLAST ERROR", list.Items, func(j opsapi.Job) []any {
			next := ""
			if j.HasNextTime() {
				next = clock(j.DueAt)
			}
			return []any{j.ID, j.Kind, j.Service, j.Destination, j.AggregateID, j.State, j.Attempts, next, doubt(j.Unknown) + brief(j.Error)}
		})
		sayPart(len(list.Items), int(list.Total))
		sayMore(list.NextCursor)
	})
	return cmp.Or(err, incomplete(list.Unreachable))
}

// kindCommand and jobCommand each serve several commands, whose names are those of their routes.
type kindCommand struct {
	Kind        string `arg:"" optional:"" help:"The kind of job."`
	Destination string `help:"Only for this destination."`
	Service     string `help:"Only in this service."`
	intentFlags
}

func (c kindCommand) Run(s *session, command *kong.Context) error {
	selection := opsapi.KindSelection{Kind: c.Kind, Destination: c.Destination, Service: c.Service, Intent: c.intent()}
	return operateOnItems(s, "/api/jobs/"+command.Selected().Name, selection)
}

type jobCommand struct {
	IDs []string `arg:"" optional:"" name:"id" help:"Ids from the list."`
	intentFlags
}

func (c jobCommand) Run(s *session, command *kong.Context) error {
	return operateOnItems(s, "/api/jobs/"+command.Selected().Name, opsapi.JobSelection{IDs: c.IDs, Intent: c.intent()})
}

type schedulesCommand struct {
	List schedulesListCommand `cmd:"" default:"1" help:"List them."`
}

type schedulesListCommand struct{}

func (schedulesListCommand) Run(s *session) error {
	list, err := web.Get[opsapi.ScheduleList](s.ctx, s.ops, "/api/schedules")
	err = show(s.printer, list, err, func() {
		table("NAME\tSERVICE\tSPEC\tNEXT\tLATE BY\tLAST JOB\tITS STATE\tWAITING", list.Items, func(i opsapi.Schedule) []any {
			next := clock(i.NextDue)
			if i.Removed {
				next = "never: no replica declares it"
			}
			return []any{i.Name, i.Service, i.Spec, next, time.Duration(i.LateSeconds) * time.Second, i.LastJob, i.LastState, i.Waiting}
		})
	})
	return cmp.Or(err, incomplete(list.Unreachable))
}
