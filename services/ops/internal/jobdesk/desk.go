// Package jobdesk lists the services' jobs and schedules, and steers them.
package jobdesk

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"example.com/orderflow/internal/adminapi"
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

// List goes through the services in turn. The cursor is a service's name, a colon, and a job's id.
func (d *Desk) List(ctx context.Context, filter opsapi.JobFilter, paging web.Paging[string]) (list opsapi.JobList, err error) {
	if filter.State = strings.ToLower(filter.State); filter.State != "" && !slices.Contains(States(), filter.State) {
		return list, web.Refuse(http.StatusBadRequest, "The state must be one of %s.", strings.Join(States(), ", "))
	}
	s, err := d.Directory.SurveyOf(ctx, filter.Service)
	if err != nil {
		return list, err
	}
	fromService, after, _ := strings.Cut(paging.Cursor, ":")
	reached, more := fromService == "", false
	var found []opsapi.Job
	for _, service := range d.Directory.Matching(filter.Service) {
		cursor := ""
		if service.Name == fromService {
			reached, cursor = true, after
		}
		if s.Missed(service.Name) {
			continue
		}
		page, err := service.ListJobs(ctx, filter.JobFilter, cursor, paging.Limit)
		if list.Total += page.Total; err != nil {
			s.Miss(service.Name, err)
		}
		if reached && !more {
			for _, job := range page.Items {
				found = append(found, opsapi.Job{Service: service.Name, Job: job})
			}
			more = page.NextCursor != nil || len(found) > paging.Limit
		}
	}
	list.Items, list.Unreachable = append([]opsapi.Job{}, found[:min(len(found), paging.Limit)]...), s.Unreachable
	if more {
		last := list.Items[len(list.Items)-1]
		list.NextCursor = new(last.Service + ":" + last.ID)
	}
	return list, nil
}

// Schedules lists every service's.
func (d *Desk) Schedules(ctx context.Context) (opsapi.ScheduleList, error) {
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
