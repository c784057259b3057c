package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/workflow"
)

const (
	unpaid   workflow.State = "unpaid"
	shipping workflow.State = "shipping"
	done     workflow.State = "done"

	sellerLabel = "seller"
	// expressSKU is the line of an order that pays for express delivery.
	expressSKU = "EXPRESS"
)

// order is the parent's data.
type order struct {
	Parcels   int `json:"parcels"`
	Delivered int `json:"delivered"`
	// Shipped says that the carrier has collected a parcel.
	Shipped bool `json:"shipped"`
}

type orderRun = workflow.Run[order]

func defineOrder(child workflow.Definition[shipment]) workflow.Definition[order] {
	return workflow.Define[order]("fulfilment",
		workflow.StartOn(func(w *orderRun, _ events.OrderCreated) { w.GoTo(unpaid) }, unpaid),
		workflow.In(unpaid, workflow.On(func(w *orderRun, e events.OrderUpdated) {
			switch e.Status {
			case events.Paid:
				split(w, child, e.Items)
			case events.Cancelled:
				w.GoTo(done)
			}
		}, shipping, done)),
		workflow.In(shipping,
			workflow.On(cancelShipments),
			workflow.On(shipmentEnded, done),
		),
		workflow.Final(done, workflow.Ignore(events.OrderUpdated{})),
		workflow.Always(
			workflow.On(parcelCollected),
			workflow.Ignore(orderMoved{}),
			workflow.On(func(w *orderRun, e workflow.GaveUp[moveOrder]) {
				w.NeedsReview("The Order API could not be told that the order is "+w.Name+": "+e.Cause, movedByHand{})
			}),
			workflow.On(func(*orderRun, movedByHand) {}),
		),
		workflow.Headline(func(_ workflow.State, o order) string {
			return fmt.Sprintf("%d of %d parcels delivered", o.Delivered, o.Parcels)
		}),
	)
}

// split starts a shipment for each seller. A SKU begins with its seller's name and a hyphen, unless the shop itself sells it.
func split(w *orderRun, child workflow.Definition[shipment], items []events.Item) {
	sellers, express := map[string]bool{}, false
	for _, item := range items {
		switch seller, _, isSellers := strings.Cut(item.SKU, "-"); {
		case item.SKU == expressSKU:
			express = true
		case isSellers && seller != "":
			sellers[seller] = true
		default:
			sellers["shop"] = true
		}
	}
	for _, seller := range slices.Sorted(maps.Keys(sellers)) {
		w.StartChild(child, w.ID+":"+seller, parcelReady{Express: express})
		w.Label(sellerLabel, seller)
	}
	w.Data.Parcels = len(sellers)
	w.GoTo(shipping)
	endIfLast(w)
}

func cancelShipments(w *orderRun, e events.OrderUpdated) {
	if e.Status == events.Cancelled {
		w.TellChildren(cancel{})
	}
}

func parcelCollected(w *orderRun, _ collected) {
	if !w.Data.Shipped {
		w.Data.Shipped = true
		tellOrderAPI(w, events.Shipped)
	}
}

func shipmentEnded(w *orderRun, e workflow.Ended[shipment]) {
	if e.State == delivered {
		w.Data.Delivered++
	}
	endIfLast(w)
}

func endIfLast(w *orderRun) {
	if w.ChildrenRunning() > 0 {
		return
	}
	if w.Data.Delivered > 0 {
		tellOrderAPI(w, events.Delivered)
	}
	w.GoTo(done)
}

func tellOrderAPI(w *orderRun, status events.Status) {
	w.Named(string(status)).Call(moveOrder{OrderID: w.ID, To: status})
}

type movedByHand struct{}

func (movedByHand) ActionHelp() string {
	return "Take this once you have shipped or delivered the order through the Order API yourself."
}
