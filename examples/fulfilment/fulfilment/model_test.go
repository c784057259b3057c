package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/workflowtest"
)

const orderID = "o1"

type labelState int8

const (
	none labelState = iota
	live
	voided
	used
)

// world is the order's status, and the carrier's label for each seller.
type world struct {
	Status events.Status
	Labels [2]labelState
}

type (
	turn  = workflowtest.Turn[world]
	scene = workflowtest.View[order, world]
)

// labelOf takes a shipment's id, which the model also uses as its tracking number.
func labelOf(t *turn, id string) *labelState { return &t.World.Labels[id[len(id)-1]-'a'] }

func updated(status events.Status, skus ...string) events.OrderUpdated {
	e := events.OrderUpdated{Order: events.Order{ID: orderID, Status: status}}
	for _, sku := range skus {
		e.Items = append(e.Items, events.Item{SKU: sku})
	}
	return e
}

func carrierModel(sellers []string) []workflowtest.Party[world] {
	parties := []workflowtest.Party[world]{
		workflowtest.Answers(func(t *turn, call bookLabel) workflow.Message {
			*labelOf(t, t.ID) = max(*labelOf(t, t.ID), live)
			return labelBooked{Tracking: call.Shipment}
		}),
		workflowtest.Answers(func(t *turn, _ voidLabel) workflow.Message {
			if *labelOf(t, t.ID) == used {
				return tooLateToVoid{}
			}
			*labelOf(t, t.ID) = voided
			return labelVoided{}
		}),
		workflowtest.Answers(func(*turn, chaseParcel) workflow.Message { return chased{} }),
		workflowtest.Operator(notBooked{}, func(t *turn) { t.OnlyIf(*labelOf(t, t.ID) == none) }),
		workflowtest.Operator(voidedByHand{}, func(t *turn) {
			t.OnlyIf(*labelOf(t, t.ID) != used)
			*labelOf(t, t.ID) = voided
		}),
	}
	for _, seller := range sellers {
		id := orderID + ":" + seller
		parties = append(parties,
			workflowtest.Operator(labelBooked{Tracking: id}, func(t *turn) { t.OnlyIf(t.ID == id && *labelOf(t, id) != none) }),
			workflowtest.Outsider("the carrier takes the parcel of "+seller, func(t *turn) {
				t.OnlyIf(*labelOf(t, id) == live)
				*labelOf(t, id) = used
				t.Send(scanned{Tracking: id, Delivered: true})
				if len(sellers) == 1 {
					t.Send(scanned{Tracking: id})
				}
			}))
	}
	return parties
}

func model(parent func(workflow.Definition[shipment]) workflow.Definition[order], child workflow.Definition[shipment], sellers ...string) workflowtest.Model[order, world] {
	change := func(what string, from, to events.Status) workflowtest.Party[world] {
		return workflowtest.Outsider(what, func(t *turn) {
			t.OnlyIf(t.World.Status == from)
			t.World.Status = to
			t.SendInOrder(updated(to, strings.Split(strings.Join(sellers, "-1 ")+"-1", " ")...))
		})
	}
	// Only a call that has been given up on may leave the label to a person.
	isWithAPerson := func(v scene, seller int) bool {
		return v.Children[seller].Review != "" && v.Children[seller].State != waiting
	}
	return workflowtest.Model[order, world]{
		Definition: parent(child), Children: []workflow.AnyDefinition{child},
		ID: orderID, Start: events.OrderCreated{Order: events.Order{ID: orderID}},
		World: world{Status: events.Created},
		Parties: append(carrierModel(sellers),
			change("the customer pays", events.Created, events.Paid),
			change("the customer cancels", events.Paid, events.Cancelled),
			workflowtest.Answers(func(*turn, moveOrder) workflow.Message { return orderMoved{} }),
			// With two sellers, only the order is cancelled, which keeps the search small.
			workflowtest.Operator(cancel{}, func(t *turn) { t.OnlyIf(len(sellers) == 1) }),
		),
		AtRest: map[string]func(scene) bool{
			"no cancelled order leaves a live label": func(v scene) bool {
				for seller, label := range v.World.Labels {
					if v.World.Status == events.Cancelled && label == live && !isWithAPerson(v, seller) {
						return false
					}
				}
				return true
			},
		},
		Always: map[string]func(scene) bool{
			"a cancelled shipment has no label that works": func(v scene) bool {
				for _, child := range v.Children {
					if label := v.World.Labels[child.ID[len(child.ID)-1]-'a']; child.State == cancelled && (label == live || label == used) {
						return false
					}
				}
				return true
			},
		},
		ExpectsReview: func(scene) bool { return true },
	}
}

func TestNoCancelledOrderLeavesALiveLabel(t *testing.T) {
	workflowtest.Explore(t, model(defineOrder, defineShipment(time.Hour), "a"))
}

func TestNorDoesOneWithTwoSellers(t *testing.T) {
	workflowtest.Explore(t, model(defineOrder, defineShipment(time.Hour), "a", "b"))
}

func TestTheExplorerFindsTheShortestRunOfEachBrokenVariant(t *testing.T) {
	child := defineShipment(time.Hour)
	forgetful := func(child workflow.Definition[shipment]) workflow.Definition[order] {
		return defineOrder(child).Replacing(shipping, workflow.Ignore(events.OrderUpdated{}))
	}
	trusting := child.Replacing(booking, workflow.On(func(w *shipmentRun, _ workflow.Withdrawn[bookLabel]) { w.GoTo(cancelled) }, cancelled))
	lazy := child.Replacing(waiting, workflow.On(func(w *shipmentRun, _ cancel) { stopWaiting(w); w.GoTo(cancelled) }, cancelled))
	for name, c := range map[string]struct {
		model   workflowtest.Model[order, world]
		problem string
		steps   int
	}{
		"the parent does not tell its children": {model(forgetful, child, "a"), "no cancelled order leaves a live label", 11},
		"every withdrawal is taken as in time":  {model(defineOrder, trusting, "a"), "a cancelled shipment has no label that works", 6},
		"a booked label is not voided":          {model(defineOrder, lazy, "a"), "a cancelled shipment has no label that works", 7},
	} {
		report := workflowtest.Search(c.model)
		assert.Contains(t, report.Problem, c.problem, name)
		assert.Len(t, report.Steps, c.steps, "%s: %s", name, report)
	}
}
