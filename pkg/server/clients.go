package server

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Proxies says whose word to take for a client's address.
type Proxies struct {
	// Own is set if every request comes through our nginx, which names its peer.
	Own     bool
	Trusted []netip.Prefix
	// Voucher checks the word of a service that calls for a client.
	Voucher Voucher
}

// Client returns the address of whoever made a request: the last on its way
// here that is not a trusted proxy's. Anything before that could be made up.
func (p Proxies) Client(req *http.Request) string {
	if client, genuine := p.Voucher.read(req.Header.Get(VoucherHeader)); genuine {
		return client
	}
	peer, _ := netip.ParseAddrPort(req.RemoteAddr)
	client := peer.Addr().Unmap()
	if named, err := netip.ParseAddr(req.Header.Get("X-Newslett-Peer")); p.Own && err == nil {
		client = named.Unmap()
	}
	for _, hop := range slices.Backward(strings.Split(strings.Join(req.Header["X-Forwarded-For"], ","), ",")) {
		earlier, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !slices.ContainsFunc(p.Trusted, func(network netip.Prefix) bool { return network.Contains(client) }) {
			break
		}
		client = earlier.Unmap()
	}
	return keyOf(client)
}

// PeerOf returns the client at the other end of a TCP connection.
func PeerOf(conn net.Conn) string {
	peer, _ := netip.ParseAddrPort(conn.RemoteAddr().String())
	return keyOf(peer.Addr())
}

// keyOf returns what limits are counted by. One IPv6 client has a whole /64.
func keyOf(address netip.Addr) string {
	if address = address.Unmap(); address.Is6() {
		return netip.PrefixFrom(address.WithZone(""), 64).Masked().String()
	}
	return address.String()
}

type clientKey struct{}

// Client returns the client's address, in the handler of a JSON route.
func Client(ctx context.Context) string { return ctx.Value(clientKey{}).(string) }
