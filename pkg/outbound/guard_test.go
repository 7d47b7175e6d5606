package outbound

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http/httpproxy"
)

// Check does no I/O: none of these addresses is contacted.
func TestCheck(t *testing.T) {
	guard := NewGuard([]netip.Prefix{netip.MustParsePrefix("10.1.0.0/16"), netip.MustParsePrefix("169.254.0.0/16")}, &httpproxy.Config{})
	for _, tc := range []struct {
		addresses      []string
		anybody, named bool
	}{
		{[]string{"93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822", "10.1.2.3"}, true, true},
		{[]string{"127.0.0.1", "::1", "::ffff:127.0.0.1", "10.2.0.1", "192.168.1.1", "100.64.0.1", "fd00::1", "64:ff9b::a02:1"}, false, true},
		{[]string{"169.254.1.1", "::ffff:169.254.1.1", "fe80::1%eth0", "64:ff9b::a9fe:101", "0.0.0.0", "::", "224.0.0.1"}, false, false},
	} {
		for _, text := range tc.addresses {
			address := netip.MustParseAddr(text)
			if anybody, named := guard.Check(address, false) == nil, guard.Check(address, true) == nil; anybody != tc.anybody || named != tc.named {
				t.Errorf("%s: allowed for anybody %v, and when named %v", text, anybody, named)
			}
		}
	}
}

func get(t *testing.T, guard *Guard, url, trustedHost string) error {
	req, _ := http.NewRequestWithContext(Trusting(t.Context(), trustedHost), "GET", url, nil)
	response, err := guard.RoundTrip(req)
	if err == nil {
		response.Body.Close()
	}
	return err
}

func countingServer(t *testing.T) (url string, requests *atomic.Int32) {
	requests = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestAnOpenConnectionIsNotLentToAnUntrustedRequest(t *testing.T) {
	url, requests := countingServer(t)
	guard := NewGuard(nil, &httpproxy.Config{})
	first, second := get(t, guard, url, "127.0.0.1"), get(t, guard, url, "")
	if _, refused := errors.AsType[*Refusal](second); first != nil || !refused || requests.Load() != 1 {
		t.Errorf("got %v, then %v, and %d requests", first, second, requests.Load())
	}
}

func TestTheGuardHoldsBehindAProxy(t *testing.T) {
	target, direct := countingServer(t)
	proxy, relayed := countingServer(t)
	guard := NewGuard(nil, &httpproxy.Config{})
	// The usual rules never send loopback through a proxy, so the test must.
	guard.proxy = func(*url.URL) (*url.URL, error) { return url.Parse(proxy) }
	first, second := get(t, guard, target, "127.0.0.1"), get(t, guard, target, "")
	if _, refused := errors.AsType[*Refusal](second); first != nil || !refused || relayed.Load() != 1 || direct.Load() != 0 {
		t.Errorf("got %v, then %v; the proxy had %d requests and the target %d", first, second, relayed.Load(), direct.Load())
	}
}
