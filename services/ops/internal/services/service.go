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

	"example.com/orderflow/internal/endpoint"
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
	if cause := context.Cause(r.Context()); errors.Is(cause, postgres.ErrUnavailable) {
		r, err = r.WithContext(context.WithoutCancel(r.Context())), cause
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

// Ask calls one of the service's routes. It passes on a refusal as it is, and calls any other failure an [UnreachableError].
func Ask[In, Out any](ctx context.Context, s *Service, route endpoint.Route[In, Out], in In) (Out, error) {
	timeout := readTimeout
	if route.Acts {
		timeout = writeTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	out, err := route.Call(ctx, s.client, in)
	refusal, isAnswer := errors.AsType[*web.Problem](err)
	isShutOut := web.HasStatus(err, http.StatusUnauthorized) || web.HasStatus(err, http.StatusNotFound) && !route.Acts
	if isAnswer && refusal.Status/100 == 4 && !isShutOut {
		return out, refusal
	}
	return out, s.blame(err)
}

// Tell is Ask for a route that has no answer.
func Tell[In any](ctx context.Context, s *Service, route endpoint.Route[In, endpoint.None], in In) error {
	_, err := Ask(ctx, s, route, in)
	return err
}

// AskIfServed is Ask with an empty answer from a service that has no outbox, jobs or workflows, and so no routes for them.
func AskIfServed[In, Out any](ctx context.Context, s *Service, route endpoint.Route[In, Out], in In) (Out, error) {
	out, err := Ask(ctx, s, route, in)
	if unreachable, ok := errors.AsType[*UnreachableError](err); web.HasStatus(err, http.StatusNotFound) || ok && web.HasStatus(unreachable.Err, http.StatusNotFound) {
		return out, nil
	}
	return out, err
}
