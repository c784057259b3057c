package mailer

import (
	"net/mail"
	"strings"

	"golang.org/x/net/idna"
)

// parseAddress writes the domain in ASCII, which every relay takes whether or not it has SMTPUTF8.
func parseAddress(written string) (*mail.Address, error) {
	address, err := mail.ParseAddress(written)
	if err != nil {
		return nil, err
	}
	domain := domainOf(address.Address)
	if ascii, err := idna.Lookup.ToASCII(domain); err == nil && !strings.EqualFold(ascii, domain) {
		address.Address = strings.TrimSuffix(address.Address, domain) + ascii
	}
	return address, nil
}

func domainOf(address string) string { return address[strings.LastIndex(address, "@")+1:] }
