// Command fulfilment turns each paid order into a shipment for each of its sellers, and follows them to the door. order.go has
// the parent's rules, and shipment.go those of its children.
package main

import (
	"cmp"
	"net/http"
	"time"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/webhook"
	"example.com/orderflow/pkg/workflow"
)

const queue = "order-fulfilment-queue"

func main() {
	var s struct {
		OrderURL      string           `env:"ORDER_URL,notEmpty"`
		Token         string           `env:"API_TOKEN"`
		CarrierURL    string           `env:"CARRIER_URL,notEmpty"`
		Secrets       []webhook.Secret `env:"CARRIER_WEBHOOK_SECRET,notEmpty"`
		CollectWithin time.Duration    `env:"COLLECT_WITHIN" envDefault:"24h"`
	}
	service.Main(service.Spec{
		Name: "fulfilment", Port: 8090, Settings: &s,
		Subscriptions: []messaging.Subscription{{Queue: queue, Exchange: events.OrderExchange, Pattern: "order.#"}},
	}, func(app *service.App) error {
		child := defineShipment(s.CollectWithin)
		shipments, childErr := workflow.Serve(app.Workflows, child, carrier{s.CarrierURL}.callers()...)
		orders, err := workflow.Serve(app.Workflows, defineOrder(child), orderAPI{s.OrderURL, s.Token}.caller())
		if err := cmp.Or(childErr, err); err != nil {
			return err
		}
		onScan := func(r *http.Request, tx messaging.Tx, e webhook.Event[scanned]) error {
			return shipments.Route(r.Context(), tx, e.Data)
		}
		app.OpenRouter.Post("/webhooks/carrier", webhook.Receive(app.Keys, s.Secrets, onScan, webhook.Stripe))
		app.Router.Get("/sellers/{seller}/orders", web.JSON(openOrders{orders}.list))
		return app.Bus.SubscribeWith(queue, messaging.Options{InOrder: true}, orders.Handlers()...)
	})
}

type openOrders struct{ *workflow.Workflows[order] }

func (o openOrders) list(r *http.Request) (web.Page[workflow.Summary], error) {
	seller, sellerErr := web.Param(r, "seller")
	paging, err := web.ReadPaging(r, "", func(string) (string, error) { return web.Param(r, "cursor") })
	if err := cmp.Or(sellerErr, err); err != nil {
		return web.Page[workflow.Summary]{}, err
	}
	return o.List(r.Context(), workflow.Filter{State: shipping, Label: sellerLabel, LabelValue: seller}, paging)
}
