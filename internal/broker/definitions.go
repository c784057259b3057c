package broker

import (
	"encoding/json"
	"io"

	amqp "github.com/rabbitmq/amqp091-go"
)

// These are as RabbitMQ imports them.
type (
	definitions struct {
		Exchanges []objectDefinition  `json:"exchanges"`
		Queues    []objectDefinition  `json:"queues"`
		Bindings  []bindingDefinition `json:"bindings"`
	}
	objectDefinition struct {
		VHost      string     `json:"vhost"`
		Name       string     `json:"name"`
		Type       string     `json:"type,omitempty"`
		Durable    bool       `json:"durable"`
		AutoDelete bool       `json:"auto_delete"`
		Arguments  amqp.Table `json:"arguments"`
	}
	bindingDefinition struct {
		VHost           string   `json:"vhost"`
		Source          string   `json:"source"`
		Destination     string   `json:"destination"`
		DestinationType string   `json:"destination_type"`
		RoutingKey      string   `json:"routing_key"`
		Arguments       struct{} `json:"arguments"`
	}
)

// WriteDefinitions describes the topologies for the dialer's virtual host. It leaves lazy mode out, since it cannot
// ask whether the broker takes that.
func (d *Dialer) WriteDefinitions(w io.Writer, topologies ...Topology) error {
	vhost := "/"
	if len(d.urls) > 0 {
		uri, _ := amqp.ParseURI(d.urls[0]) // as NewDialer has
		vhost = uri.Vhost
	}
	l := layoutOf(topologies...)
	var all definitions
	for _, name := range names(l.exchanges) {
		exchange := objectDefinition{VHost: vhost, Name: name, Type: "topic", Durable: true, Arguments: l.exchanges[name]}
		all.Exchanges = append(all.Exchanges, exchange)
	}
	for _, name := range names(l.queues) {
		queue := objectDefinition{VHost: vhost, Name: name, Durable: true, Arguments: without(l.queues[name], queueMode)}
		all.Queues = append(all.Queues, queue)
	}
	for _, b := range l.bindings {
		all.Bindings = append(all.Bindings, bindingDefinition{
			VHost: vhost, Source: b.Exchange, Destination: b.Queue, DestinationType: "queue", RoutingKey: b.Pattern,
		})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(all)
}
