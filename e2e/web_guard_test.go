package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/server"
)

// publicSite is public mode behind nginx, at an address that a browser can reach.
func publicSite(t *testing.T, settings ...string) *newslett {
	address := harness.FreeAddress()
	n, _ := behindProxyAt(t, address, append(settings, "NEWSLETT_PUBLIC_URL=http://"+address)...)
	return n
}

// visit asks for a page from a loopback address of the caller's choice, and follows no redirect.
func (n *newslett) visit(from, method, path, body string, headers ...string) (*http.Response, string) {
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	response := must((&http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}).RoundTrip(n.with("").newRequest(method, path, body, headers)))
	defer response.Body.Close()
	return response, string(must(io.ReadAll(response.Body)))
}

func cookieOf(n *newslett) string { return "newslett_session=" + n.Token }

func TestPagesNeverMakeARefusedRequestTheOperators(t *testing.T) {
	defer parallel(t)()
	const allowed = "https://dashboard.example"
	n, _ := behindProxy(t, "NEWSLETT_ALLOW_ORIGINS="+allowed)
	n.add("the operator’s list", "a", "b")
	member := n.signUp("member")
	for _, c := range []struct {
		status  int
		headers []string
	}{
		{200, nil},
		{403, []string{"Host", "news.example"}},
		{403, []string{"X-Forwarded-For", "127.0.0.1"}},
		{303, []string{"Origin", allowed}},
		{303, []string{"Cookie", "newslett_session=ended"}},
		{303, []string{"Authorization", "Bearer wrong"}},
	} {
		response, text := n.visit("127.0.0.1", "GET", "/feeds", "", c.headers...)
		equal(t, fmt.Sprint("the status with ", c.headers), response.StatusCode, c.status)
		equal(t, fmt.Sprint("the operator's feeds with ", c.headers), strings.Contains(text, "the operator’s list"), c.status == 200)
		equal(t, "CORS", response.Header.Get("Access-Control-Allow-Origin"), "")
	}
	response, text := n.visit("127.0.0.1", "GET", "/preferences", "", "Cookie", cookieOf(member), "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document")
	contains(t, text, "Test member")
	contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")

	for _, headers := range [][]string{
		{"Origin", "https://news.example"}, {"Origin", "null"}, {"Origin", allowed}, {"Sec-Fetch-Site", "cross-site"}, {"Host", "news.example"},
		{"Origin", "http://127.0.0.1:5173", "Sec-Fetch-Site", "same-site", "Cookie", cookieOf(member)},
	} {
		n.answers(403, "", "POST", "/tools/notifications", "device=d", headers...)
	}
	n.answers(404, "", "GET", "/notifications/d", "")
	n.visit("127.0.0.1", "POST", "/tools/notifications", "device=d", "Origin", n.Server)
	n.answers(200, "", "GET", "/notifications/d", "")

	for next, want := range map[string]string{
		"/feeds?a=b": "/feeds?a=b", "//news.example": "/", `/\news.example`: "/", "https://news.example": "/", "/\t/news.example": "/", "/#/../\t/news.example": "/",
	} {
		response, _ := n.visit("127.0.0.1", "POST", "/sign-in", url.Values{"userName": {"member"}, "password": {password}, "next": {next}}.Encode())
		equal(t, "after signing in for "+next, response.Header.Get("Location"), want)
	}
	n.answers(404, "openapi.json", "GET", api.Prefix+"/nothing", "", "Accept", "text/html")
}

func TestLimitsCountTheClientBehindThePages(t *testing.T) {
	defer parallel(t)()
	n := publicSite(t, "NEWSLETT_MAX_REQUEST_RATE=60")
	n.signInAsOperator()
	member := n.signUp("member")
	signIn := func(from, password string, headers ...string) int {
		response, _ := n.visit(from, "POST", "/sign-in", url.Values{"userName": {"member"}, "password": {password}}.Encode(), headers...)
		return response.StatusCode
	}
	claim := func(i int) []string {
		other := fmt.Sprint("127.0.1.", i)
		return []string{"X-Forwarded-For", other, "X-Newslett-Peer", other, server.VoucherHeader, server.Voucher{}.For(other), "Cookie", cookieOf(member)}
	}
	for i := range 10 {
		equal(t, "a wrong password", signIn("127.0.0.2", "wrong", claim(i)...), 401)
	}
	equal(t, "the eleventh try", signIn("127.0.0.2", password, claim(10)...), 429)
	equal(t, "another client's", signIn("127.0.0.3", password), 303)

	status := func(from string, i int) int {
		response, _ := n.visit(from, "GET", "/feeds", "", claim(i)...)
		return response.StatusCode
	}
	last := 0
	for i := 0; i < 200 && last != 429; i++ {
		last = status("127.0.0.4", i)
	}
	equal(t, "a client over its rate", last, 429)
	equal(t, "another client", status("127.0.0.5", 0), 200)
}

func TestAPageThatRefreshesItselfKeepsNoSessionAlive(t *testing.T) {
	defer parallel(t)()
	n := serve(t, "NEWSLETT_SESSION_IDLE=8s")
	idle, active := n.signUp("idle"), n.signUp("active")
	_, page := n.visit("127.0.0.1", "GET", "/chats", "", "Cookie", cookieOf(idle))
	contains(t, page, `hx-headers='{"X-Background":"true"}'`)
	eventually(t, "the idle session ends", func() bool {
		time.Sleep(100 * time.Millisecond)
		response, _ := n.visit("127.0.0.1", "GET", "/chats", "", "Cookie", cookieOf(active))
		equal(t, "the active session's page", response.StatusCode, 200)
		n.visit("127.0.0.1", "GET", "/chats/badge", "", "Cookie", cookieOf(idle), "Upgrade", "websocket")
		response, _ = n.visit("127.0.0.1", "GET", "/chats", "", "Cookie", cookieOf(idle), "HX-Request", "true", "X-Background", "true")
		return strings.HasPrefix(response.Header.Get("HX-Redirect"), "/sign-in")
	})
	response, _ := n.visit("127.0.0.1", "GET", "/chats", "", "Cookie", cookieOf(active))
	equal(t, "the active session afterwards", response.StatusCode, 200)
}

func TestPagesSayWhenAServiceIsAway(t *testing.T) {
	defer parallel(t)()
	n, back := behindProxy(t)
	back["content-inquiry"].process.Kill()
	response, text := n.request("GET", "/search?q=a", "")
	equal(t, "the status", response.StatusCode, 503)
	contains(t, text, "A service is not answering", "Try again")
	n.answers(200, "Add feed", "GET", "/feeds", "")
	back["content-inquiry"].start()
}

func TestASignUpWithABadInvitationKeepsWhatWasTyped(t *testing.T) {
	defer parallel(t)()
	n := publicSite(t)
	typed := url.Values{"invite": {"spent"}, "userName": {"guest"}, "password": {password}, "fullName": {"Night Guest"},
		"email": {"guest@news.example"}, "affiliation": {"Desk"}, "interests": {"arts", "law"}}
	response, page := n.visit("127.0.0.1", "POST", "/sign-up", typed.Encode())
	equal(t, "the class of the status", response.StatusCode/100, 4)
	contains(t, page, `class="code" name="invite" value="spent"`, `value="guest"`, `value="Night Guest"`, `value="arts" checked`, `value="law" checked`)
	equal(t, "the password is kept", strings.Contains(page, password), false)
}
