package main

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/orderflow/pkg/web"
)

type label struct {
	Shipment string    `json:"shipment"`
	Express  bool      `json:"express"`
	Tracking string    `json:"tracking_number"`
	BookedAt time.Time `json:"booked_at"`
	// State is live, void or used.
	State  string `json:"state"`
	Chased bool   `json:"chased"`
}

type depot struct {
	merchant merchant
	mu       sync.Mutex
	labels   []*label
	byKey    map[string]*label
}

func (d *depot) list(*http.Request) ([]label, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	all := []label{}
	for _, l := range d.labels {
		all = append(all, *l)
	}
	return all, nil
}

// book collects the parcel at once, so its scans race with this answer. It leaves those of a seller whose name begins with "slow".
func (d *depot) book(r *http.Request) (label, error) {
	asked, err := web.Decode[label](r)
	if err != nil {
		return label{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	key := r.Header.Get("Idempotency-Key")
	if earlier := d.byKey[key]; earlier != nil && key != "" {
		return *earlier, nil
	}
	l := &label{Shipment: asked.Shipment, Express: asked.Express, Tracking: rand.Text(), BookedAt: time.Now(), State: "live"}
	d.labels, d.byKey[key] = append(d.labels, l), l
	if !strings.Contains(l.Shipment, ":slow") {
		err = d.collect(l)
	}
	return *l, err
}

// change returns a route that does something to the label whose tracking number is in the body.
func (d *depot) change(do func(*label) error) http.HandlerFunc {
	return web.JSON(func(r *http.Request) (label, error) {
		asked, err := web.Decode[label](r)
		if err != nil {
			return label{}, err
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		at := slices.IndexFunc(d.labels, func(l *label) bool { return l.Tracking == asked.Tracking })
		if at < 0 {
			return label{}, web.Refuse(http.StatusNotFound, "No label has that tracking_number.")
		}
		err = do(d.labels[at])
		return *d.labels[at], err
	})
}

func void(l *label) error {
	if l.State == "used" {
		return web.Refuse(http.StatusConflict, "The parcel has been collected.")
	}
	l.State = "void"
	return nil
}

func (d *depot) collect(l *label) error {
	if l.State != "live" {
		return web.Refuse(http.StatusConflict, "The label is %s.", l.State)
	}
	l.State = "used"
	go d.merchant.tellScans(l.Tracking)
	return nil
}
