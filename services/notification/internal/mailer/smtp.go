// Package mailer writes an order's confirmation and hands it to a mail server. Its errors are safe to log:
// they leave out the server's words about an email, which often repeat the address.
package mailer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	netmail "net/mail"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"example.com/orderflow/pkg/events"
)

const (
	stepTimeout = 15 * time.Second
	// restTime is how long a server that could not be used is left alone.
	restTime = 900 * time.Millisecond
	// LongestSend allows one timeout each for connecting, the greeting and the email.
	LongestSend = 3 * stepTimeout
)

// Settings come from the environment.
type Settings struct {
	URL         string `env:"SMTP_URL,notEmpty"`
	From        string `env:"MAIL_FROM" envDefault:"Orderflow <orders@example.com>"`
	Connections int    `env:"SMTP_CONNECTIONS" envDefault:"4"`
	Hello       string `env:"SMTP_HELLO"`
}

// Mailer knows the server and the templates. Any goroutine may use it.
type Mailer struct {
	// Connections is how many the server is given at once. Other callers of Send wait.
	Connections int
	client      *mail.Client
	from        *netmail.Address
	templates   templates
	idle        idleConnections
	// inUse has a place for each connection.
	inUse chan struct{}
	// outage is set while the server is being left alone.
	outage atomic.Pointer[error]
}

// New checks the settings. It does not connect.
func New(settings Settings) (*Mailer, error) {
	from, err := parseAddress(settings.From)
	if err != nil {
		return nil, fmt.Errorf("MAIL_FROM: %w", err)
	}
	if settings.Connections < 1 {
		return nil, errors.New("SMTP_CONNECTIONS must be at least 1")
	}
	client, err := newClient(settings.URL, cmp.Or(settings.Hello, helloName(from)))
	if err != nil {
		return nil, fmt.Errorf("SMTP_URL: %w", err)
	}
	return &Mailer{
		Connections: settings.Connections, client: client, from: from, templates: parseTemplates(),
		inUse: make(chan struct{}, settings.Connections),
	}, nil
}

// helloName has a dot in it, which many relays require and a container's host name lacks.
func helloName(from *netmail.Address) string {
	if host, _ := os.Hostname(); strings.Contains(host, ".") {
		return host
	}
	return domainOf(from.Address)
}

func newClient(rawURL, hello string) (*mail.Client, error) {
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
	options := []mail.Option{
		mail.WithTimeout(stepTimeout), mail.WithTLSPolicy(policy), mail.WithoutNoop(), mail.WithoutRset(), mail.WithHELO(hello),
	}
	if u.Scheme == "smtps" {
		options = append(options, mail.WithSSL(), mail.WithPort(mail.DefaultPortSSL))
	}
	if port, err := strconv.Atoi(u.Port()); err == nil {
		options = append(options, mail.WithPort(port))
	}
	if password, ok := u.User.Password(); ok {
		options = append(options,
			mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(u.User.Username()), mail.WithPassword(password))
	}
	return mail.NewClient(u.Hostname(), options...)
}

// Check connects, logs in and offers the sender's address. It sends nothing.
func (m *Mailer) Check(ctx context.Context) error {
	conn, err := m.client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return explainDial(err)
	}
	defer func() { _ = conn.Close() }()
	if err := conn.Mail("<" + m.from.Address + ">"); err != nil {
		return fmt.Errorf("the server refuses MAIL_FROM, or wants a login: %w", err)
	}
	return conn.Quit()
}

// Send hands over an order's confirmation. The same id gives the same Message-ID.
func (m *Mailer) Send(ctx context.Context, id string, order events.Order) error {
	select {
	case m.inUse <- struct{}{}:
		defer func() { <-m.inUse }()
	case <-ctx.Done():
		return errors.New("no connection to the mail server came free")
	}
	message, err := m.compose(id, order)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUndeliverable, err)
	}
	if outage := m.outage.Load(); outage != nil {
		return *outage
	}
	err = m.send(ctx, message)
	if errors.Is(err, ErrUnusable) && m.outage.CompareAndSwap(nil, &err) {
		time.AfterFunc(restTime, func() { m.outage.Store(nil) })
	}
	return err
}

func (m *Mailer) send(ctx context.Context, message *mail.Msg) error {
	if conn := m.idle.take(); conn != nil {
		// A server may end a connection that it has had enough of, so only a new one shows that it is unusable.
		if err := m.sendOn(conn, message); !errors.Is(err, ErrUnusable) {
			return err
		}
	}
	conn, err := m.client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return explainDial(err)
	}
	return m.sendOn(conn, message)
}

func (m *Mailer) sendOn(conn *smtp.Client, message *mail.Msg) error {
	err := m.client.SendWithSMTPClient(conn, message)
	if err == nil {
		m.idle.put(conn)
		return nil
	}
	defer func() { _ = conn.Close() }()
	return m.explainSend(conn, err)
}
