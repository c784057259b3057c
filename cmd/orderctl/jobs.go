package main

import (
	"time"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
)

type jobsCommand struct {
	List   jobsListCommand `cmd:"" default:"withargs" help:"List them, with their attempts, last error and next time."`
	Pause  pauseCommand    `cmd:"" help:"Keep a kind's jobs from starting, until it is resumed."`
	Resume resumeCommand   `cmd:"" help:"End a pause."`
	RunNow runNowCommand   `cmd:"" help:"Make jobs due now."`
	Cancel cancelCommand   `cmd:"" help:"End jobs that are not running."`
	Abort  abortCommand    `cmd:"" help:"Stop jobs that are running, and park them."`
}

type (
	jobsListCommand struct{ opsapi.JobFilter }
	pauseCommand    struct{ opsapi.KindSelection }
	resumeCommand   struct{ opsapi.KindSelection }
	runNowCommand   struct{ opsapi.JobSelection }
	cancelCommand   struct{ opsapi.JobSelection }
	abortCommand    struct{ opsapi.JobSelection }
)

func (c pauseCommand) Run(s *session) error {
	return operateOnItems(s, opsapi.PauseJobs, c.KindSelection)
}
func (c resumeCommand) Run(s *session) error {
	return operateOnItems(s, opsapi.ResumeJobs, c.KindSelection)
}
func (c runNowCommand) Run(s *session) error {
	return operateOnItems(s, opsapi.RunJobsNow, c.JobSelection)
}
func (c cancelCommand) Run(s *session) error {
	return operateOnItems(s, opsapi.CancelJobs, c.JobSelection)
}
func (c abortCommand) Run(s *session) error {
	return operateOnItems(s, opsapi.AbortJobs, c.JobSelection)
}

func (c jobsListCommand) Run(s *session) error {
	const heading = "ID\tKIND\tSERVICE\tDESTINATION\tPRIORITY\tABOUT\tSTATE\tATTEMPTS\tNEXT\tLAST ERROR"
	return list(s, opsapi.ListJobs, c.JobFilter, heading, func(j opsapi.Job) []any {
		next := ""
		if j.HasNextTime() {
			next = clock(j.DueAt)
		}
		return []any{j.ID, j.Kind, j.Service, j.Destination, j.Priority, j.AggregateID, j.State, j.Attempts, next, doubt(j.Unknown) + brief(j.Trouble())}
	})
}

type schedulesCommand struct {
	List schedulesListCommand `cmd:"" default:"1" help:"List them."`
}

type schedulesListCommand struct{}

func (schedulesListCommand) Run(s *session) error {
	const heading = "NAME\tSERVICE\tSPEC\tNEXT\tLATE BY\tLAST RUN\tLAST JOB\tITS STATE\tWAITING"
	return list(s, opsapi.ListSchedules, endpoint.None{}, heading, func(i opsapi.Schedule) []any {
		next, last := clock(i.NextDue), ""
		if i.Removed {
			next = "never: no replica declares it"
		}
		if i.LastRun != nil {
			last = clock(*i.LastRun)
		}
		return []any{i.Name, i.Service, i.Spec, next, text.Duration(time.Duration(i.LateSeconds) * time.Second), last, i.LastJob, i.LastState, i.Waiting}
	})
}
