// Package services is what ops knows of the other services and their queues: it asks their admin APIs, measures the
// broker, and remembers what it was told.
package services

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/orderflow/pkg/web"
	"example.com/orderflow/services/ops/internal/database"
	"example.com/orderflow/services/ops/internal/queues"
)

// Directory is all of them.
type Directory struct {
	Services []*Service
	Broker   *queues.Broker
	DB       database.DB
}

// Service returns the one with that name, or nil.
func (f *Directory) Service(name string) *Service { return named(f.Services, name) }

// Named is Service for a name that was stored. If that service is no longer listed, every request to it fails.
func (f *Directory) Named(name string) *Service { return cmp.Or(f.Service(name), &Service{Name: name}) }

// Matching lists the service that an operator has named, in any letter case, or all for an empty name.
func (f *Directory) Matching(name string) []*Service {
	name = strings.TrimSpace(name)
	return slices.DeleteFunc(slices.Clone(f.Services), func(s *Service) bool { return name != "" && !strings.EqualFold(s.Name, name) })
}

func named(services []*Service, name string) *Service {
	if i := slices.IndexFunc(services, func(s *Service) bool { return s.Name == name }); i >= 0 {
		return services[i]
	}
	return nil
}

// Parse reads OPS_SERVICES.
func Parse(list, token string) (services []*Service, err error) {
	for entry := range strings.SplitSeq(list, ",") {
		name, address, _ := strings.Cut(strings.TrimSpace(entry), "=")
		address, hasReplicas := strings.CutPrefix(address, everyAddress)
		if name == "" || named(services, name) != nil || !isHTTP(address) {
			return nil, fmt.Errorf("OPS_SERVICES and OPS_MORE_SERVICES: entry %d must be a name of its own and a URL, "+
				"such as billing=http://127.0.0.1:9080", len(services)+1)
		}
		client := web.Client{BaseURL: address, Header: http.Header{"Authorization": {"Bearer " + token}}, Direct: true}
		service := &Service{Name: name, client: client}
		if hasReplicas {
			service.resolve = net.DefaultResolver.LookupHost
		}
		services = append(services, service)
	}
	return services, nil
}

func isHTTP(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
