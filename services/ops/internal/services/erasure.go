package services

import (
	"context"

	"example.com/orderflow/internal/adminapi"
)

// Holdings asks which aggregates are the subject's.
func (s *Service) Holdings(ctx context.Context, subject string) (adminapi.Holdings, error) {
	return post[adminapi.Holdings](ctx, s, writeTimeout, "/messaging/erasure/find", adminapi.Subject{Subject: subject})
}

// Erase has the service do its part for a batch of aggregates.
func (s *Service) Erase(ctx context.Context, request adminapi.Erase) (adminapi.Erased, error) {
	return post[adminapi.Erased](ctx, s, writeTimeout, "/messaging/erasure", request)
}
