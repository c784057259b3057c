package services

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"sync"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
)

// everyAddress, in front of a service's URL, says that each address of its host is a replica.
const everyAddress = "dns+"

type resolver func(ctx context.Context, host string) (addresses []string, err error)

// askReplicas returns the status that any of them gave, with the problem of whichever has one. Replicas share a
// database, so for all else one answer is as good as another.
func (s *Service) askReplicas(ctx context.Context) (status adminapi.Status, replicas []opsapi.Replica, err error) {
	if s.resolve == nil {
		status, err = s.Status(ctx)
		return status, nil, err
	}
	each, err := s.replicas(ctx)
	if err != nil {
		return status, nil, s.blame(err)
	}
	statuses, failures := make([]adminapi.Status, len(each)), make([]error, len(each))
	var asking sync.WaitGroup
	for i, replica := range each {
		asking.Go(func() { statuses[i], failures[i] = replica.Status(ctx) })
	}
	asking.Wait()

	for i, replica := range each {
		shown := opsapi.Replica{Service: s.Name, URL: replica.client.BaseURL}
		if away, failed := errors.AsType[*UnreachableError](failures[i]); failed {
			shown.Problem = away.Err.Error()
		} else if outbox := statuses[i].Outbox; outbox != nil {
			shown.Problem = outbox.Problem
		}
		replicas = append(replicas, shown)
	}
	answered := slices.Index(failures, nil)
	if answered < 0 {
		return status, replicas, cmp.Or(failures...)
	}
	status = statuses[answered]
	status.Subscriptions = subscriptionsOf(statuses)
	for _, other := range statuses {
		status.Failing = cmp.Or(status.Failing, other.Failing)
	}
	return status, replicas, nil
}

// subscriptionsOf has those of every replica, since they differ during a release.
func subscriptionsOf(statuses []adminapi.Status) (all []adminapi.Subscription) {
	for _, status := range statuses {
		for _, one := range status.Subscriptions {
			same := func(other adminapi.Subscription) bool {
				return other.Queue == one.Queue && other.Exchange == one.Exchange && other.Pattern == one.Pattern
			}
			if !slices.ContainsFunc(all, same) {
				all = append(all, one)
			}
		}
	}
	return all
}

func (s *Service) replicas(ctx context.Context) (each []*Service, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	u, _ := url.Parse(s.client.BaseURL) // as Parse has
	addresses, err := s.resolve(ctx, u.Hostname())
	for _, address := range slices.Sorted(slices.Values(addresses)) {
		replica, at := &Service{Name: s.Name, client: s.client}, *u
		at.Host = net.JoinHostPort(address, cmp.Or(u.Port(), "80"))
		replica.client.BaseURL = at.String()
		each = append(each, replica)
	}
	return each, err
}

// Check returns nil if every replica takes ops's token.
func (s *Service) Check(ctx context.Context) error {
	_, replicas, err := s.askReplicas(ctx)
	for _, replica := range replicas {
		if replica.Problem != "" {
			err = errors.Join(err, errors.New(s.Name+" at "+replica.URL+": "+replica.Problem))
		}
	}
	return err
}
