package main

import (
	"crypto/rand"
	"net/http"
	"sync"

	"example.com/orderflow/pkg/web"
)

// entry is a charge or a refund. One with no id was declined.
type entry struct {
	ID       string `json:"id"`
	OrderID  string `json:"order_id"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	// Refunds counts a charge's refunds. Nothing stops a second, so that one would show.
	Refunds int `json:"refunds"`
}

type receipt struct {
	ID string `json:"id"`
}

// books is the truth about the money, whatever its callers have heard.
type books struct {
	switches *switchboard

	mu      sync.Mutex
	charges []*entry
	byID    map[string]*entry
	// answers are by path and key.
	answers map[string]*entry
}

func (b *books) charge(w http.ResponseWriter, r *http.Request) error {
	request, err := web.Decode[entry](r)
	if err != nil {
		return err
	}
	if request.OrderID == "" || request.Amount < 1 || request.Currency == "" {
		return web.Refuse(http.StatusUnprocessableEntity, "A charge needs an order_id, a currency and an amount from 1.")
	}
	return b.once(w, r, func() *entry {
		if happens(b.switches.get().Decline) {
			return &entry{}
		}
		charge := &entry{ID: "ch_" + rand.Text(), OrderID: request.OrderID, Amount: request.Amount, Currency: request.Currency}
		b.charges, b.byID[charge.ID] = append(b.charges, charge), charge
		return charge
	})
}

func (b *books) refund(w http.ResponseWriter, r *http.Request) error {
	request, err := web.Decode[struct {
		ChargeID string `json:"charge_id"`
	}](r)
	if err != nil {
		return err
	}
	return b.once(w, r, func() *entry {
		charge := b.byID[request.ChargeID]
		if charge == nil || happens(b.switches.get().RefuseRefunds) {
			return &entry{}
		}
		charge.Refunds++
		return &entry{ID: "re_" + rand.Text()}
	})
}

// once gives a key its first answer again. A request without a key is always new.
func (b *books) once(w http.ResponseWriter, r *http.Request, do func() *entry) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := r.Header.Get("Idempotency-Key")
	answer := b.answers[r.URL.Path+" "+key]
	if answer == nil || key == "" {
		answer = do()
		b.answers[r.URL.Path+" "+key] = answer
	}
	if answer.ID == "" {
		return web.Refuse(http.StatusPaymentRequired, "Declined.")
	}
	web.Write(w, http.StatusCreated, receipt{answer.ID})
	return nil
}

func (b *books) find(r *http.Request) (receipt, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if charge := b.answers["/charges "+r.URL.Query().Get("key")]; charge != nil && charge.ID != "" {
		return receipt{charge.ID}, nil
	}
	return receipt{}, web.Refuse(http.StatusNotFound, "No charge has this key.")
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
