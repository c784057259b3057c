package services

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
)

// JobsStatus counts the service's jobs.
func (s *Service) JobsStatus(ctx context.Context) (adminapi.JobsStatus, error) {
	return emptyIfAbsent(get[adminapi.JobsStatus](ctx, s, "/jobs/status"))
}

// SearchJobs finds the jobs that have one of the ids as their own, their aggregate's or their cause's.
func (s *Service) SearchJobs(ctx context.Context, ids []string) ([]adminapi.Job, error) {
	return emptyIfAbsent(post[[]adminapi.Job](ctx, s, readTimeout, "/jobs/search", adminapi.IDs{IDs: ids}))
}

// ListJobs reads a page of the jobs that have not ended. It may have to read them all, so it gets more time than other reads.
func (s *Service) ListJobs(ctx context.Context, filter adminapi.JobFilter, cursor string, limit int) (adminapi.JobList, error) {
	path := fmt.Sprint("/jobs/list?limit=", limit, "&cursor=", url.QueryEscape(cursor))
	return emptyIfAbsent(post[adminapi.JobList](ctx, s, writeTimeout, path, filter))
}

// SteerJob has the service "run-now", "cancel" or "abort" a job.
func (s *Service) SteerJob(ctx context.Context, id, verb string) error {
	_, err := ask[struct{}](ctx, s, "/jobs/"+url.PathEscape(id)+"/"+verb, struct{}{})
	return err
}

// SteerKind has the service "pause" or "resume" a kind of job.
func (s *Service) SteerKind(ctx context.Context, verb string, pause adminapi.Pause) error {
	_, err := ask[struct{}](ctx, s, "/jobs/"+verb, pause)
	return err
}

// FindJob returns the zero Job if the service has none with the id.
func (s *Service) FindJob(ctx context.Context, id string) (job adminapi.Job, err error) {
	found, err := s.SearchJobs(ctx, []string{id})
	if at := slices.IndexFunc(found, func(job adminapi.Job) bool { return job.ID == id }); at >= 0 {
		job = found[at]
	}
	return job, err
}

// CountJobs asks every service at once. One that does not answer is listed as unknown, and noted in the survey.
func (f *Directory) CountJobs(ctx context.Context, s *Survey) []opsapi.Jobs {
	statuses, failures := make([]adminapi.JobsStatus, len(f.Services)), make([]error, len(f.Services))
	var asking sync.WaitGroup
	for i, service := range f.Services {
		if !s.Missed(service.Name) {
			asking.Go(func() { statuses[i], failures[i] = service.JobsStatus(ctx) })
		}
	}
	asking.Wait()

	all := []opsapi.Jobs{}
	for i, service := range f.Services {
		if failures[i] != nil {
			s.Miss(service.Name, failures[i])
		}
		if s.Missed(service.Name) {
			none := adminapi.JobsStatus{Kinds: []adminapi.JobKind{}, Pauses: []adminapi.Pause{}}
			all = append(all, opsapi.Jobs{Service: service.Name, Unknown: service.Name + " cannot be reached", JobsStatus: none})
		} else if len(statuses[i].Kinds)+len(statuses[i].Schedules) > 0 {
			all = append(all, opsapi.Jobs{Service: service.Name, JobsStatus: statuses[i]})
		}
	}
	return all
}
