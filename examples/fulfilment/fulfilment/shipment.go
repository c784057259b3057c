package main

import (
	"time"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/workflow"
)

const (
	booking   workflow.State = "booking"
	waiting   workflow.State = "waiting"
	voiding   workflow.State = "voiding"
	moving    workflow.State = "moving"
	delivered workflow.State = "delivered"
	cancelled workflow.State = "cancelled"

	trackingAlias = "tracking"
)

// shipment is a child's data.
type shipment struct {
	Express   bool   `json:"express"`
	Tracking  string `json:"tracking,omitempty"`
	Cancelled bool   `json:"cancelled,omitempty"`
}

type shipmentRun = workflow.Run[shipment]

type (
	parcelReady struct {
		Express bool `json:"express"`
	}
	// scanned is the carrier's word, which names only the tracking number.
	scanned struct {
		Tracking  string `json:"tracking_number"`
		Delivered bool   `json:"delivered"`
	}
	collected    struct{}
	timeToChase  struct{}
	timeToGiveUp struct{}

	cancel       struct{}
	notBooked    struct{}
	voidedByHand struct{}
)

func (cancel) ActionHelp() string {
	return "Withdraws or voids this parcel's label. The order's other parcels go on."
}

func (notBooked) ActionHelp() string {
	return "Take this if the carrier has no label for this shipment. One is then booked, unless the shipment has been cancelled."
}

func (voidedByHand) ActionHelp() string { return "Take this once the carrier has voided the label." }

func defineShipment(collectWithin time.Duration) workflow.Definition[shipment] {
	return workflow.Define[shipment]("shipment",
		workflow.By(trackingAlias, func(e scanned) string { return e.Tracking }),
		workflow.Offer(cancel{}),
		workflow.StartOn(func(w *shipmentRun, e parcelReady) {
			w.Data.Express = e.Express
			book(w)
		}, booking),
		workflow.In(booking,
			workflow.On(func(w *shipmentRun, e labelBooked) { booked(w, e, collectWithin) }, waiting, voiding),
			workflow.On(withdraw),
			workflow.On(withdrawn, cancelled),
			workflow.On(func(w *shipmentRun, e workflow.GaveUp[bookLabel]) {
				w.NeedsReview("Ask the carrier whether it has a label for this shipment. Booking failed: "+e.Cause, labelBooked{}, notBooked{})
			}),
			workflow.On(func(w *shipmentRun, _ notBooked) { book(w) }, booking, cancelled),
		),
		workflow.In(waiting,
			workflow.On(onScan, moving, delivered),
			workflow.On(func(w *shipmentRun, _ cancel) { void(w) }, voiding),
			workflow.On(func(w *shipmentRun, _ timeToChase) {
				w.Call(chaseParcel{label{w.ID, w.Data.Tracking}}, jobs.Destination(account))
				w.SetTimer(timeToGiveUp{}, collectWithin)
			}),
			workflow.On(func(w *shipmentRun, _ timeToGiveUp) {
				w.NeedsReview("The carrier has been chased, and has still not collected the parcel.", cancel{})
			}),
		),
		workflow.In(voiding,
			workflow.On(onScan, moving, delivered),
			workflow.On(func(w *shipmentRun, _ labelVoided) { w.GoTo(cancelled) }, cancelled),
			workflow.On(func(w *shipmentRun, _ voidedByHand) { w.GoTo(cancelled) }, cancelled),
			workflow.On(func(w *shipmentRun, _ tooLateToVoid) { onScan(w, scanned{}) }, moving),
			workflow.On(func(w *shipmentRun, e workflow.GaveUp[voidLabel]) {
				w.NeedsReview("The label could not be voided: "+e.Cause, voidedByHand{})
			}),
		),
		workflow.In(moving, workflow.On(onScan, moving, delivered)),
		workflow.Final(delivered, workflow.Ignore(scanned{})),
		workflow.Final(cancelled),
		workflow.Always(workflow.Ignore(cancel{}, chased{}, workflow.GaveUp[chaseParcel]{}, tooLateToVoid{}, workflow.GaveUp[voidLabel]{})),
	)
}

func book(w *shipmentRun) {
	if w.Data.Cancelled {
		w.GoTo(cancelled)
		return
	}
	priority := 0
	if w.Data.Express {
		priority = 1
	}
	w.Call(bookLabel{Shipment: w.ID, Express: w.Data.Express}, jobs.Destination(account), jobs.Priority(priority))
	w.GoTo(booking)
}

func booked(w *shipmentRun, e labelBooked, collectWithin time.Duration) {
	w.Data.Tracking = e.Tracking
	w.Alias(trackingAlias, e.Tracking)
	if w.Data.Cancelled {
		void(w)
		return
	}
	w.SetTimer(timeToChase{}, collectWithin)
	w.GoTo(waiting)
}

func withdraw(w *shipmentRun, _ cancel) {
	w.Data.Cancelled = true
	w.Withdraw(bookLabel{})
}

// withdrawn leaves a booking that has begun to go on. Its label is voided when the answer comes.
func withdrawn(w *shipmentRun, e workflow.Withdrawn[bookLabel]) {
	if e.InTime {
		w.GoTo(cancelled)
	}
}

func void(w *shipmentRun) {
	stopWaiting(w)
	w.Call(voidLabel{label{w.ID, w.Data.Tracking}}, jobs.Destination(account))
	w.GoTo(voiding)
}

func onScan(w *shipmentRun, e scanned) {
	if w.Current() != moving {
		stopWaiting(w)
		w.TellParent(collected{})
	}
	if e.Delivered {
		w.GoTo(delivered)
	} else {
		w.GoTo(moving)
	}
}

func stopWaiting(w *shipmentRun) {
	w.StopTimer(timeToChase{})
	w.StopTimer(timeToGiveUp{})
	w.EndReview()
}
