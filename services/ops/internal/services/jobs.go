package services

import (
	"context"
	"slices"
	"sync"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
)

// JobsStatus counts the service's jobs.
func (s *Service) JobsStatus(ctx context.Context) (adminapi.JobsStatus, error) {
	return AskIfServed(ctx, s, adminapi.CountJobs, endpoint.None{})
}

// SearchJobs finds the jobs that have one of the ids as their own, their aggregate's or their cause's.
func (s *Service) SearchJobs(ctx context.Context, ids []string) ([]adminapi.Job, error) {
	return AskIfServed(ctx, s, adminapi.SearchJobs, adminapi.IDs{IDs: ids})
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
