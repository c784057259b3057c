package mailer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wneessen/go-mail"

	"example.com/orderflow/internal/text"
)

const maxError = 512

// Any other error is the server putting off this one email.
var (
	// ErrPermanent is a refusal of this recipient or this message, which no retry will get through.
	ErrPermanent = errors.New("permanent failure")
	// ErrUnusable is about the server, our login or our sender. No email would go, and this one has not.
	ErrUnusable = errors.New("cannot use the mail server")
	// ErrCutOff means that the server may have taken the email.
	ErrCutOff = errors.New("the connection was lost or timed out")
)

// explainDial may quote the server, which has heard of no customer yet.
func explainDial(err error) error {
	why := text.Bounded(err.Error(), maxError)
	noLogin := errors.Is(err, mail.ErrNoSupportedAuthDiscovered) || strings.Contains(why, "does not support SMTP AUTH")
	if noLogin {
		why = "it offers no login that is safe on this connection, and a password is never sent without TLS; " +
			"in SMTP_URL use smtps:// or ?starttls=required, or leave the login out"
	}
	return fmt.Errorf("%w: %s", ErrUnusable, why)
}

func explainSend(err error) error {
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
	switch {
	case beforeAnyRecipient || isAboutUs(refusal):
		return fmt.Errorf("%w: %s; check the server, the login in SMTP_URL and MAIL_FROM", ErrUnusable, answer)
	case code >= 500:
		return fmt.Errorf("%w: %s", ErrPermanent, answer)
	}
	return errors.New(answer)
}

// isAboutUs recognizes a refusal of the login, the sender or the whole session that comes at a later step.
// Postfix, for one, saves those for RCPT TO, and tells them from a bad recipient only in words.
func isAboutUs(refusal *mail.SendError) bool {
	closingOrLogin := slices.Contains([]int{421, 530, 534, 535, 538}, refusal.ErrorCode())
	senderOrLogin := slices.Contains([]string{"5.1.7", "5.1.8", "5.7.8"}, refusal.EnhancedStatusCode())
	inWords, _ := regexp.MatchString(
		`(?i)(sender address|helo command|client host) rejected|relay(ing)? (access )?(denied|not permitted)|authentication required`,
		refusal.Error())
	return closingOrLogin || senderOrLogin || inWords
}
