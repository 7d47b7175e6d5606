package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
)

const feedsPath = api.Prefix + "/feed/rss"

func TestLocalModeRefusesWhatMayNotBeTheOperator(t *testing.T) {
	defer parallel(t)()
	n, _ := behindProxy(t)
	const refresh, search = api.Prefix + "/feed/refresh", api.Prefix + "/search"
	for _, path := range []string{feedsPath, search} {
		n.answers(200, "", "GET", path, "", "Host", "localhost:3003")
		n.answers(200, "", "GET", path, "", "Host", "[::1]:3003")
		n.answers(403, "Host", "GET", path, "", "Host", "news.example")
		n.answers(403, "Host", "GET", path, "", "Host", "localhost.news.example")
		n.answers(403, "proxy", "GET", path, "", "X-Forwarded-For", "127.0.0.1")
		n.answers(403, "proxy", "GET", path, "", "Forwarded", "for=127.0.0.1")
		n.answers(401, "token", "GET", path, "", "Authorization", "Bearer wrong")
		n.answers(401, "Bearer", "GET", path, "", "Authorization", "Basic YTpi")
	}
	n.answers(403, "another site", "POST", refresh, "", "Origin", "https://news.example")
	n.answers(403, "another site", "POST", refresh, "", "Origin", "null")
	n.answers(403, "another site", "POST", refresh, "", "Sec-Fetch-Site", "cross-site")
	n.answers(200, "", "POST", refresh, "", "Origin", "http://localhost:5173", "Sec-Fetch-Site", "cross-site")
	n.answers(400, "multipart", "POST", feedsPath, "x", "Content-Type", "multipart/form-data; boundary=x")

	for origin, allowed := range map[string]bool{"http://localhost:5173": true, "chrome-extension://abc": true, "https://news.example": false} {
		for _, method := range []string{"GET", "OPTIONS"} {
			response, _ := n.request(method, search, "", "Origin", origin)
			equal(t, origin+" gets CORS", response.Header.Get("Access-Control-Allow-Origin") == origin, allowed)
			equal(t, "CORS with cookies", response.Header.Get("Access-Control-Allow-Credentials"), "")
		}
		conn, _, err := websocket.DefaultDialer.Dial("ws://"+n.address+"/subscribe", http.Header{"Origin": {origin}})
		if equal(t, origin+" opens a socket", err == nil, allowed); err == nil {
			conn.Close()
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	defer parallel(t)()
	taken := strings.TrimPrefix(newSite(t).URL, "http://")
	for setting, want := range map[string]string{
		"NEWSLETT_LISTEN=0.0.0.0:0":     "beyond loopback",
		"NEWSLETT_LISTEN=:0":            "beyond loopback",
		"NEWSLETT_LISTEN=" + taken:      taken + " is already in use",
		"NEWSLETT_POLL_CRON=TZ=UTC":     "poll-cron",
		"NEWSLETT_POLL_CRON=* * *":      "poll-cron",
		"NEWSLETT_MAX_FETCHES=0":        "max-fetches",
		"NEWSLETT_ALLOW_NETWORKS=lan":   "allow-networks",
		"NEWSLETT_PUBLIC_URL=news.test": "NEWSLETT_PUBLIC_URL",
	} {
		p := must(harness.Start(append(database(t), "NEWSLETT_LISTEN="+harness.FreeAddress(), setting), binary, "serve"))
		t.Cleanup(p.Kill)
		if err := p.Await(func() bool { return strings.Contains(p.Stderr.String(), "msg=serving") }); err == nil {
			t.Errorf("it started with %s", setting)
		}
		contains(t, p.Stderr.String(), want)
	}
}

func (n *newslett) signInAsOperator() {
	token, _, err := n.run("token")
	n.Token = strings.TrimSpace(must(token, err))
}

func TestPublicModeNeedsAToken(t *testing.T) {
	defer parallel(t)()
	n := serve(t, "NEWSLETT_PUBLIC_URL=https://news.example")
	n.answers(204, "", "GET", "/status", "", "Host", "news.example", "X-Forwarded-For", "127.0.0.1")
	for _, path := range []string{feedsPath, api.Prefix + "/search", api.Prefix + "/search/stream", "/subscribe"} {
		n.answers(401, "newslett token", "GET", path, "")
	}
	n.signInAsOperator()
	n.answers(200, "[]", "GET", feedsPath, "", "Host", "news.example")
	_, _, err := n.run("token", "--revoke", n.Token)
	equal(t, "revoking", err, nil)
	n.answers(401, "revoked", "GET", feedsPath, "")
}

// Both sites are on loopback. To the guard, localhost is another host than 127.0.0.1.
func TestOnlyTheHostThatTheOperatorNamedMayBePrivate(t *testing.T) {
	defer parallel(t)()
	named, other := newSite(t), newSite(t)
	elsewhere := func(path, body string) string {
		return strings.Replace(other.Serve(path, body), "127.0.0.1", "localhost", 1)
	}
	feeds := []api.Feed{
		{Name: "redirect", URL: named.Answer("/redirect", 301, "", "Location", elsewhere("/feed", harness.RSS(story("moved", "x"))))},
		{Name: "discovery", URL: named.Serve("/site", `<html><link rel="alternate" type="application/rss+xml" href="`+elsewhere("/feed", harness.RSS())+`">`)},
		{Name: "pages", ContentLocation: "LINK", ContentDomSelector: "p", URL: named.Serve("/pages", harness.RSS(
			harness.Item{Title: "near", Link: named.Serve("/near", "<p>fetched</p>")},
			harness.Item{Title: "far", Link: elsewhere("/far", "<p>fetched</p>")}))},
	}

	guarded := serve(t)
	for _, feed := range feeds {
		contains(t, guarded.follow(feed).LastError, "private address", "NEWSLETT_ALLOW_NETWORKS")
	}
	guarded.expect("fetched", "near")
	equal(t, "requests to the other host", len(other.Requests("/feed"))+len(other.Requests("/far")), 0)

	open := serve(t, "NEWSLETT_ALLOW_NETWORKS=127.0.0.0/8,::1/128")
	for _, feed := range feeds {
		equal(t, feed.Name+" with the network allowed", open.follow(feed).LastError, "")
	}
	open.expect("fetched", "far", "near")
}
