package services

import (
	"context"
	"fmt"
	"net/url"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/web"
)

// JobsStatus counts the service's jobs.
func (s *Service) JobsStatus(ctx context.Context) (adminapi.JobsStatus, error) {
	return emptyIfAbsent(get[adminapi.JobsStatus](ctx, s, "/jobs/status"))
}

// SearchJobs finds the jobs that have one of the ids as their own, their aggregate's or their cause's.
func (s *Service) SearchJobs(ctx context.Context, ids []string) ([]adminapi.Job, error) {
	return emptyIfAbsent(post[[]adminapi.Job](ctx, s, readTimeout, "/jobs/search", adminapi.JobSearch{IDs: ids}))
}

// Held reads a page of the aggregates whose events a queue's consumer holds. An empty aggregateID means all.
func (s *Service) Held(ctx context.Context, queue, aggregateID, cursor string, limit int) (web.Page[adminapi.Held], error) {
	query := url.Values{"queue": {queue}, "aggregate_id": {aggregateID}, "cursor": {cursor}, "limit": {fmt.Sprint(limit)}}
	return get[web.Page[adminapi.Held]](ctx, s, "/messaging/held?"+query.Encode())
}

// Skip reports whether the aggregate was still waiting for those numbers.
func (s *Service) Skip(ctx context.Context, skip adminapi.Skip) (bool, error) {
	return found(post[struct{}](ctx, s, writeTimeout, "/messaging/held/skip", skip))
}
