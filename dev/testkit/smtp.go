package testkit

import (
	"io"
	"net"
	"net/mail"
	"slices"
	"sync"
	"testing"

	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// MailServer is an SMTP server whose answers a test chooses. It does not offer SMTPUTF8.
type MailServer struct {
	URL    string
	answer func(try int) int

	mu     sync.Mutex
	ids    []string
	refuse func(command, argument string) (code int, text string)
}

// NewMailServer reads each email whole, then answers with the code that answer returns for that try, counted from 1.
func NewMailServer(t testing.TB, answer func(try int) (code int)) *MailServer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	m := &MailServer{URL: "smtp://" + listener.Addr().String(), answer: answer}
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) {
		return mailSession{m}, m.check("EHLO", conn.Hostname())
	}))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = listener.Close() })
	return m
}

// Refuse has f asked about each EHLO, MAIL and RCPT from now on. It returns 0 to accept, and its text may
// start with an enhanced status code.
func (m *MailServer) Refuse(f func(command, argument string) (code int, text string)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.refuse = f
}

func (m *MailServer) check(command, argument string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.refuse == nil {
		return nil
	}
	if code, text := m.refuse(command, argument); code != 0 {
		return &smtp.SMTPError{Code: code, EnhancedCode: smtp.NoEnhancedCode, Message: text}
	}
	return nil
}

// MessageIDs lists the Message-ID of every try.
func (m *MailServer) MessageIDs() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.ids)
}

type mailSession struct{ *MailServer }

func (mailSession) Reset()                                        {}
func (mailSession) Logout() error                                 { return nil }
func (s mailSession) Mail(from string, _ *smtp.MailOptions) error { return s.check("MAIL", from) }
func (s mailSession) Rcpt(to string, _ *smtp.RcptOptions) error   { return s.check("RCPT", to) }

func (s mailSession) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, message.Body)
	s.mu.Lock()
	s.ids = append(s.ids, message.Header.Get("Message-ID"))
	try := len(s.ids)
	s.mu.Unlock()
	if code := s.answer(try); code >= 400 {
		return &smtp.SMTPError{Code: code, Message: "no mail today for " + message.Header.Get("To")}
	}
	return nil
}
