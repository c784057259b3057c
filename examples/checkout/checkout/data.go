package main

import (
	"strings"

	"example.com/orderflow/examples/checkout/orderapi"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/workflow"
)

type run = workflow.Run[checkout]

// checkout is what one order's checkout knows. It is stored as JSON, so never rename a field.
type checkout struct {
	Basket        orderapi.Basket `json:"basket"`
	OrderStatus   events.Status   `json:"order_status"`
	OrderVersions []int64         `json:"order_versions"`
	PayKey        string          `json:"pay_key"`
	// OnlyAsk means that the checkout has given up, and may no longer pay the order.
	OnlyAsk bool   `json:"only_ask,omitempty"`
	Reason  string `json:"reason,omitempty"`

	// What payment has been asked, and has said. Doubt says why money may be kept that should not be.
	ChargeAsked   bool   `json:"charge_asked,omitempty"`
	ChargeTaken   bool   `json:"charge_taken,omitempty"`
	Declined      string `json:"declined,omitempty"`
	Doubt         string `json:"doubt,omitempty"`
	RefundRefused bool   `json:"refund_refused,omitempty"`
	RefundTries   int32  `json:"refund_tries,omitempty"`
	ShortOf       string `json:"short_of,omitempty"`

	// The three parts of the undoing.
	Released    bool `json:"released,omitempty"`
	Uncharged   bool `json:"uncharged,omitempty"`
	OrderClosed bool `json:"order_closed,omitempty"`
}

func (c *checkout) see(order events.Order) {
	c.OrderStatus, c.OrderVersions = order.Status, append(c.OrderVersions, order.Version)
}

// The timer, and the actions that a review offers.
type (
	expired         struct{}
	tryAgain        struct{}
	nothingToRefund struct{}
	putRight        struct{}
	refundedByHand  struct {
		Reference string `json:"reference"`
	}
	sayWhoPaid struct {
		PaidByCheckout bool `json:"paid_by_checkout"`
	}
)

func (tryAgain) ActionHelp() string {
	return "Asks again, as a new request. Take this once the cause that the review names has been removed."
}

func (nothingToRefund) ActionHelp() string {
	return "Ends the checkout, and moves no money. Take this if the provider's own records show no charge for the order."
}

func (putRight) ActionHelp() string {
	return "Ends the review, and changes nothing else. Take this once you have collected the money or found the stock."
}

func (refundedByHand) ActionHelp() string {
	return "Ends the checkout, and stops payment from refunding. First refund the charge at the provider, and then give that refund's reference."
}

func (sayWhoPaid) ActionHelp() string {
	return "Say yes if this checkout's charge is what paid the order, which then goes ahead. With no, the charge is refunded."
}

// headline opens an order's trace.
func headline(state workflow.State, c checkout) string {
	switch reason := strings.ReplaceAll(c.Reason, "_", " "); {
	case state == completed && orderapi.HasShipped(c.OrderStatus):
		return "Paid and " + string(c.OrderStatus)
	case state == completed:
		return "Paid"
	case state == undoing && c.ChargeTaken && !c.Uncharged:
		return reason + ": being undone, and " + c.Basket.Price() + " is still charged"
	case state == undoing:
		return reason + ": being undone"
	case state == failed && c.ChargeTaken:
		return reason + ": stock released, " + c.Basket.Price() + " charged and refunded"
	case state == failed:
		return reason + ": stock released"
	}
	return "Checking out: " + string(state)
}
