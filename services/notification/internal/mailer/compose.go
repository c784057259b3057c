package mailer

import (
	_ "embed"
	"errors"
	"fmt"
	htmltemplate "html/template"
	"math/big"
	"strconv"
	texttemplate "text/template"

	"github.com/bojanz/currency"
	"github.com/wneessen/go-mail"

	"example.com/orderflow/pkg/events"
)

var (
	//go:embed confirmation.txt
	plainSource string
	//go:embed confirmation.html
	htmlSource string
)

type templates struct {
	plain *texttemplate.Template
	html  *htmltemplate.Template
}

func parseTemplates() templates {
	return templates{
		plain: texttemplate.Must(texttemplate.New("plain").Parse(plainSource)),
		html:  htmltemplate.Must(htmltemplate.New("html").Parse(htmlSource)),
	}
}

// confirmation is what the templates see.
type confirmation struct {
	events.Order
	Lines []line
	Total string
}

type line struct {
	events.Item
	Each, Amount string
}

// compose keeps what customers typed out of the headers, except for the address.
func (m *Mailer) compose(id string, order events.Order) (*mail.Msg, error) {
	to, err := parseAddress(order.Customer.Email)
	if err != nil {
		return nil, errors.New("the order has no valid email address")
	}
	if !currency.IsValid(order.Currency) {
		return nil, errors.New("the order's currency is not an ISO 4217 code")
	}
	formatter := currency.NewFormatter(currency.NewLocale("en"))
	money := func(minorUnits, times int64) string {
		amount, _ := currency.NewAmountFromBigInt(new(big.Int).Mul(big.NewInt(minorUnits), big.NewInt(times)), order.Currency)
		return formatter.Format(amount)
	}
	view := confirmation{Order: order, Total: money(order.TotalAmount, 1)}
	for _, item := range order.Items {
		view.Lines = append(view.Lines, line{item, money(item.UnitAmount, 1), money(item.UnitAmount, item.Quantity)})
	}

	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	message.FromMailAddress(m.from)
	message.ToMailAddress(to)
	quotedID := strconv.Quote(order.ID) // which spells out a line break, or a character that reverses its neighbours
	message.Subject(fmt.Sprintf("Your order %s has been received", quotedID[1:len(quotedID)-1]))
	message.SetMessageIDWithValue(id + "@" + domainOf(m.from.Address))
	return message, errors.Join(
		message.SetBodyTextTemplate(m.templates.plain, view),
		message.AddAlternativeHTMLTemplate(m.templates.html, view),
	)
}
