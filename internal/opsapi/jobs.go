package opsapi

import (
	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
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

// JobFilter picks the jobs that have not ended. An empty field matches all.
type JobFilter struct {
	Kind        string   `json:"kind" help:"Only this kind."`
	State       string   `json:"state" help:"Only waiting, timed, running, retrying, paused or parked ones."`
	Service     string   `json:"service" help:"Only this service's."`
	Destination string   `json:"destination" help:"Only those for this destination."`
	Key         string   `json:"key" help:"Only the one with this key."`
	Header      []string `json:"header" sep:"none" placeholder:"NAME=VALUE" help:"Only those with this header, such as tenant=acme."`
	endpoint.Page
}

// Schedule is a schedule in a list.
type Schedule struct {
	Service string `json:"service"`
	adminapi.Schedule
}

// JobSelection asks for some jobs to be run now, cancelled or aborted.
type JobSelection struct {
	IDs []string `json:"ids,omitempty" arg:"" optional:"" name:"id" help:"Ids from the list."`
	Intent
}

// KindSelection asks for a kind of job to be paused or resumed: for one destination, for a group of them, or for all.
type KindSelection struct {
	Kind        string `json:"kind,omitempty" arg:"" optional:"" help:"The kind of job."`
	Destination string `json:"destination,omitempty" help:"Only for this destination."`
	Group       string `json:"group,omitempty" help:"Only for the destinations of one item of orderctl attention, which gives this id."`
	Service     string `json:"service,omitempty" help:"Only in this service."`
	Intent
}

// Trouble is why it is paused, or else its last error.
func (j Job) Trouble() string {
	if j.PausedBy != "" {
		return "paused by " + j.PausedBy + ": " + j.PausedWhy
	}
	return j.Error
}
