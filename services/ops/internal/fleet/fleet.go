// Package fleet calls the other services' admin APIs, which are all that ops knows of them.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/web"
)

const (
	readTimeout  = 4 * time.Second
	writeTimeout = 20 * time.Second
)

// Service is one service's admin port.
type Service struct {
	Name   string
	client web.Client
}

// Parse reads OPS_SERVICES.
func Parse(list, token string) (services []*Service, err error) {
	for entry := range strings.SplitSeq(list, ",") {
		name, address, _ := strings.Cut(strings.TrimSpace(entry), "=")
		u, err := url.Parse(address)
		if err != nil || name == "" || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" ||
			slices.ContainsFunc(services, func(s *Service) bool { return s.Name == name }) {
			return nil, fmt.Errorf("OPS_SERVICES and OPS_MORE_SERVICES: entry %d must be a name of its own and a URL, such as order=http://127.0.0.1:9080", len(services)+1)
		}
		services = append(services, &Service{name, web.Client{BaseURL: address, Header: http.Header{"Authorization": {"Bearer " + token}}}})
	}
	return services, nil
}

// UnreachableError is a service that gave no usable answer.
type UnreachableError struct {
	Service string
	Err     error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("%s cannot be reached: %v", e.Service, e.Err)
}

// As shows the failure to an operator as a 502, and keeps it from passing for one of ops's own.
func (e *UnreachableError) As(target any) bool {
	problem, ok := target.(**web.Problem)
	if ok {
		*problem = web.Refuse(http.StatusBadGateway, "%s.", strings.TrimSuffix(e.Error(), "."))
	}
	return ok
}

func (s *Service) blame(err error) error {
	if err == nil {
		return nil
	}
	if failed := new(*url.Error); errors.As(err, failed) {
		err = (*failed).Err // without the URL, which says nothing to an operator
	}
	return &UnreachableError{s.Name, err}
}

func get[T any](ctx context.Context, s *Service, path string) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	answer, err := web.Get[T](ctx, s.client, path)
	return answer, s.blame(err)
}

func post[T, Body any](ctx context.Context, s *Service, timeout time.Duration, path string, body Body) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answer, err := web.Post[T](ctx, s.client, path, body)
	return answer, s.blame(err)
}

// notFound reports that the service answered, and has no such thing.
func notFound(err error) bool {
	var unreachable *UnreachableError
	return errors.As(err, &unreachable) && web.HasStatus(unreachable.Err, http.StatusNotFound)
}

// Status asks the service about itself.
func (s *Service) Status(ctx context.Context) (adminapi.Status, error) {
	return get[adminapi.Status](ctx, s, "/messaging/status")
}

// FindOutbox finds events by message, aggregate or correlation id.
func (s *Service) FindOutbox(ctx context.Context, id string) ([]adminapi.OutboxRow, error) {
	return get[[]adminapi.OutboxRow](ctx, s, "/messaging/outbox?id="+url.QueryEscape(id))
}

// Published reads a batch of events in the order they were published.
func (s *Service) Published(ctx context.Context, after int64) ([]adminapi.OutboxRow, error) {
	return get[[]adminapi.OutboxRow](ctx, s, fmt.Sprint("/messaging/outbox/published?cursor=", after))
}

// SearchInbox reads inbox rows.
func (s *Service) SearchInbox(ctx context.Context, search adminapi.InboxSearch) ([]adminapi.InboxRow, error) {
	return post[[]adminapi.InboxRow](ctx, s, readTimeout, "/messaging/inbox/search", search)
}

// Inbox returns what one queue's consumer knows of the messages, by id.
func (s *Service) Inbox(ctx context.Context, queue string, ids []string) (map[string]adminapi.InboxRow, error) {
	rows, err := s.SearchInbox(ctx, adminapi.InboxSearch{MessageIDs: ids})
	found := map[string]adminapi.InboxRow{}
	for _, row := range rows {
		if row.Queue == queue {
			found[row.MessageID] = row
		}
	}
	return found, err
}

// Resend has the service send its events to one queue.
func (s *Service) Resend(ctx context.Context, queue string, ids []string) (adminapi.Resent, error) {
	return post[adminapi.Resent](ctx, s, writeTimeout, "/messaging/outbox/resend", adminapi.Resend{Queue: queue, MessageIDs: ids})
}
