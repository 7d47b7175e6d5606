package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

func waits(t *testing.T, f api.FeedHealth, least, most time.Duration) {
	t.Helper()
	if wait := f.NextCheck.Sub(f.LastChecked); wait < least || wait > most {
		t.Errorf("%s waits %s, want %s to %s", f.Name, wait, least, most)
	}
}

func TestPollsFollowWhatTheServerSays(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	feed := harness.RSS(story("one", "tide"))
	const modified = "Mon, 02 Mar 2026 09:00:00 GMT"
	waits(t, n.follow(api.Feed{Name: "plain", URL: site.Serve("/plain", feed, "ETag", `W/"1"`, "Last-Modified", modified)}), 30*time.Second, time.Minute)
	site.Answer("/plain", 304, "")
	n.refresh("plain")
	equal(t, "the error after a 304", n.refresh("plain").LastError, "")
	asked := site.Requests("/plain")[2]
	equal(t, "validators", asked.Get("If-None-Match")+asked.Get("If-Modified-Since"), `W/"1"`+modified)
	contains(t, asked.Get("User-Agent")+asked.Get("Accept-Encoding"), "Newslett/", "gzip")

	withTTL := strings.Replace(feed, "<item>", "<ttl>180</ttl><item>", 1)
	waits(t, n.follow(api.Feed{Name: "ttl", URL: site.Serve("/ttl", withTTL)}), 179*time.Minute, 200*time.Minute)
	waits(t, n.follow(api.Feed{Name: "fixed", URL: site.Serve("/fixed", withTTL), Interval: "10m"}), 8*time.Minute, 10*time.Minute)
	waits(t, n.follow(api.Feed{Name: "cache", URL: site.Serve("/cache", feed, "Cache-Control", "public, max-age=3600")}), 59*time.Minute, 67*time.Minute)

	waits(t, n.follow(api.Feed{Name: "busy", URL: site.Answer("/busy", 503, "", "Retry-After", "7200")}), 2*time.Hour, 133*time.Minute)
	equal(t, "a sibling of a 503", must(n.Refresh(n.ctx, "plain")).Failed, 0)
	n.follow(api.Feed{Name: "down", URL: site.Answer("/down", 500, "")})
	n.refresh("down")
	waits(t, n.refresh("down"), 3*time.Minute, 4*time.Minute)

	equal(t, "retired", n.follow(api.Feed{Name: "gone", URL: site.Answer("/gone", 410, "")}).Retired, true)
	must(n.Refresh(n.ctx, ""))
	equal(t, "polls of a retired feed", len(site.Requests("/gone")), 1)
	site.Serve("/gone", feed)
	equal(t, "retired after a refresh by name", n.refresh("gone").Retired, false)

	contains(t, n.follow(api.Feed{Name: "limited", URL: site.Answer("/limited", 429, "", "Retry-After", "3600")}).LastError, "429")
	before := len(site.Requests("/plain"))
	if sibling := n.refresh("plain"); len(site.Requests("/plain")) != before || sibling.LastError != "" || time.Until(sibling.NextCheck) < 55*time.Minute {
		t.Errorf("a 429 did not pause the host: %+v", sibling)
	}
	equal(t, "another host", n.follow(api.Feed{Name: "elsewhere", URL: newSite(t).Serve("/feed", feed)}).Articles, 1)
}

func TestPagesThatA429HeldBackAreFetchedLater(t *testing.T) {
	defer parallel(t)()
	n, feeds, pages := serve(t, "NEWSLETT_MAX_HOST_FETCHES=1"), newSite(t), newSite(t)
	var limited atomic.Bool
	var items []harness.Item
	for _, name := range []string{"a", "b", "c"} {
		items = append(items, harness.Item{Title: name, Summary: "summary", Link: pages.Handle("/"+name, func(w http.ResponseWriter, _ *http.Request) {
			if !limited.Swap(true) {
				w.Header().Set("Retry-After", "600")
				w.WriteHeader(http.StatusTooManyRequests)
			}
			fmt.Fprint(w, "<p>whole</p>")
		})})
	}
	health := n.follow(api.Feed{Name: "f", URL: feeds.Serve("/f", harness.RSS(items...)), ContentLocation: "LINK", ContentDomSelector: "p"})
	equal(t, "articles during the pause", health.Articles, 1)
	waits(t, health, 10*time.Minute-time.Second, 11*time.Minute)
	n.crashAndRestart() // which forgets the pause
	n.refresh("f")
	equal(t, "summaries and whole texts", fmt.Sprint(len(n.titles("summary")), len(n.titles("whole"))), "1 2")
}

func TestAFeedIsFollowedToItsNewAddress(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	end := site.Serve("/end", harness.RSS(story("one", "tide")))
	redirect := func(path string, status int, to string) string { return site.Answer(path, status, "", "Location", to) }
	home := site.Serve("/blog/", `<!doctype html><link rel="alternate" type="application/rss+xml" href="comments.xml">`+
		`<link rel="alternate" type="application/atom+xml" href="../end">`)
	for name, tc := range map[string]struct{ from, want string }{
		"permanent":      {redirect("/a", 301, redirect("/b", 308, end)), end},
		"temporary":      {redirect("/c", 302, "/a"), site.URL + "/c"},
		"partly":         {redirect("/d", 301, "/c"), site.URL + "/c"},
		"into a failure": {redirect("/e", 301, "/nowhere"), site.URL + "/e"},
		"a site":         {home, end},
	} {
		equal(t, name, n.follow(api.Feed{Name: name, URL: tc.from}).URL, tc.want)
	}
	n.refresh("a site")
	equal(t, "visits to the site's page", len(site.Requests("/blog/")), 1)
}

func TestAPollThatSharesNothingIsAPossibleGap(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	n.follow(api.Feed{Name: "f", URL: site.Serve("/f", harness.RSS(story("1", "a")))})
	site.Serve("/f", harness.RSS(story("2", "b"), story("1", "a")))
	equal(t, "no gap", n.refresh("f").PossibleGap.IsZero(), true)
	site.Serve("/f", harness.RSS(story("9", "c"), story("8", "d")))
	equal(t, "no gap", n.refresh("f").PossibleGap.IsZero(), false)
}

func TestFewRequestsGoToOneHostAtOnce(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	var now, most atomic.Int32
	var list strings.Builder
	for i := range 24 {
		fmt.Fprintf(&list, `<outline xmlUrl="%s"/>`, site.Handle(fmt.Sprint("/", i), func(w http.ResponseWriter, _ *http.Request) {
			if count := now.Add(1); count > most.Load() {
				most.Store(count)
			}
			time.Sleep(200 * time.Millisecond) // a slow server
			now.Add(-1)
			fmt.Fprint(w, harness.RSS())
		}))
	}
	must(n.ImportOPML(n.ctx, strings.NewReader("<opml>"+list.String()+"</opml>"), ""))
	must(n.Refresh(n.ctx, ""))
	equal(t, "the most at once", most.Load(), 4)
}

func TestNoFeedIsBlamedWhileThisMachineIsOfflineOrAsleep(t *testing.T) {
	defer parallel(t)()
	n := serve(t, "NEWSLETT_POLL_CRON=* * * * * ?", "NEWSLETT_FETCH_TIMEOUT=2s")
	var sites []*harness.Site
	for i := range 4 {
		sites = append(sites, newSite(t))
		n.follow(api.Feed{Name: fmt.Sprint(i), URL: sites[i].Serve("/f", harness.RSS(story("old", "tide"))), Interval: "1s"})
	}
	blameless := func(when string) {
		for _, f := range must(n.Feeds(n.ctx)) {
			equal(t, "the error of feed "+f.Name+" "+when, f.LastError, "")
		}
	}
	signal := func(s syscall.Signal) { storetest.Must(t, n.process.Cmd.Process.Signal(s)) }

	signal(syscall.SIGSTOP) // so that all sites go in one instant
	for _, site := range sites {
		site.Close()
	}
	signal(syscall.SIGCONT)
	equal(t, "a refresh while offline", must(n.Refresh(n.ctx, "")).Failed, 4)
	blameless("while offline")
	signal(syscall.SIGSTOP)
	for _, site := range sites {
		site.Serve("/f", harness.RSS(story("new", "tide"), story("old", "tide")))
		site.Server = &httptest.Server{Listener: must(net.Listen("tcp", site.Listener.Addr().String())), Config: &http.Server{Handler: site}}
		site.Start()
	}
	signal(syscall.SIGCONT)
	eventually(t, "all are polled again", func() bool { return len(n.titles("title:new")) == 4 })

	sites[0].Hang("/f")
	asked := len(sites[0].Requests("/f"))
	eventually(t, "a poll is under way", func() bool { return len(sites[0].Requests("/f")) > asked })
	signal(syscall.SIGSTOP)
	sites[0].Serve("/f", harness.RSS(story("woken", "tide")))
	time.Sleep(6 * time.Second) // the sleep is the fault under test
	signal(syscall.SIGCONT)
	eventually(t, "it is polled after waking", func() bool { blameless("after a sleep"); return len(n.titles("woken")) == 1 })

	sites[0].Close()
	eventually(t, "a site that alone is down is blamed", func() bool { return strings.Contains(n.feed("0").LastError, "cannot reach") })
}

func TestWebSubSubscribesChecksSignaturesAndRenews(t *testing.T) {
	defer parallel(t)()
	address, site := harness.FreeAddress(), newSite(t)
	n := launchAt(t, address, append(database(t), "NEWSLETT_PUBLIC_URL=http://"+address))
	n.signInAsOperator()

	verify := func(callback, mode, topic, lease string) (int, string) {
		response := must(http.Get(callback + "?" + url.Values{
			"hub.mode": {mode}, "hub.topic": {topic}, "hub.challenge": {"echo"}, "hub.lease_seconds": {lease}}.Encode()))
		defer response.Body.Close()
		return response.StatusCode, string(must(io.ReadAll(response.Body)))
	}
	requests := make(chan url.Values, 10)
	hub := site.Handle("/hub", func(w http.ResponseWriter, req *http.Request) {
		equal(t, "the form", req.ParseForm(), nil)
		requests <- req.PostForm
		w.WriteHeader(http.StatusAccepted)
	})
	topic := site.URL + "/topic"
	withHub := strings.Replace(harness.RSS(story("polled", "tide")), "<item>",
		fmt.Sprintf(`<atom:link rel="hub" href=%q/><atom:link rel="self" href=%q/><item>`, hub, topic), 1)
	n.follow(api.Feed{Name: "pushed", URL: site.Serve("/feed", withHub)})

	var callback, secret string
	for _, lease := range []string{"2", "86400"} { // the short lease makes it renew
		eventually(t, "the hub is asked", func() bool { return len(requests) > 0 })
		form := <-requests
		callback, secret = form.Get("hub.callback"), form.Get("hub.secret")
		equal(t, "the request", form.Get("hub.mode")+" "+form.Get("hub.topic"), "subscribe "+topic)
		_, echo := verify(callback, "subscribe", topic, lease)
		equal(t, "the challenge", echo, "echo")
	}
	for _, unwanted := range [][3]string{{callback, "subscribe", topic + "x"}, {callback, "unsubscribe", topic}, {callback + "x", "subscribe", topic}} {
		status, _ := verify(unwanted[0], unwanted[1], unwanted[2], "60")
		equal(t, fmt.Sprint(unwanted), status, 404)
	}

	push := func(status int, key string, item harness.Item) {
		body, mac := harness.RSS(item), hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(body))
		at(t, address).answers(status, "", "POST", strings.TrimPrefix(callback, n.Server), body, "X-Hub-Signature", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	}
	push(200, "wrong", story("forged", "tide"))
	push(200, secret, story("pushed", "tide"))
	push(200, secret, story("pushed", "tide"))
	n.expect("tide", "polled", "pushed")
	waits(t, n.refresh("pushed"), 50*time.Minute, time.Hour)
	storetest.Must(t, n.RemoveFeed(n.ctx, api.FeedRemoval{Name: "pushed"}))
	push(404, secret, story("unwanted", "tide"))
}
