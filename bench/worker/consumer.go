package main

import (
	"context"

	"example.com/orderflow/bench/wire"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
)

// subscribe runs the summary's statement for each event.
func subscribe(app *service.App) error {
	apply, err := wire.Statement("summary", "summaries", "applyEvent")
	options := messaging.Options{SharedTx: asks("shared"), InOrder: asks("strict order"), History: asks("strict order")}
	app.Bus.SubscribeWith(events.SummaryQueue, options,
		messaging.On(func(ctx context.Context, tx messaging.Tx, m messaging.Message[events.OrderCreated]) error {
			_, err := holdingBack(tx).Exec(ctx, apply, wire.SummaryOf(m.ID, m.Event.Order)...)
			return err
		}))
	return err
}
