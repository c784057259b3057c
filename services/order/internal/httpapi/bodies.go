package httpapi

import (
	"fmt"
	"net/mail"
	"strings"

	"github.com/bojanz/currency"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/services/order/internal/orders"
)

const (
	maxItems = 5000
	// maxEmail is the longest address that SMTP carries.
	maxEmail = 254
)

func (r *reader) order() (order events.Order) {
	if !r.object(func(field string) {
		switch field {
		case "reference":
			order.Reference, _ = r.text()
		case "customer":
			order.Customer = r.customer()
		case "shipping_address":
			order.ShippingAddress, _ = r.text()
		case "currency":
			order.Currency = r.currency()
		case "items":
			order.Items = r.items()
		default:
			r.unknown("reference, customer, shipping_address, currency and items")
		}
	}) {
		return order
	}
	r.require("/customer/email", order.Customer.Email != "" || r.faulted["/customer"])
	r.require("/currency", order.Currency != "")
	r.require("/items", order.Items != nil)
	return order
}

func (r *reader) patch() (patch orders.Patch) {
	r.object(func(field string) {
		switch field {
		case "shipping_address":
			if address, ok := r.text(); ok {
				patch.ShippingAddress = &address
			}
		case "items":
			patch.Items = r.items()
		default:
			r.unknown("items and shipping_address")
		}
	})
	return patch
}

func (r *reader) customer() (customer events.Customer) {
	r.object(func(field string) {
		switch field {
		case "email":
			customer.Email = r.email()
		case "name":
			customer.Name, _ = r.text()
		default:
			r.unknown("email and name")
		}
	})
	return customer
}

func (r *reader) email() string {
	email, ok := r.text()
	email = strings.TrimSpace(email)
	if parsed, err := mail.ParseAddress(email); ok && (err != nil || parsed.Address != email || len(email) > maxEmail) {
		r.fault(fmt.Sprintf("must be one address of at most %d bytes, such as ada@example.com", maxEmail))
	}
	return email
}

func (r *reader) currency() string {
	code, ok := r.text()
	code = strings.ToUpper(strings.TrimSpace(code))
	if ok && (code == "" || !currency.IsValid(code)) {
		r.fault("must be an ISO 4217 currency code, such as GBP")
	}
	return code
}

func (r *reader) items() (items []events.Item) {
	if !r.array(func() {
		if len(items) == maxItems {
			r.giveUp("/items", fmt.Sprintf("has more than %d lines", maxItems))
			return
		}
		items = append(items, r.item())
	}) {
		return nil
	}
	if len(items) == 0 {
		r.fault("must have at least one line")
	} else if _, ok := orders.Total(items); !ok {
		r.fault(fmt.Sprintf("must have a total amount and a sum of quantities of at most %d each", events.MaxAmount))
	}
	return items
}

func (r *reader) item() (item events.Item) {
	var hasQuantity, hasAmount bool
	if !r.object(func(field string) {
		switch field {
		case "sku":
			item.SKU, _ = r.text()
		case "name":
			item.Name, _ = r.text()
		case "quantity":
			item.Quantity, hasQuantity = r.quantity()
		case "unit_amount":
			item.UnitAmount, hasAmount = r.amount()
		default:
			r.unknown("sku, name, quantity and unit_amount")
		}
	}) {
		r.require("", false)
		return item
	}
	r.require("/sku", strings.TrimSpace(item.SKU) != "")
	r.require("/quantity", hasQuantity)
	r.require("/unit_amount", hasAmount)
	return item
}

// quantity takes 6.0 for 6, as spreadsheets and data frames write it.
func (r *reader) quantity() (int64, bool) {
	const want = "a whole number from 1"
	number, ok := r.number(want)
	if whole, fraction, _ := strings.Cut(number, "."); strings.Trim(fraction, "0") == "" {
		number = whole
	}
	return r.whole(number, ok, 1, want)
}

// amount refuses 255.0, which is as likely to mean 255 pounds as 255 pence.
func (r *reader) amount() (int64, bool) {
	const want = "a whole number of minor units from 0, such as 255 for 2.55"
	number, ok := r.number(want)
	return r.whole(number, ok, 0, want)
}
