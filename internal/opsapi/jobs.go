package opsapi

import (
	"fmt"

	"example.com/orderflow/internal/adminapi"
)

// Jobs is one service's jobs, in numbers.
type Jobs struct {
	Service string `json:"service"`
	// Unknown says why there are no numbers, if the service did not answer.
	Unknown string `json:"unknown,omitempty"`
	adminapi.JobsStatus
}

// Job is a job in a list. Its state is waiting, timed, running, retrying, paused or parked.
type Job struct {
	Service string `json:"service"`
	adminapi.Job
}

// HasNextTime reports whether DueAt is when it will next be tried.
func (j Job) HasNextTime() bool {
	return j.State == adminapi.JobWaiting || j.State == adminapi.JobTimed || j.State == adminapi.JobRetrying
}

// JobFilter picks the jobs of one service, or of all.
type JobFilter struct {
	Service string
	adminapi.JobFilter
}

// JobList is a page of the jobs that have not ended, with how many match in the services that answered.
type JobList struct {
	Items       []Job         `json:"items"`
	NextCursor  *string       `json:"next_cursor"`
	Total       int64         `json:"total"`
	Unreachable []Unreachable `json:"unreachable"`
}

// Schedule is a schedule in a list.
type Schedule struct {
	Service string `json:"service"`
	adminapi.Schedule
}

// ScheduleList is every schedule.
type ScheduleList struct {
	Items       []Schedule    `json:"items"`
	Unreachable []Unreachable `json:"unreachable"`
}

// JobSelection asks for some jobs to be run now, cancelled or aborted.
type JobSelection struct {
	IDs []string `json:"ids,omitempty"`
	Intent
}

// KindSelection asks for a kind of job to be paused or resumed, for one destination or for all.
type KindSelection struct {
	Kind        string `json:"kind,omitempty"`
	Destination string `json:"destination,omitempty"`
	// Service may be left out, for every service that has the kind.
	Service string `json:"service,omitempty"`
	Intent
}

// DescribePause says what is paused in a service, and why.
func DescribePause(service string, p adminapi.Pause) string {
	switch {
	case p.Kind == "":
		return fmt.Sprintf("%s has paused %s, which is down or refuses it: %s", service, p.Destination, p.Reason)
	case p.Destination == "":
		return fmt.Sprintf("%s has paused the %s jobs of %s: %s", p.By, p.Kind, service, p.Reason)
	}
	return fmt.Sprintf("%s has paused the %s jobs of %s for %s: %s", p.By, p.Kind, service, p.Destination, p.Reason)
}
