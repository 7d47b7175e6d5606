package pages

import (
	"net/http"
	"time"

	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/server"
)

// connections ignores HTTP_PROXY, which is for the way out and must not see sessions.
// It follows no redirect, by which a name such as ".." could lead a call to another route.
var connections = &http.Client{
	Transport:     &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, DisableCompression: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// credentials are the headers by which the API decides who is calling.
var credentials = []string{"Authorization", "Cookie", "Origin", "Sec-Fetch-Site", "X-Background"}

// clientFor makes calls that look to the API as the browser's own would, so that
// they get the same answers: the web service has no rights of its own to lend.
func (s *Site) clientFor(req *http.Request) *client.Client {
	header := http.Header{"Host": {req.Host}, server.VoucherHeader: {s.router.Proxies.Voucher.For(s.router.Proxies.Client(req))}}
	for _, name := range credentials {
		if values, sent := req.Header[name]; sent {
			header[name] = values
		}
	}
	// Whoever follows a link from elsewhere, as from an e-mail, is still signed
	// in. That site can neither read the page nor frame it.
	if req.Method == http.MethodGet && req.Header.Get("Sec-Fetch-Dest") == "document" {
		header.Del("Sec-Fetch-Site")
	}
	if req.Header["Upgrade"] != nil { // a socket reopens by itself, and cannot be given a header
		header.Set("X-Background", "true")
	}
	return &client.Client{Server: s.APIURL, Header: header, HTTP: connections}
}
