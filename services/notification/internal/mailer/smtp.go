// Package mailer writes an order's confirmation and hands it to a mail server. Its errors are safe to log:
// they leave out the server's own words, which often repeat the address.
package mailer

import (
	"context"
	"errors"
	"fmt"
	netmail "net/mail"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/events"
)

const (
	stepTimeout = 15 * time.Second
	// LongestSend allows one timeout each for connecting, the greeting and the email.
	LongestSend = 3 * stepTimeout
	maxError    = 512
)

var (
	// ErrPermanent marks an email that no retry will get through.
	ErrPermanent = errors.New("permanent failure")
	// ErrUnreachable marks a failure that is not about any one email.
	ErrUnreachable = errors.New("cannot use the mail server")
)

// Settings come from the environment.
type Settings struct {
	URL         string `env:"SMTP_URL,notEmpty"`
	From        string `env:"MAIL_FROM" envDefault:"Orderflow <orders@example.com>"`
	Connections int    `env:"SMTP_CONNECTIONS" envDefault:"4"`
}

// Mailer knows the server and the templates.
type Mailer struct {
	// Connections is how many the server should be given at once.
	Connections int
	client      *mail.Client
	from        *netmail.Address
	templates   templates
}

// New checks the settings. It does not connect.
func New(settings Settings) (*Mailer, error) {
	from, err := netmail.ParseAddress(settings.From)
	if err != nil {
		return nil, fmt.Errorf("MAIL_FROM: %w", err)
	}
	if settings.Connections < 1 {
		return nil, errors.New("SMTP_CONNECTIONS must be at least 1")
	}
	client, err := newClient(settings.URL)
	if err != nil {
		return nil, fmt.Errorf("SMTP_URL: %w", err)
	}
	return &Mailer{Connections: settings.Connections, client: client, from: from, templates: parseTemplates()}, nil
}

func newClient(rawURL string) (*mail.Client, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" || u.Hostname() == "" {
		return nil, errors.New("want smtp://[user:password@]host[:port][?starttls=required|optional|off] or smtps://…")
	}
	policy, known := map[string]mail.TLSPolicy{
		"": mail.TLSOpportunistic, "optional": mail.TLSOpportunistic, "required": mail.TLSMandatory, "off": mail.NoTLS,
	}[u.Query().Get("starttls")]
	if !known {
		return nil, errors.New("starttls must be required, optional or off")
	}
	options := []mail.Option{mail.WithTimeout(stepTimeout), mail.WithTLSPolicy(policy), mail.WithoutNoop()}
	if u.Scheme == "smtps" {
		options = append(options, mail.WithSSL(), mail.WithPort(mail.DefaultPortSSL))
	}
	if port, err := strconv.Atoi(u.Port()); err == nil {
		options = append(options, mail.WithPort(port))
	}
	if password, ok := u.User.Password(); ok {
		options = append(options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(u.User.Username()), mail.WithPassword(password))
	}
	return mail.NewClient(u.Hostname(), options...)
}

// Conn is one connection, opened when needed and kept from one email to the next.
type Conn struct {
	mailer *Mailer
	smtp   *smtp.Client
}

// NewConn returns a connection for one goroutine.
func (m *Mailer) NewConn() *Conn { return &Conn{mailer: m} }

// Send hands over an order's confirmation. The same id gives the same Message-ID.
func (c *Conn) Send(ctx context.Context, id string, order events.Order) error {
	message, err := c.mailer.compose(id, order)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrPermanent, err)
	}
	if c.smtp == nil {
		if c.smtp, err = c.mailer.client.DialToSMTPClientWithContext(ctx); err != nil {
			return fmt.Errorf("%w: %s", ErrUnreachable, text.Bounded(err.Error(), maxError))
		}
	}
	if err = c.mailer.client.SendWithSMTPClient(c.smtp, message); err == nil {
		return nil
	}
	_ = c.smtp.Close()
	c.smtp = nil
	// The client also reports a failure of the reset that follows an accepted email.
	if message.IsDelivered() {
		return nil
	}
	var refusal *mail.SendError
	if !errors.As(err, &refusal) || refusal.ErrorCode() == 0 {
		return fmt.Errorf("%w: the connection was lost or timed out", ErrUnreachable)
	}
	answer := strings.TrimSpace(fmt.Sprintf("%s: the server answered %d %s", refusal.Reason, refusal.ErrorCode(), refusal.EnhancedStatusCode()))
	if refusal.ErrorCode() >= 500 {
		return fmt.Errorf("%w: %s", ErrPermanent, answer)
	}
	return errors.New(answer)
}

// Close says goodbye, if connected.
func (c *Conn) Close() {
	if c.smtp != nil {
		_ = c.smtp.Quit()
		_ = c.smtp.Close()
		c.smtp = nil
	}
}
