package auth

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/newslett/newslett/pkg/outbound"
	"github.com/newslett/newslett/pkg/problem"
)

// Cookie is the name of the cookie that holds a session.
const Cookie = "newslett_session"

// Guard holds the rules of one mode. In local mode a request without
// credentials is the operator's, so whatever might have come from somebody
// else, by way of a browser or a proxy, is refused.
type Guard struct {
	Accounts    *Accounts
	Credentials *Credentials
	Streams     *Streams
	// PublicURL turns local mode off.
	PublicURL *url.URL
	// AllowOrigins are other sites whose pages may call, with a token.
	AllowOrigins []string
}

// Our own nginx passes these on, but adds none.
var relayHeaders = []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip", "Cf-Connecting-Ip"}

// Admit refuses the requests that no route should see.
func (g *Guard) Admit(r *http.Request) error {
	const goPublic = "to serve others, set NEWSLETT_PUBLIC_URL"
	local := g.PublicURL == nil
	if local && !IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
		return problem.Forbidden.Errorf("in local mode the Host must be localhost, not %q; %s", r.Host, goPublic)
	}
	for header := range r.Header {
		if header == outbound.UntrustedHeader {
			return problem.Forbidden.Errorf("Newslett does not answer its own requests for members' feeds")
		}
		if local && slices.Contains(relayHeaders, header) {
			return problem.Forbidden.Errorf("local mode refuses a request that a proxy relayed (it has %s); %s", header, goPublic)
		}
	}
	if (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.Header["Upgrade"] == nil {
		return nil
	}
	if origin := r.Header.Get("Origin"); origin != "" && !g.isOwn(r, origin) && !g.TrustsOrigin(origin) ||
		origin == "" && r.Header.Get("Sec-Fetch-Site") == "cross-site" {
		return problem.Forbidden.Errorf("a page from another site may not write to Newslett or open its sockets; NEWSLETT_ALLOW_ORIGINS can allow it")
	}
	return nil
}

// TrustsOrigin reports whether pages of another origin may use the API.
func (g *Guard) TrustsOrigin(origin string) bool {
	u, err := url.Parse(origin)
	if err != nil {
		return false
	}
	if u.Scheme == "http" || u.Scheme == "https" {
		return g.PublicURL == nil && IsLoopback(u.Hostname()) || slices.Contains(g.AllowOrigins, origin)
	}
	return slices.Contains([]string{"chrome-extension", "moz-extension", "safari-web-extension"}, u.Scheme)
}

func (g *Guard) isOwn(r *http.Request, origin string) bool {
	if g.PublicURL != nil {
		return origin == OriginOf(g.PublicURL)
	}
	return origin == "http://"+r.Host
}

// OriginOf spells a URL's origin as browsers do.
func OriginOf(u *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort[u.Scheme])
}

// Identify returns who made a request. A stream is no activity, and may carry a
// read-only token in its address, since a browser cannot give it a header.
func (g *Guard) Identify(r *http.Request, isStream bool) (Caller, error) {
	activity := !isStream && r.Header.Get("X-Background") == ""
	if header, sent := r.Header["Authorization"]; sent {
		scheme, token, _ := strings.Cut(strings.Join(header, ""), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return Caller{}, errNoCredentials
		}
		return g.Credentials.Check(r.Context(), strings.TrimSpace(token), activity)
	}
	if r.URL.RawQuery != "" && r.URL.Query().Has("token") {
		caller, err := g.Credentials.Check(r.Context(), r.URL.Query().Get("token"), false)
		if err == nil && (!isStream || !slices.Equal(caller.credential.Scopes, []Scope{Read})) {
			err = problem.Unauthorized.Errorf("addresses end up in logs, so only a stream takes a token in its address, and only one whose sole scope is read")
		}
		return caller, err
	}
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	if cookie, err := r.Cookie(Cookie); err == nil && (origin == "" || g.isOwn(r, origin)) && site != "cross-site" && site != "same-site" {
		return g.Credentials.Check(r.Context(), cookie.Value, activity)
	}
	if g.PublicURL != nil || slices.Contains(g.AllowOrigins, origin) && !isLoopbackOrigin(origin) {
		return Caller{}, errNoCredentials
	}
	return LocalOperator, nil
}

var errNoCredentials = problem.Unauthorized.Errorf("sign in, or send the header Authorization: Bearer TOKEN; `newslett token` prints one for the operator")

// SessionCookie returns the cookie for a session's secret, or with none, the one that clears it.
func (g *Guard) SessionCookie(secret string) http.Cookie {
	cookie := http.Cookie{Name: Cookie, Value: secret, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: g.PublicURL != nil && g.PublicURL.Scheme == "https"}
	if secret == "" {
		cookie.MaxAge = -1
	}
	return cookie
}

func isLoopbackOrigin(origin string) bool {
	u, err := url.Parse(origin)
	return err == nil && IsLoopback(u.Hostname())
}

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
