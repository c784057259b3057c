package admin

import (
	"context"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/broker"
	"example.com/orderflow/pkg/messaging/internal/store"
)

func (a api) status(ctx context.Context, _ none) (status adminapi.Status, err error) {
	activity, err := a.queries.Activity(ctx)
	if err != nil {
		return status, err
	}
	forgetsThrough, err := a.queries.InboxForgetsThrough(ctx, a.InboxRetention/10*9)
	if err != nil {
		return status, err
	}
	status = adminapi.Status{
		InboxForgetsThrough:   &forgetsThrough,
		Now:                   activity.Now,
		InboxRetentionSeconds: a.InboxRetention.Seconds(),
		PublicFields:          a.PublicFields,
		Failing:               a.Failing(),
	}
	if status.Snapshot, err = a.oldSnapshot(ctx); err != nil {
		return status, err
	}
	if status.Subscriptions, err = a.subscriptions(ctx); err != nil {
		return status, err
	}
	if err := a.addRates(ctx, &status); err != nil || a.Outbox == nil {
		return status, err
	}
	status.Outbox, err = a.outbox(ctx, activity)
	return status, err
}

// subscriptions lists those that the service has begun to publish to or consume from.
func (a api) subscriptions(ctx context.Context) ([]adminapi.Subscription, error) {
	registered, err := a.queries.ListSubscriptions(ctx)
	if err != nil {
		return nil, err
	}
	all := []adminapi.Subscription{}
	for _, s := range a.Subscriptions {
		at := slices.IndexFunc(registered, func(row store.ListSubscriptionsRow) bool { return row.Queue == s.Queue })
		if at < 0 {
			continue
		}
		shown, err := a.subscription(ctx, s, registered[at])
		if err != nil {
			return nil, err
		}
		all = append(all, shown)
	}
	return all, nil
}

func (a api) subscription(
	ctx context.Context, s broker.Binding, row store.ListSubscriptionsRow,
) (adminapi.Subscription, error) {
	shown := adminapi.Subscription{
		Queue: s.Queue, Exchange: s.Exchange, Pattern: s.Pattern, Since: row.Since, MaxLength: a.MaxLength(s.Queue),
	}
	c, consumes := a.Consumers[s.Queue]
	if !consumes {
		return shown, nil
	}
	shown.Consumes, shown.RetryQueues, shown.InOrder = true, c.RetryQueues, c.InOrder
	shown.Refillable = c.Refillable
	places, err := a.queries.ListPlaces(ctx, s.Queue)
	if shown.Place = placeOf(places); err != nil || !shown.InOrder {
		return shown, err
	}
	held, err := a.queries.CountHeld(ctx, s.Queue)
	shown.Held = held.Events
	return shown, err
}

// placeOf puts the replicas' places together.
func placeOf(replicas []store.ListPlacesRow) *adminapi.Place {
	var place adminapi.Place
	for _, replica := range replicas {
		if replica.Received.After(place.Received) {
			place.Received = replica.Received
		}
		holds := replica.Alive && replica.HoldsFrom != nil
		if holds && (place.HoldsFrom == nil || replica.HoldsFrom.Before(*place.HoldsFrom)) {
			place.HoldsFrom = replica.HoldsFrom
		}
	}
	return &place
}

func (a api) addRates(ctx context.Context, status *adminapi.Status) error {
	rates, err := a.queries.HandlingRates(ctx)
	for _, rate := range rates {
		status.HandledPerSecond += rate.PerSecond
		for i, s := range status.Subscriptions {
			if s.Queue == rate.Queue {
				status.Subscriptions[i].HandledPerSecond = rate.PerSecond
			}
		}
	}
	return err
}

func (a api) outbox(ctx context.Context, activity store.ActivityRow) (*adminapi.OutboxStatus, error) {
	backlog, err := a.queries.OutboxBacklog(ctx, store.BacklogCountLimit)
	status := &adminapi.OutboxStatus{
		Exchange:           a.Outbox.Exchange,
		SendsTo:            a.Outbox.SendsTo,
		Optional:           a.Outbox.Optional,
		Pending:            backlog.Pending,
		Parked:             backlog.Parked,
		OldestSeconds:      backlog.OldestSeconds,
		Head:               activity.Head,
		PrunedThrough:      activity.PrunedThrough,
		RetentionSeconds:   a.Outbox.Retention.Seconds(),
		OffersState:        a.Outbox.States != nil,
		PublishedPerSecond: activity.PublishedPerSecond,
	}
	if problem := a.Outbox.Health.Get(); problem != nil {
		status.Problem = problem.Error()
	}
	return status, err
}

// A snapshot is reported once it is both this old and this many transactions behind.
const (
	snapshotPatience     = 5 * time.Minute
	snapshotTransactions = 100_000
)

func (a api) oldSnapshot(ctx context.Context) (*adminapi.OldSnapshot, error) {
	rows, err := a.queries.OldSnapshots(ctx, store.OldSnapshotsParams{OpenFor: snapshotPatience, Transactions: snapshotTransactions})
	if len(rows) == 0 {
		return nil, err
	}
	row := rows[0]
	found := adminapi.OldSnapshot{PID: row.Pid, Application: row.Application, Since: row.Since, Transactions: row.Transactions}
	if isHidden := found.Since.Unix() == 0; isHidden {
		found.Since = time.Time{}
	}
	return &found, nil
}
