package main

import (
	"crypto/rand"
	"net/http"
	"sync"
	"time"

	"example.com/orderflow/pkg/web"
)

const pendingTime = 2 * time.Second

// entry is a charge.
type entry struct {
	ID       string `json:"id"`
	OrderID  string `json:"order_id"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	// Refunds counts a charge's refunds. Nothing stops a second, so that one would show.
	Refunds int `json:"refunds"`
}

type receipt struct {
	ID     string `json:"id"`
	Status string `json:"status"`
}

// request is what is kept under a key: its first answer, and how it stands now.
type request struct {
	first, now receipt
	refusal    error
}

// books is the truth about the money, whatever its callers have heard.
type books struct {
	switches *switchboard
	merchant *merchant

	mu      sync.Mutex
	charges []*entry
	byID    map[string]*entry
	// requests are by path and key.
	requests map[string]*request
}

func (b *books) charge(w http.ResponseWriter, r *http.Request) error {
	request, err := web.Decode[entry](r)
	if err != nil {
		return err
	}
	if request.OrderID == "" || request.Amount < 1 || request.Currency == "" {
		return web.Refuse(http.StatusUnprocessableEntity, "A charge needs an order_id, a currency and an amount from 1.")
	}
	return b.once(w, r, "ch_", func(id string) bool {
		if happens(b.switches.get().Decline) {
			return false
		}
		charge := &entry{ID: id, OrderID: request.OrderID, Amount: request.Amount, Currency: request.Currency}
		b.charges, b.byID[charge.ID] = append(b.charges, charge), charge
		b.merchant.tell(*charge)
		return true
	})
}

func (b *books) refund(w http.ResponseWriter, r *http.Request) error {
	request, err := web.Decode[struct {
		ChargeID string `json:"charge_id"`
	}](r)
	if err != nil {
		return err
	}
	return b.once(w, r, "re_", func(string) bool {
		charge := b.byID[request.ChargeID]
		if charge == nil || happens(b.switches.get().RefuseRefunds) {
			return false
		}
		charge.Refunds++
		return true
	})
}

// once gives a key its first answer again. A request without a key is always new. move reports whether it moved the money.
func (b *books) once(w http.ResponseWriter, r *http.Request, prefix string, move func(id string) bool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := r.Header.Get("Idempotency-Key")
	kept := b.requests[r.URL.Path+" "+key]
	if kept == nil || key == "" {
		kept = b.decide(prefix+rand.Text(), move)
		b.requests[r.URL.Path+" "+key] = kept
	}
	if kept.refusal != nil {
		return kept.refusal
	}
	web.Write(w, http.StatusCreated, kept.first)
	return nil
}

func (b *books) decide(id string, move func(id string) bool) *request {
	switch f := b.switches.get(); {
	case happens(f.Reject):
		return &request{refusal: web.Refuse(http.StatusUnprocessableEntity, "This provider does not take such a request.")}
	case happens(f.StoreFailure):
		return &request{refusal: web.Refuse(http.StatusInternalServerError, "Something went wrong.")}
	case happens(f.Pending):
		pending := &request{first: receipt{id, "pending"}, now: receipt{id, "pending"}}
		time.AfterFunc(pendingTime, func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			pending.now.Status = "failed"
			if move(id) {
				pending.now.Status = "succeeded"
			}
		})
		return pending
	case move(id):
		return &request{first: receipt{id, "succeeded"}, now: receipt{id, "succeeded"}}
	}
	return &request{refusal: web.Refuse(http.StatusPaymentRequired, "Declined.")}
}

func (b *books) find(r *http.Request) (receipt, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if kept := b.requests[r.URL.Path+" "+r.URL.Query().Get("key")]; kept != nil && kept.refusal == nil {
		return kept.now, nil
	}
	return receipt{}, web.Refuse(http.StatusNotFound, "Nothing has this key.")
}

type statement struct {
	// Kept is the money charged and not refunded, by currency.
	Kept    map[string]int64 `json:"kept"`
	Charges []entry          `json:"charges"`
}

func (b *books) show(r *http.Request) (statement, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s, orderID := statement{Kept: map[string]int64{}, Charges: []entry{}}, r.URL.Query().Get("order_id")
	for _, charge := range b.charges {
		if orderID == "" || charge.OrderID == orderID {
			s.Charges = append(s.Charges, *charge)
			s.Kept[charge.Currency] += charge.Amount * int64(1-charge.Refunds)
		}
	}
	return s, nil
}
