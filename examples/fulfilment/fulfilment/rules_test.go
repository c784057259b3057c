package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/workflow/workflowtest"
)

func paidOrder(t *testing.T, skus ...string) *workflowtest.Script[order] {
	child := defineShipment(24 * time.Hour)
	s := workflowtest.NewScript(t, defineOrder(child), orderID, child)
	s.Send(events.OrderCreated{Order: events.Order{ID: orderID}})
	s.Send(updated(events.Paid, skus...))
	return s
}

func TestAScanThatComesBeforeItsBookingWaitsForIt(t *testing.T) {
	s := paidOrder(t, "acme-1", "acme-2", "85123A", expressSKU)
	s.ExpectCalled(bookLabel{"o1:acme", true}, bookLabel{"o1:shop", true})
	s.ExpectLabel(sellerLabel, "acme")

	s.Send(scanned{Tracking: "T1", Delivered: true})
	s.Child("shipment", "o1:acme").Answer("book-label", labelBooked{"T1"})
	s.Child("shipment", "o1:acme").ExpectState(delivered)
	s.ExpectState(shipping)
	s.Child("shipment", "o1:shop").Answer("book-label", labelBooked{"T2"})
	s.Send(scanned{Tracking: "T2", Delivered: true})

	s.ExpectState(done)
	s.ExpectCalled(moveOrder{orderID, events.Shipped}, moveOrder{orderID, events.Delivered})
	assert.Equal(t, order{Parcels: 2, Delivered: 2, Shipped: true}, s.Data())
}

func TestACancelledOrderWithdrawsWhatItCanAndVoidsTheRest(t *testing.T) {
	s := paidOrder(t, "a-1", "b-1")
	s.ExpectCalled(bookLabel{Shipment: "o1:a"}, bookLabel{Shipment: "o1:b"})
	a, b := s.Child("shipment", "o1:a"), s.Child("shipment", "o1:b")
	b.Begin("book-label")

	s.HoldMessages()
	s.Send(updated(events.Cancelled))
	a.ExpectState(booking)
	a.Receive("cancel", orderID)
	b.Receive("cancel", orderID)
	a.ExpectState(cancelled)
	b.Answer("book-label", labelBooked{"T2"})

	s.ExpectCalled(voidLabel{label{"o1:b", "T2"}})
	assert.Equal(t, shipment{Tracking: "T2", Cancelled: true}, b.Data())
}

func TestAParcelThatIsNotCollectedIsChasedAndThenGoesToAPerson(t *testing.T) {
	s := paidOrder(t, "a-1")
	s.ExpectCalled(bookLabel{Shipment: "o1:a"})
	a := s.Child("shipment", "o1:a")
	a.Answer("book-label", labelBooked{"T1"})

	s.Advance(24 * time.Hour)
	s.ExpectCalled(chaseParcel{label{"o1:a", "T1"}})
	a.ExpectReview("")
	s.Advance(24 * time.Hour)
	a.ExpectReview("still not collected")
	s.Send(scanned{Tracking: "T1"})
	a.ExpectReview("")
}

func TestTwoShipmentsWithOneTrackingNumberBothGoToReview(t *testing.T) {
	s := paidOrder(t, "a-1", "b-1")
	a, b := s.Child("shipment", "o1:a"), s.Child("shipment", "o1:b")

	a.Answer("book-label", labelBooked{"T1"})
	b.Answer("book-label", labelBooked{"T1"})

	a.ExpectReview("the same alias as the shipment o1:b")
	b.ExpectReview("the same alias as the shipment o1:a")
}
