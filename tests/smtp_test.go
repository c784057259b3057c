//go:build faults

package tests

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
)

// loopbackCertificate writes the standard library's test certificate, which is for 127.0.0.1, and its key.
func loopbackCertificate(t *testing.T) (cert, key string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	der, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	cert, key = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	require.NoError(t, errors.Join(
		os.WriteFile(cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600),
		os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600),
	))
	return cert, key
}

func TestMailGoesOverTLSWithALoginAndSaysWhyWhenItCannot(t *testing.T) {
	t.Parallel()
	mailpit, err := stack.Find("mailpit")
	require.NoError(t, err)
	cert, key := loopbackCertificate(t)
	secure := func(flag string) []string { return []string{"--smtp-tls-cert", cert, "--smtp-tls-key", key, flag} }

	for name, c := range map[string]struct {
		flags         []string
		url, whyPause string
	}{
		"STARTTLS":       {secure("--smtp-require-starttls"), "smtp://shop:hunter2@", ""},
		"smtps":          {secure("--smtp-require-tls"), "smtps://shop:hunter2@", ""},
		"wrong password": {secure("--smtp-require-starttls"), "smtp://shop:hunter3@", "535"},
		"no login":       {secure("--smtp-require-starttls"), "smtp://", "530"},
		"no TLS":         {[]string{"--smtp-auth-allow-insecure"}, "smtp://shop:hunter2@", "a password is never sent without TLS"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSystem(t)
			var ports stack.Ports
			defer ports.Release()
			smtp, page := stack.Addr(ports.Next()), stack.Addr(ports.Next())
			server := &stack.Process{
				Path: mailpit, LogFile: filepath.Join(s.Logs, "mailpit.log"), Env: append(stack.MailpitEnv(), "MP_SMTP_AUTH=shop:hunter2"),
				Args: append([]string{"--smtp", smtp, "--listen", page, "--database", filepath.Join(t.TempDir(), "db")}, c.flags...),
			}
			require.NoError(t, server.Launch())
			defer server.Kill()
			s.Endpoints.Mailpit = "http://" + page
			testkit.Await(t, "Mailpit", 200, func() int { return testkit.Do(t, "GET", s.Endpoints.Mailpit+"/readyz", "").Status })

			service := s.Prepare("notification", 0, "SMTP_URL="+c.url+smtp, "SSL_CERT_FILE="+cert)
			s.Up("notification")
			s.Publish(events.OrderExchange, "order.created", testkit.Message("m", events.OrderCreated{Order: ordertest.Order("o-1", 1, events.Created)}))
			if c.whyPause == "" {
				s.AwaitEmail("o-1")
			} else {
				s.AwaitInt(1, "notification", "SELECT count(*) FROM messaging_job_pauses WHERE strpos(reason, $1) > 0", c.whyPause)
			}
			assert.NotContains(t, service.Log(), "hunter")
		})
	}
}
