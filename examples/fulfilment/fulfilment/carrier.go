package main

import (
	"context"
	"net/http"
	"time"

	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/workflow"
)

// account is the destination of every call to the carrier, so that they share its limit.
const account = "carrier"

type (
	bookLabel struct {
		Shipment string `json:"shipment"`
		Express  bool   `json:"express"`
	}
	label struct {
		Shipment string `json:"shipment"`
		Tracking string `json:"tracking_number"`
	}
	voidLabel   struct{ label }
	chaseParcel struct{ label }

	labelBooked struct {
		Tracking string `json:"tracking_number"`
	}
	labelVoided   struct{}
	tooLateToVoid struct{}
	chased        struct{}
)

func (bookLabel) JobKind() string       { return "book-label" }
func (voidLabel) JobKind() string       { return "void-label" }
func (chaseParcel) JobKind() string     { return "chase-parcel" }
func (b bookLabel) AggregateID() string { return b.Shipment }
func (l label) AggregateID() string     { return l.Shipment }

func (labelBooked) ActionHelp() string {
	return "Take this if the carrier has a label for this shipment, and give its number."
}

type carrier struct{ url string }

func (c carrier) callers() []workflow.Caller {
	limits := jobs.Options{LimitGroup: account, Rate: jobs.Rate{Count: 5, Per: time.Second}}
	return []workflow.Caller{workflow.Do(c.book, limits), workflow.Do(c.void, limits), workflow.Do(c.chase, limits)}
}

func (c carrier) client(key string) web.Client {
	return web.Client{BaseURL: c.url, Header: http.Header{"Idempotency-Key": {key}}}
}

func (c carrier) book(ctx context.Context, a jobs.Attempt[bookLabel]) (workflow.Message, error) {
	answer, err := web.Post[labelBooked](ctx, c.client(a.Key), "/labels", a.Job)
	return answer, jobs.FromHTTP(err)
}

func (c carrier) void(ctx context.Context, a jobs.Attempt[voidLabel]) (workflow.Message, error) {
	answer, err := web.Post[labelVoided](ctx, c.client(a.Key), "/voids", a.Job)
	if web.HasStatus(err, http.StatusConflict) {
		return tooLateToVoid{}, nil
	}
	return answer, jobs.FromHTTP(err)
}

func (c carrier) chase(ctx context.Context, a jobs.Attempt[chaseParcel]) (workflow.Message, error) {
	answer, err := web.Post[chased](ctx, c.client(a.Key), "/chasers", a.Job)
	return answer, jobs.FromHTTP(err)
}
