package auth

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/newslett/newslett/pkg/problem"
)

// Guard holds the rules of one mode. In local mode a request without
// credentials is the operator's, so whatever might have come from somebody
// else, by way of a browser or a proxy, is refused.
type Guard struct {
	Tokens *Tokens
	// Public turns local mode off: every caller must have a token.
	Public bool
}

// Our own nginx passes these on, but adds none.
var relayHeaders = []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip", "Cf-Connecting-Ip"}

// Admit refuses the requests that no route should see.
func (g *Guard) Admit(r *http.Request) error {
	if g.Public {
		return nil
	}
	const goPublic = "to serve others, set NEWSLETT_PUBLIC_URL"
	if !IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
		return problem.Forbidden.Errorf("in local mode the Host must be localhost, not %q; %s", r.Host, goPublic)
	}
	for header := range r.Header {
		if slices.Contains(relayHeaders, header) {
			return problem.Forbidden.Errorf("local mode refuses a request that a proxy relayed (it has %s); %s", header, goPublic)
		}
	}
	origin := r.Header.Get("Origin")
	foreign := origin != "" && !g.TrustsOrigin(origin) || origin == "" && r.Header.Get("Sec-Fetch-Site") == "cross-site"
	reads := (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.Header.Get("Upgrade") == ""
	if foreign && !reads {
		return problem.Forbidden.Errorf("a page from another site may not write to Newslett or open its sockets")
	}
	return nil
}

// TrustsOrigin reports whether pages of an origin may use the API.
func (g *Guard) TrustsOrigin(origin string) bool {
	u, err := url.Parse(origin)
	if err != nil || g.Public {
		return false
	}
	if u.Scheme == "http" || u.Scheme == "https" {
		return IsLoopback(u.Hostname())
	}
	return slices.Contains([]string{"chrome-extension", "moz-extension", "safari-web-extension"}, u.Scheme)
}

// Identify returns the request's context with its caller in it.
func (g *Guard) Identify(r *http.Request) (context.Context, error) {
	owner := Operator
	if header, sent := r.Header["Authorization"]; sent || g.Public {
		scheme, token, _ := strings.Cut(strings.Join(header, ""), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return nil, problem.Unauthorized.Errorf("send the header Authorization: Bearer TOKEN; `newslett token` prints one")
		}
		var err error
		if owner, err = g.Tokens.Owner(r.Context(), strings.TrimSpace(token)); err != nil {
			return nil, err
		}
	}
	return context.WithValue(r.Context(), callerKey{}, owner), nil
}

type callerKey struct{}

// Caller returns the owner that Identify found.
func Caller(ctx context.Context) string { return ctx.Value(callerKey{}).(string) }

// IsLoopback reports whether a host name or address can only mean this machine.
func IsLoopback(host string) bool {
	if host == "localhost" { // the usual case, which would cost ParseAddr an error
		return true
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback()
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}
