package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

func TestBadRequestsNameTheirCause(t *testing.T) {
	defer parallel(t)()
	n, back := behindProxy(t)
	url := newSite(t).Serve("/feed", harness.RSS(story("kept", "tide")))
	n.follow(api.Feed{Name: "taken", URL: url})
	for fields, want := range map[string]string{
		`"name":" "`:                    "name must be",
		`"name":7`:                      "name: expected string",
		`"rssUrl":""`:                   "rssUrl is required",
		`"rssUrl":"not a url"`:          "rssUrl must be",
		`"rssUrl":"file:///etc/hosts"`:  "rssUrl must be",
		`"contentLocation":"BODY"`:      "contentLocation must be",
		`"externalLink":"URL"`:          "externalLink must be",
		`"contentDomSelector":"div >["`: "not a valid CSS selector",
		`"language":"not a tag"`:        "language must be",
		`"interval":"soon"`:             "interval must be",
		`,`:                             "not valid JSON",
	} {
		for _, method := range []string{"POST", "PUT"} {
			n.answers(400, want, method, feedsPath, fmt.Sprintf(`{"name":"taken","rssUrl":%q,%s}`, url, fields))
		}
	}
	n.answers(409, "already exists", "POST", feedsPath, fmt.Sprintf(`{"name":"taken","rssUrl":%q}`, url))
	n.answers(404, "no feed named", "PUT", feedsPath, fmt.Sprintf(`{"name":"absent","rssUrl":%q}`, url))
	n.answers(404, "no feed named", "DELETE", feedsPath, `{"name":"absent"}`)
	n.answers(404, "no feed named", "POST", api.Prefix+"/feed/refresh", `{"name":"absent"}`)
	back["feed-consumer"].answers(413, "max-body-bytes", "POST", feedsPath, `{"name":"`+strings.Repeat("x", 1<<20)+`"}`)
	n.answers(400, "position 5", "POST", api.Prefix+"/query/stdout", `{"text":"eth AND"}`)
	n.answers(400, "position 1", "GET", api.Prefix+"/search?q=(eth", "")
	n.answers(400, "max-query-bytes", "GET", api.Prefix+"/search?q="+strings.Repeat("%C3%A9", 9000), "")
	n.answers(400, "limit", "GET", api.Prefix+"/search?limit=1001", "")
	n.answers(400, "cursor", "GET", api.Prefix+"/search?cursor=1_2x", "")
	n.answers(400, "no id above 1", "GET", api.Prefix+"/search/stream?since=2", "")
	n.answers(400, "WebSocket", "GET", "/subscribe", "")
	n.answers(404, "no article 9", "GET", api.Prefix+"/articles/9", "")
	n.answers(404, "openapi.json", "GET", "/nowhere", "")
	n.answers(405, "POST", "GET", api.Prefix+"/feed/refresh", "")
	n.expect("", "kept")

	n.answers(200, `"version"`, "GET", "/version", "")
	n.answers(200, `"/newslett/api/feed/rss"`, "GET", api.Prefix+"/openapi.json", "")
	back["feed-consumer"].stop()
	n.answers(503, "not answering", "GET", "/status", "")
}

func TestBadFeedsAreNamedInTheListAndLoseNothing(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t, "NEWSLETT_FETCH_TIMEOUT=3s", "NEWSLETT_MAX_FEED_BYTES=1048576"), newSite(t)
	good := harness.RSS(story("kept", "tide"))
	var bomb bytes.Buffer
	zipper := gzip.NewWriter(&bomb)
	must(zipper.Write(make([]byte, 2<<20)))
	zipper.Close()

	n.follow(api.Feed{Name: "f", URL: site.Serve("/f", good)})
	for want, breakIt := range map[string]func(){
		"timed out":       func() { site.Hang("/f") },
		"redirect loop":   func() { site.Answer("/f", 301, "", "Location", "/f") },
		"limit is 1 MiB":  func() { site.Serve("/f", strings.Repeat(" ", 1<<20+1)) },
		"too large":       func() { site.Serve("/f", bomb.String(), "Content-Encoding", "gzip") },
		"malformed XML":   func() { site.Serve("/f", good[:len(good)-40]) },
		"an HTML page":    func() { site.Serve("/f", `<html><link rel="alternate" type="application/rss+xml" href="/other">`) },
		"is empty":        func() { site.Serve("/f", "") },
		"not a JSON Feed": func() { site.Serve("/f", `{"error":"no"}`) },
		"404 Not Found":   func() { site.Answer("/f", 404, "") },
	} {
		breakIt()
		equal(t, want, must(n.Refresh(n.ctx, "")), api.Refreshed{Feeds: 1, Failed: 1})
		contains(t, n.feed("f").LastError, want)
		n.expect("tide", "kept")
	}
	site.Serve("/f", harness.RSS(story("later", "tide"), story("kept", "tide")))
	equal(t, "once it is mended", must(n.Refresh(n.ctx, "")), api.Refreshed{Feeds: 1, NewArticles: 1})
	if _, list := n.request("GET", feedsPath, ""); strings.Contains(list, "lastError") {
		t.Errorf("a healthy feed is listed as %s", list)
	}
}

func TestFeedsAndPagesThatHangHoldUpNoOthers(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t, "NEWSLETT_FETCH_TIMEOUT=10m"), newSite(t)
	for i := range 6 {
		storetest.Must(t, n.AddFeed(n.ctx, api.Feed{Name: fmt.Sprint("stuck", i), URL: site.Hang(fmt.Sprint("/stuck", i))}))
	}
	storetest.Must(t, n.AddFeed(n.ctx, api.Feed{Name: "pages", ContentLocation: "LINK", ContentDomSelector: "p", URL: site.Serve("/pages", harness.RSS(
		harness.Item{Title: "quick", Link: site.Serve("/quick", "<p>tide</p>")}, harness.Item{Title: "stuck", Link: site.Hang("/page")}))}))
	n.follow(api.Feed{Name: "good", URL: site.Serve("/good", harness.RSS(story("good", "tide")))})
	eventually(t, "the quick page is stored", func() bool { return len(n.titles("tide")) == 2 })
}

func TestContentLocations(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	page := func(path, word string) string {
		return site.Serve(path, `<html><body><nav>menu</nav><article class="story"><p>`+
			strings.Repeat("The harbour master spoke at length, and the crowd listened to the "+word+". ", 12)+
			`</p></article><script>tracker()</script><footer>imprint</footer></body></html>`, "Content-Type", "text/html")
	}
	item := harness.Item{GUID: page("/guid", "guidword"), Link: page("/link", "linkword"), Title: "headline",
		Summary: "summaryword", Content: `<p>contentword</p><div class="aside">asideword</div>`}
	url := site.Serve("/feed", harness.RSS(item))
	for _, tc := range []struct {
		feed       api.Feed
		text, link string
	}{
		{api.Feed{Name: "default"}, "contentword asideword -summaryword -linkword", item.Link},
		{api.Feed{Name: "selected", ContentDomSelector: "p", ExternalLink: "GUID"}, "contentword -asideword", item.GUID},
		{api.Feed{Name: "guid", ContentLocation: "GUID", ContentDomSelector: "*"}, "guidword menu -tracker -linkword", item.Link},
		{api.Feed{Name: "link", ContentLocation: "LINK"}, "linkword -menu -imprint -contentword", item.Link},
	} {
		tc.feed.URL = url
		equal(t, tc.feed.Name+"'s error", n.follow(tc.feed).LastError, "")
		if found := must(n.Search(n.ctx, "headline feed:"+tc.feed.Name+" "+tc.text, 5, "")); found.Total != 1 || found.Articles[0].Link != tc.link {
			t.Errorf("%s: %+v", tc.feed.Name, found)
		}
		if tc.feed.Name == "selected" {
			equal(t, "pages fetched by default", len(site.Requests("/link"))+len(site.Requests("/guid")), 0)
		}
	}
	contains(t, n.follow(api.Feed{Name: "typo", URL: url, ContentLocation: "LINK", ContentDomSelector: ".stroy"}).LastError, `".stroy" matches no text`)

	broken := site.Serve("/broken", harness.RSS(harness.Item{GUID: "no-url", Link: site.Answer("/500", 500, ""), Title: "fallback", Summary: "summaryword"}))
	contains(t, n.follow(api.Feed{Name: "broken", URL: broken, ContentLocation: "GUID"}).LastError, "500", "summary was stored")
	n.refresh("broken")
	n.expect("summaryword", "fallback")
	equal(t, "tries of a failing page", len(site.Requests("/500")), 3)
}

func TestFeedsOfSummariesCanBeSwitchedToTheirPages(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	brief := harness.Item{Title: "brief", Link: site.URL + "/1", Summary: "The start of it…"}
	equal(t, "flagged", n.follow(api.Feed{Name: "brief", URL: site.Serve("/brief", harness.RSS(brief))}).SummariesOnly, true)
	equal(t, "flagged", n.follow(api.Feed{Name: "full", URL: site.Serve("/full", harness.RSS(story("full", "All of it.")))}).SummariesOnly, false)

	n.answers(404, "absent", "PATCH", feedsPath, `{"names":["full","absent"],"contentLocation":"LINK"}`)
	n.answers(200, `"changed":1`, "PATCH", feedsPath, `{"summariesOnly":true,"contentLocation":"LINK"}`)
	site.Serve("/brief", harness.RSS(harness.Item{Title: "next", Link: site.Serve("/2", "<p>The whole regatta, in full.</p>"), Summary: "More…"}, brief))
	if f := n.refresh("brief"); f.ContentLocation != "LINK" || f.SummariesOnly || f.Articles != 2 {
		t.Errorf("after the switch: %+v", f)
	}
	equal(t, "the other feed", n.feed("full").ContentLocation, "CONTENT_ENCODED")
	n.expect("regatta", "next")
}

func TestEditingAndRemovingAFeedRepeatsAndLosesNothing(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	feed := api.Feed{Name: "port", URL: site.Serve("/feed", harness.RSS(story("one", "<p>tide</p>"))), Interval: "2h"}
	listed := n.follow(feed)
	listed.Category, listed.ContentDomSelector = "News/Coast", "p"
	n.answers(200, "ok", "PUT", feedsPath, string(must(json.Marshal(listed))))
	equal(t, "the feed after a PUT", n.refresh("port").Feed, listed.Feed)
	n.expect("category:coast category:news/coast", "one")

	storetest.Must(t, n.RemoveFeed(n.ctx, api.FeedRemoval{Name: "port"}))
	equal(t, "polled after removal", must(n.Refresh(n.ctx, "")), api.Refreshed{})
	n.expect("feed:port", "one")

	feed.Name = "harbour"
	storetest.Must(t, n.AddFeed(n.ctx, feed))
	feed.Name = "twin"
	storetest.Must(t, n.AddFeed(n.ctx, feed))
	equal(t, "two names for one source", must(n.Refresh(n.ctx, "")), api.Refreshed{Feeds: 1})
	n.expect("tide feed:harbour feed:twin -feed:port", "one")

	storetest.Must(t, n.RemoveFeed(n.ctx, api.FeedRemoval{Name: "twin", Purge: true}))
	n.expect("tide", "one")
	storetest.Must(t, n.RemoveFeed(n.ctx, api.FeedRemoval{Name: "harbour", Purge: true}))
	n.expect("")
	n.answers(404, "", "GET", api.Prefix+"/articles/1", "")
	n.follow(feed)
	n.answers(200, `"text":"tide"`, "GET", api.Prefix+"/articles/2", "")
}

func TestTwoReplicasStoreEachArticleOnce(t *testing.T) {
	defer parallel(t)()
	settings, site := append(database(t), "NEWSLETT_POLL_CRON=* * * * * ?"), newSite(t)
	a, b := launch(t, settings), launch(t, settings)
	var mu sync.Mutex
	var items []harness.Item
	polling := 0
	url := site.Handle("/feed", func(w http.ResponseWriter, _ *http.Request) {
		mu.Lock()
		if polling++; polling > 1 {
			t.Error("two polls of one feed at once")
		}
		items = append(items, story(fmt.Sprint(len(items)), "tide"))
		body := harness.RSS(items...)
		mu.Unlock()
		fmt.Fprint(w, body)
		mu.Lock()
		polling--
		mu.Unlock()
	})
	a.follow(api.Feed{Name: "busy", URL: url, Interval: "1s"})
	var callers sync.WaitGroup
	for _, n := range []*newslett{a, b, a, b} {
		callers.Go(func() {
			for range 3 {
				must(n.Refresh(n.ctx, "busy"))
				n.add("notes", "same", "ebb", "lines", "ebb")
			}
		})
	}
	callers.Wait()
	polled := len(site.Requests("/feed"))
	eventually(t, "the schedule polls it too", func() bool { return len(site.Requests("/feed")) > polled })
	a.answers(200, "changed", "PATCH", feedsPath, `{"names":["busy"],"interval":"1h"}`)
	eventually(t, "each poll has added one article", func() bool { return len(b.titles("tide")) == len(site.Requests("/feed")) })
	b.expect("ebb", "lines", "same")
}

func TestAFeedThatAKilledProcessWasPollingIsTakenOver(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	storetest.Must(t, n.AddFeed(n.ctx, api.Feed{Name: "f", URL: site.Hang("/f")}))
	eventually(t, "the poll is under way", func() bool { return len(site.Requests("/f")) == 1 })
	site.Serve("/f", harness.RSS(story("one", "tide")))
	n.crashAndRestart()
	equal(t, "articles", n.refresh("f").Articles, 1)
}
