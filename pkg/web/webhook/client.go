package webhook

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
)

const (
	connectTimeout = 10 * time.Second
	idleTimeout    = 30 * time.Second
	maxIdle        = 256
	maxIdlePerHost = 32
)

var errNotPublic = errors.New("the endpoint's address is not public, and the sender's Allow does not list it")

// newClient checks each address as it connects. A check of the URL would not do, since a name can resolve to anything.
func newClient(allow []netip.Prefix, resolver *net.Resolver) *http.Client {
	var v4, v6 []netip.Prefix
	for _, network := range allow {
		if network.Addr().Is4() {
			v4 = append(v4, network)
		} else {
			v6 = append(v6, network)
		}
	}
	guardian := ssrf.New(ssrf.WithAnyPort(), ssrf.WithAllowedV4Prefixes(v4...), ssrf.WithAllowedV6Prefixes(v6...))
	dialer := &net.Dialer{Timeout: connectTimeout, Resolver: resolver, Control: func(network, address string, conn syscall.RawConn) error {
		if guardian.Safe(network, address, conn) != nil {
			return errNotPublic
		}
		return nil
	}}
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext: dialer.DialContext, TLSHandshakeTimeout: connectTimeout,
			IdleConnTimeout: idleTimeout, MaxIdleConns: maxIdle, MaxIdleConnsPerHost: maxIdlePerHost,
			DisableCompression: true, MaxResponseHeaderBytes: maxAnswer,
		},
	}
}
