package services

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/orderflow/internal/postgres"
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
	// resolve is set if each address of its host is a replica.
	resolve resolver
}

// UnreachableError is a service that gave no usable answer. It does not unwrap, so that the failure cannot pass
// for one of ops's own.
type UnreachableError struct {
	Service string
	Err     error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("%s cannot be reached: %v", e.Service, e.Err)
}

// MayHaveActed is false if the request never reached the service.
func (e *UnreachableError) MayHaveActed() bool {
	network, _ := errors.AsType[*net.OpError](e.Err)
	return network == nil || network.Op != "dial"
}

// Explain is the one place where the errors of ops become HTTP.
func Explain(r *http.Request, err error) *web.Problem {
	if away, ok := errors.AsType[*UnreachableError](err); ok {
		return web.Refuse(http.StatusBadGateway, "%s.", strings.TrimSuffix(away.Error(), "."))
	}
	// The failures of services and of the broker are marked as theirs, so any other lost connection is the database's.
	if postgres.Unavailable(err) && !errors.Is(err, context.DeadlineExceeded) {
		err = errors.Join(postgres.ErrUnavailable, err)
	}
	return web.Explain(r, err)
}

func (s *Service) blame(err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the URL, which says nothing to an operator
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

// ask has the service act. It passes the service's refusal on as it is.
func ask[T, Body any](ctx context.Context, s *Service, path string, body Body) (T, error) {
	answer, err := post[T](ctx, s, writeTimeout, path, body)
	if unreachable, ok := errors.AsType[*UnreachableError](err); ok {
		if refusal, ok := errors.AsType[*web.Problem](unreachable.Err); ok && refusal.Status/100 == 4 && refusal.Status != http.StatusUnauthorized {
			return answer, refusal
		}
	}
	return answer, err
}

// notFound reports that the service answered, and has no such thing.
func notFound(err error) bool {
	unreachable, ok := errors.AsType[*UnreachableError](err)
	return ok && web.HasStatus(unreachable.Err, http.StatusNotFound)
}

// emptyIfAbsent gives an empty answer for a service that has no outbox, jobs or workflows, and so serves no route for them.
func emptyIfAbsent[T any](answer T, err error) (T, error) {
	if notFound(err) {
		return answer, nil
	}
	return answer, err
}

func found(_ struct{}, err error) (bool, error) {
	if notFound(err) {
		return false, nil
	}
	return err == nil, err
}
