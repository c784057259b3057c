package login

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"example.com/orderflow/pkg/web"
)

// proxy is an authenticating proxy in front of ops. With no addresses, there is none.
type proxy struct {
	Settings
	from []netip.Prefix
}

func newProxy(s Settings) (p proxy, err error) {
	p.Settings = s
	for _, written := range list(s.ProxyFrom) {
		network, err := netip.ParsePrefix(written)
		if address, addressErr := netip.ParseAddr(written); addressErr == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return p, fmt.Errorf("OPS_PROXY_FROM: %q is not an address, or a network such as 10.0.0.0/24", written)
		}
		p.from = append(p.from, network)
	}
	if hasRoles := s.ProxyOperators+s.ProxyViewers != ""; hasRoles != (p.from != nil) {
		return p, errors.New("OPS_PROXY_FROM goes together with OPS_PROXY_OPERATORS or OPS_PROXY_VIEWERS")
	}
	return p, nil
}

// vouchesFor goes by the connection's own address. Any header can be forged by whoever reaches ops directly.
func (p proxy) vouchesFor(r *http.Request) bool {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	fromProxy := slices.ContainsFunc(p.from, func(network netip.Prefix) bool { return network.Contains(peer.Addr().Unmap()) })
	_, secret, _ := r.BasicAuth()
	knowsSecret := p.ProxySecret == "" || web.SameSecret(secret, p.ProxySecret)
	return fromProxy && knowsSecret && r.Header.Get(p.ProxyUserHeader) != ""
}

func (p proxy) person(r *http.Request) (Person, error) {
	groups := list(strings.Join(r.Header.Values(p.ProxyGroupsHeader), ","))
	inOneOf := func(allowed string) bool {
		return slices.ContainsFunc(list(allowed), func(group string) bool { return group == "*" || slices.Contains(groups, group) })
	}
	person := Person{Name: r.Header.Get(p.ProxyUserHeader), MayAct: inOneOf(p.ProxyOperators)}
	if hasRole := person.MayAct || inOneOf(p.ProxyViewers); !hasRole || !usableName(person.Name) {
		return Person{}, ErrNoRole
	}
	return person, nil
}
