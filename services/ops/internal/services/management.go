package services

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

// Management is RabbitMQ's HTTP API. Ops needs it only to learn the bindings of a queue that no service lists, since AMQP cannot say.
type Management struct {
	client web.Client
	vhost  string
}

// NewManagement logs in as the first of the AMQP URLs does. It returns nil if there is no address.
func NewManagement(address, amqpURLs string) (*Management, error) {
	if address == "" {
		return nil, nil
	}
	first, _, _ := strings.Cut(amqpURLs, ",")
	amqp, err := url.Parse(strings.TrimSpace(first))
	if err != nil || !isHTTP(address) {
		return nil, fmt.Errorf("RABBITMQ_HTTP_URL must be a URL such as http://127.0.0.1:15672")
	}
	password, _ := amqp.User.Password()
	m := &Management{client: web.Client{BaseURL: address, Header: web.BasicAuth(amqp.User.Username(), password), Direct: true}, vhost: "/"}
	if vhost := strings.TrimPrefix(amqp.Path, "/"); vhost != "" {
		m.vhost = vhost
	}
	return m, nil
}

// Bindings has those of every lasting queue, by its name.
func (m *Management) Bindings(ctx context.Context) (map[string][]opsapi.Binding, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	rows, err := web.Get[[]struct {
		Source      string `json:"source"`
		Destination string `json:"destination"`
		Type        string `json:"destination_type"`
		Key         string `json:"routing_key"`
	}](ctx, m.client, "/api/bindings/"+url.PathEscape(m.vhost))
	if web.HasStatus(err, http.StatusUnauthorized) {
		err = fmt.Errorf("the broker's user needs the tag management: %w", err)
	}
	if err != nil {
		return nil, &UnreachableError{Service: "RABBITMQ_HTTP_URL", Err: err}
	}
	bindings := map[string][]opsapi.Binding{}
	for _, row := range rows {
		if isTemporary := strings.HasPrefix(row.Destination, "amq."); row.Type == "queue" && row.Source != "" && !isTemporary {
			bindings[row.Destination] = append(bindings[row.Destination], opsapi.Binding{Exchange: row.Source, Pattern: row.Key})
		}
	}
	return bindings, nil
}

// Check reports whether Bindings works.
func (m *Management) Check(ctx context.Context) error {
	_, err := m.Bindings(ctx)
	if unreachable, ok := errors.AsType[*UnreachableError](err); ok {
		return unreachable.Err
	}
	return err
}
