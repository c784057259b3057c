package webhook

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"log/slog"
	"strings"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	secretPrefix = "whsec_"
	// The specification asks for 24 to 64 bytes. Some providers give fewer.
	shortestKey = 16
	newKeyBytes = 32
	hidden      = "[secret]"
)

// Secret signs and verifies webhooks. It never shows when it is printed or logged, and it refuses to be encoded, so it cannot
// get into an event or a job. Store what Reveal returns. It can be the type of a setting.
type Secret struct {
	// A function shows nothing even where fmt prints a field without asking for its String.
	reveal func() string
	signer func() *standard.Webhook
}

// NewSecret returns a random secret, for you to give to an endpoint's owner.
func NewSecret() Secret {
	key := make([]byte, newKeyBytes)
	_, _ = rand.Read(key) // which never fails
	secret, _ := ParseSecret(secretPrefix + base64.StdEncoding.EncodeToString(key))
	return secret
}

// ParseSecret reads "whsec_" followed by base64, with or without its padding.
func ParseSecret(text string) (Secret, error) {
	text = strings.TrimSpace(text)
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(text, secretPrefix), "="))
	signer, _ := standard.NewWebhookRaw(key)
	if err != nil || len(key) < shortestKey {
		return Secret{}, errors.New(`a webhook secret must be "whsec_" followed by at least 16 bytes in base64`)
	}
	return Secret{reveal: func() string { return text }, signer: func() *standard.Webhook { return signer }}, nil
}

// PlainSecret is a secret of any text, as [GitHub] lets you choose. It does not work with [Standard], nor for sending.
func PlainSecret(text string) Secret { return Secret{reveal: func() string { return text }} }

// Reveal returns the text that ParseSecret reads.
func (s Secret) Reveal() string {
	if s.reveal == nil {
		return ""
	}
	return s.reveal()
}

func (Secret) String() string { return hidden }

// LogValue hides the secret.
func (Secret) LogValue() slog.Value { return slog.StringValue(hidden) }

// MarshalText always fails.
func (Secret) MarshalText() ([]byte, error) {
	return nil, errors.New("a webhook secret is not encoded; call Reveal if you mean to")
}

// UnmarshalText is ParseSecret.
func (s *Secret) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSecret(string(text))
	return err
}

// signers leaves out any secret that is the zero value.
func signers(secrets []Secret) (all []*standard.Webhook) {
	for _, secret := range secrets {
		if secret.signer != nil {
			all = append(all, secret.signer())
		}
	}
	return all
}
