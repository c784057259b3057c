// Package jobdesk lists the services' jobs and schedules, and steers them.
package jobdesk

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/services"
)

// Desk is where an operator deals with them.
type Desk struct{ Directory *services.Directory }

// States lists those that a job in a list can have.
func States() []string {
	return []string{adminapi.JobWaiting, adminapi.JobTimed, adminapi.JobRunning, adminapi.JobRetrying, adminapi.JobPaused, adminapi.JobParked}
}

// List lists a page of the jobs that have not ended.
func (d *Desk) List(ctx context.Context, asked opsapi.JobFilter) (list opsapi.JobList, err error) {
	filter := adminapi.JobFilter{Kind: asked.Kind, State: strings.ToLower(asked.State), Destination: asked.Destination, Key: asked.Key, Headers: map[string]string{}}
	if filter.State != "" && !slices.Contains(States(), filter.State) {
		return list, web.Refuse(http.StatusBadRequest, "The state must be one of %s.", strings.Join(States(), ", "))
	}
	for _, header := range asked.Header {
		if name, value, isPair := strings.Cut(header, "="); isPair {
			filter.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		} else if header != "" {
			return list, web.Refuse(http.StatusBadRequest, "Write a header as its name, an equals sign and its value, such as tenant=acme.")
		}
	}
	s, err := d.Directory.SurveyOf(ctx, asked.Service)
	if err != nil {
		return list, err
	}
	var sources []services.Source[opsapi.Job]
	for _, service := range d.Directory.Matching(asked.Service) {
		read := func(page endpoint.Page) (jobs web.Page[opsapi.Job], err error) {
			filter.Page = page
			own, err := services.AskIfServed(ctx, service, adminapi.ListJobs, filter)
			for _, job := range own.Items {
				jobs.Items = append(jobs.Items, opsapi.Job{Service: service.Name, Job: job})
			}
			jobs.NextCursor, list.Total = own.NextCursor, list.Total+own.Total
			return jobs, err
		}
		sources = append(sources, services.Source[opsapi.Job]{Name: service.Name, Service: service.Name, Read: read})
	}
	list.List, err = services.List(s, asked.Page, sources)
	return list, err
}

// Schedules lists every service's.
func (d *Desk) Schedules(ctx context.Context, _ endpoint.None) (opsapi.ScheduleList, error) {
	s, err := d.Directory.Survey(ctx)
	if err != nil {
		return opsapi.ScheduleList{}, err
	}
	list := opsapi.ScheduleList{Items: []opsapi.Schedule{}}
	for _, jobs := range d.Directory.CountJobs(ctx, s) {
		for _, schedule := range jobs.Schedules {
			list.Items = append(list.Items, opsapi.Schedule{Service: jobs.Service, Schedule: schedule})
		}
	}
	list.Unreachable = s.Unreachable
	return list, nil
}

// Count counts every service's jobs. It does not ask those that are known not to answer.
func (d *Desk) Count(ctx context.Context, unreachable []opsapi.Unreachable) []opsapi.Jobs {
	return d.Directory.CountJobs(ctx, &services.Survey{Unreachable: slices.Clone(unreachable)})
}
