//go:build faults

package tests

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
)

// launch runs an installed program, or one at a path, until the test ends.
func launch(t *testing.T, program string, args ...string) {
	path, err := program, error(nil)
	if !filepath.IsAbs(program) {
		path, err = stack.Find(program)
	}
	require.NoError(t, err)
	process := &stack.Process{Name: program, Path: path, Args: args, Env: []string{}, LogFile: filepath.Join(t.TempDir(), "log")}
	require.NoError(t, process.Launch())
	t.Cleanup(func() {
		if process.Kill(); t.Failed() {
			t.Log(program, process.LogTail())
		}
	})
}

// certificate writes one for 127.0.0.1, and returns a transport that trusts it.
func certificate(t *testing.T) (certFile, keyFile string, trusting http.RoundTripper) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	require.NoError(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	require.NoError(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certFile, keyFile, server.Client().Transport
}

func TestSingleSignOnBehindOAuth2Proxy(t *testing.T) {
	s := newSystem(t, "OPS_PROXY_FROM=127.0.0.1", "OPS_PROXY_SECRET=shared", "OPS_PROXY_OPERATORS=sre", "OPS_PROXY_VIEWERS=support")
	s.Up("ops")
	s.Publish("dlx", "order.updated", failedLetters(1, saying("no"))...)
	s.AwaitInt(1, "ops", parked)

	var ports stack.Ports
	defer ports.Release()
	idp, front := stack.Addr(ports.Next()), stack.Addr(ports.Next())
	program := filepath.Join(t.TempDir(), "idp")
	output, err := exec.Command("go", "build", "-C", "idp", "-buildvcs=false", "-o", program).CombinedOutput()
	require.NoError(t, err, string(output))
	launch(t, program, idp, "vera@example.com:support", "nora@example.com:sales", "olga@example.com:sre")
	testkit.Await(t, "the provider", 200, func() int {
		return testkit.Do(t, "GET", "http://"+idp+"/oidc/.well-known/openid-configuration", "").Status
	})
	cert, key, transport := certificate(t)
	launch(t, "oauth2-proxy", "--upstream="+s.Service("ops").URL, "--scope=openid email groups", "--basic-auth-password=shared",
		"--provider=oidc", "--oidc-issuer-url=http://"+idp+"/oidc", "--client-id=console", "--client-secret=console-secret",
		"--https-address="+front, "--http-address=", "--tls-cert-file="+cert, "--tls-key-file="+key,
		"--redirect-url=https://"+front+"/oauth2/callback", "--cookie-secret="+strings.Repeat("s", 32), "--email-domain=*", "--skip-provider-button")

	// Each browser claims to be an operator, which the proxy must not pass on.
	newBrowser := func() func(method, path, form string) (int, string) {
		jar, _ := cookiejar.New(nil)
		client := &http.Client{Jar: jar, Transport: transport}
		return func(method, path, form string) (int, string) {
			request, _ := http.NewRequestWithContext(t.Context(), method, "https://"+front+path, strings.NewReader(form))
			request.Header = http.Header{
				"Accept": {"text/html"}, "Origin": {"https://" + front}, "Content-Type": {"application/x-www-form-urlencoded"},
				"X-Forwarded-Email": {"forged@example.com"}, "X-Forwarded-Groups": {"sre"},
			}
			response, err := client.Do(request)
			if err != nil {
				return 0, err.Error()
			}
			defer func() { _ = response.Body.Close() }()
			body, _ := io.ReadAll(response.Body)
			return response.StatusCode, string(body)
		}
	}
	testkit.Await(t, "the proxy", 200, func() int { status, _ := newBrowser()("GET", "/ping", ""); return status })

	for _, want := range []struct {
		shown        string
		look, reveal int
	}{{"vera@example.com (viewer)", 200, 403}, {"none of the groups", 403, 403}, {"olga@example.com", 200, 200}} {
		browse := newBrowser()
		status, page := browse("GET", "/dead-letters/1", "")
		assert.Equal(t, want.look, status, page)
		assert.Contains(t, page, want.shown)
		status, page = browse("POST", "/dead-letters/1/reveal", "reason=a+complaint")
		assert.Equal(t, want.reveal, status, page)
		assert.Equal(t, want.reveal == 200, strings.Contains(page, "ada@example.com"))
	}
	assert.Equal(t, "olga@example.com", s.Text("ops", "SELECT string_agg(actor, ' ') FROM audit"))
	assert.Equal(t, 401, testkit.Do(t, "GET", s.Service("ops").URL+"/api/status", "", "X-Forwarded-Email: forged@example.com", "X-Forwarded-Groups: sre").Status)
	ctl(s, "dlq", "list")
}
