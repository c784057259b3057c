package mailer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"
)

const maxError = 512

// Any other error is the server putting off an email. Like ErrRejected, it may be about that email or about all of them.
var (
	// ErrUndeliverable is an email that is known to be at fault itself.
	ErrUndeliverable = errors.New("this email cannot be delivered")
	// ErrRejected is a final refusal after the server has heard of the recipient. Servers refuse a whole account in the
	// same way, and in words of their own, so only the fate of other emails can tell which it was.
	ErrRejected = errors.New("refused by the mail server")
	// ErrUnusable is about the server, our login or our sender. No email would go, and this one has not.
	ErrUnusable = errors.New("cannot use the mail server")
	// ErrCutOff means that the server may have taken the email.
	ErrCutOff = errors.New("the connection was lost or timed out")
)

// explainDial may quote the server, which has heard of no customer yet.
func explainDial(err error) error {
	why := fmt.Sprintf("%.*s", maxError, err)
	noLogin := errors.Is(err, mail.ErrNoSupportedAuthDiscovered) || strings.Contains(why, "does not support SMTP AUTH")
	if noLogin {
		why = "it offers no login that is safe on this connection, and a password is never sent without TLS; " +
			"in SMTP_URL use smtps:// or ?starttls=required, or leave the login out"
	}
	return fmt.Errorf("%w: %s", ErrUnusable, why)
}

// explainSend may ask the server one more question on conn.
func (m *Mailer) explainSend(conn *smtp.Client, err error) error {
	var refusal *mail.SendError
	if !errors.As(err, &refusal) {
		return ErrCutOff
	}
	code := refusal.ErrorCode()
	beforeAnyRecipient := refusal.Reason == mail.ErrConnCheck || refusal.Reason == mail.ErrSMTPMailFrom
	switch {
	case code == 0 && beforeAnyRecipient:
		return fmt.Errorf("%w: %w", ErrUnusable, ErrCutOff)
	case code == 0:
		return ErrCutOff
	}

	answer := strings.TrimSpace(fmt.Sprintf("%s: the server answered %d %s", refusal.Reason, code, refusal.EnhancedStatusCode()))
	const closing, loginRequired = 421, 530 // which SMTP defines as being about the session
	blamesTheAddress := refusal.Reason == mail.ErrSMTPRcptTo && strings.HasPrefix(refusal.EnhancedStatusCode(), "5.1.")
	switch {
	case beforeAnyRecipient || code == closing || code == loginRequired:
		return fmt.Errorf("%w: %s; check the server, the login in SMTP_URL and MAIL_FROM", ErrUnusable, answer)
	case blamesTheAddress && m.takesAnotherRecipient(conn):
		return fmt.Errorf("%w: %s", ErrUndeliverable, answer)
	case code >= 500:
		return fmt.Errorf("%w: %s", ErrRejected, answer)
	}
	return errors.New(answer)
}

// takesAnotherRecipient offers our own address, and sends nothing to it.
func (m *Mailer) takesAnotherRecipient(conn *smtp.Client) bool {
	own := "<" + m.from.Address + ">"
	return conn.Mail(own) == nil && conn.Rcpt(own) == nil
}
