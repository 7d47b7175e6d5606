// Package outbound makes the HTTP requests whose addresses come from users and
// feeds, and keeps them out of the network that the server stands in.
package outbound

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
	"golang.org/x/net/http/httpproxy"
)

// Guard is an http.RoundTripper that checks each address as it is dialled, so
// that neither a redirect nor a DNS answer gets round it.
type Guard struct {
	allowed []netip.Prefix
	proxy   func(*url.URL) (*url.URL, error)
	// Each has its own connections, or a request could borrow one it may not open.
	public, trusted, proxied *http.Transport
}

// Refusal is the error for an address that may not be reached.
type Refusal struct{ Address netip.Addr }

func (r *Refusal) Error() string {
	if neverReached(r.Address) {
		return fmt.Sprintf("%s is a link-local or reserved address, which is never contacted", r.Address)
	}
	return fmt.Sprintf("%s is a private address; to allow it, add its network to NEWSLETT_ALLOW_NETWORKS", r.Address)
}

// NewGuard lets requests reach public addresses and the allowed networks.
func NewGuard(allowed []netip.Prefix, proxies *httpproxy.Config) *Guard {
	g := &Guard{allowed: allowed, proxy: proxies.ProxyFunc()}
	checked := func(trusted bool) *http.Transport {
		return newTransport(func(_, address string, _ syscall.RawConn) error {
			target, err := netip.ParseAddrPort(address)
			if err != nil {
				return err
			}
			return g.Check(target.Addr(), trusted)
		})
	}
	g.public, g.trusted, g.proxied = checked(false), checked(true), newTransport(nil)
	g.proxied.Proxy = func(req *http.Request) (*url.URL, error) { return g.proxy(req.URL) }
	return g
}

func newTransport(control func(network, address string, _ syscall.RawConn) error) *http.Transport {
	return &http.Transport{
		DialContext:            (&net.Dialer{Timeout: 15 * time.Second, Control: control}).DialContext,
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    15 * time.Second,
		MaxIdleConns:           256,
		MaxIdleConnsPerHost:    8,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
	}
}

// UntrustedHeader marks a request to an address that the operator did not name.
// Newslett refuses such requests at every port and through any proxy, so that a
// member's feed cannot borrow the trust that local mode has in loopback.
const UntrustedHeader = "X-Newslett-Fetch"

type trustedHostKey struct{}

// Trusting lets requests made under the context reach one host even if it is
// private. It is for a host that the operator named.
func Trusting(ctx context.Context, host string) context.Context {
	return context.WithValue(ctx, trustedHostKey{}, host)
}

// RoundTrip sends one request.
func (g *Guard) RoundTrip(req *http.Request) (*http.Response, error) {
	host, _ := req.Context().Value(trustedHostKey{}).(string)
	trusted := host != "" && strings.EqualFold(host, req.URL.Hostname())
	if !trusted {
		req = req.Clone(req.Context())
		req.Header.Set(UntrustedHeader, "1")
	}
	proxy, err := g.proxy(req.URL)
	switch {
	case err != nil:
		return nil, err
	case proxy != nil:
		if err := g.checkName(req.Context(), req.URL.Hostname(), trusted); err != nil {
			return nil, err
		}
		return g.proxied.RoundTrip(req)
	case trusted:
		return g.trusted.RoundTrip(req)
	}
	return g.public.RoundTrip(req)
}

// checkName stands in for the check at dialling when a proxy dials for us.
func (g *Guard) checkName(ctx context.Context, host string, trusted bool) error {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if _, unresolved := errors.AsType[*net.DNSError](err); unresolved && trusted {
		return nil // on some networks only the proxy can resolve names
	}
	for _, address := range addresses {
		if err := g.Check(address, trusted); err != nil {
			return err
		}
	}
	return err
}

var publicOnly = ssrf.New()

// Check says whether an address may be dialled. It does no I/O.
func (g *Guard) Check(address netip.Addr, trusted bool) error {
	address = address.Unmap().WithZone("")
	if ssrf.IPv6NAT64Prefix.Contains(address) { // judge the IPv4 address inside
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	allowed := trusted || publicOnly.SafeAddr(address) == nil ||
		slices.ContainsFunc(g.allowed, func(network netip.Prefix) bool { return network.Contains(address) })
	if !allowed || neverReached(address) {
		return &Refusal{address}
	}
	return nil
}

func neverReached(address netip.Addr) bool {
	return address.IsLinkLocalUnicast() || address.IsMulticast() || address.IsUnspecified()
}
