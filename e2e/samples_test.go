package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

// samples reads one folder of a collection of real files, which belong to their
// publishers and so are not in this repository. docs/testing.md has its layout.
func samples(t *testing.T, folder, index string, into any) (read func(name string) string) {
	base := os.Getenv("SAMPLES")
	if base == "" {
		base = filepath.Join(root, "..", "shared", "samples")
	}
	if _, err := os.Stat(base); err != nil {
		t.Skip("skipped: there is no folder of real samples; set SAMPLES to one")
	}
	read = func(name string) string { return string(must(os.ReadFile(filepath.Join(base, folder, name)))) }
	storetest.Must(t, json.Unmarshal([]byte(read(index)), into))
	return read
}

func TestSampleFeeds(t *testing.T) {
	defer parallel(t)()
	var expected map[string]struct {
		Items       int
		Word        string
		FirstTitle  *string `json:"first_title"`
		FirstLink   string  `json:"first_link"`
		WordTitle   string  `json:"word_title"`
		ContentType string  `json:"content_type"`
	}
	read := samples(t, "feeds", "expected.json", &expected)
	n, site := serve(t), newSite(t)
	for name, want := range expected {
		health := n.follow(api.Feed{Name: name, URL: site.Serve("/"+name, read(name), "Content-Type", want.ContentType)})
		equal(t, name, fmt.Sprint(health.Articles, health.LastError), fmt.Sprint(want.Items))
		stored := must(n.Search(n.ctx, "feed:"+name, 1000, "")).Articles
		if !slices.ContainsFunc(stored, func(a api.Article) bool {
			return (want.FirstTitle == nil || a.Title == *want.FirstTitle) && a.Link == want.FirstLink
		}) {
			t.Errorf("%s: no article has the first entry's title and link, %s", name, want.FirstLink)
		}
		if got := n.titles("feed:" + name + " " + want.Word); !slices.Contains(got, want.WordTitle) {
			t.Errorf("%s: %q finds %q, not %q", name, want.Word, got, want.WordTitle)
		}
		site.Serve("/"+name, read(name)+"\n", "Content-Type", want.ContentType)
	}
	equal(t, "reading them all again", must(n.Refresh(n.ctx, "")), api.Refreshed{Feeds: len(expected)})
}

func TestSampleOPML(t *testing.T) {
	defer parallel(t)()
	var expected map[string]struct {
		Feeds    int
		FirstURL string `json:"first_url"`
	}
	read := samples(t, "opml", "expected.json", &expected)
	site := newSite(t)
	// An import polls its feeds, so every address is first moved onto our own site.
	local := func(text string) string {
		return regexp.MustCompile(`(?i)\b(https?|feed)://`).ReplaceAllString(text, site.URL+"/${1}/")
	}
	for name, want := range expected {
		n := serve(t)
		result := must(n.ImportOPML(n.ctx, strings.NewReader(local(read(name))), ""))
		feeds := must(n.Feeds(n.ctx))
		equal(t, name, fmt.Sprint(result.Added, len(feeds), result.Invalid), fmt.Sprint(want.Feeds, want.Feeds, 0))
		equal(t, name+" has its first feed", slices.ContainsFunc(feeds, func(f api.FeedHealth) bool { return f.URL == local(want.FirstURL) }), true)
		n.stop()
	}
}

func TestSamplePages(t *testing.T) {
	defer parallel(t)()
	var expected map[string]struct {
		Selector string
		Has      []string `json:"must_contain"`
		Lacks    []string `json:"must_not_contain"`
	}
	read := samples(t, "pages", "expected.json", &expected)
	n, site := serve(t), newSite(t)
	collapse := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	for name, want := range expected {
		url := site.Serve("/feed/"+name, harness.RSS(harness.Item{Title: "page", Link: site.Serve("/"+name, read(name), "Content-Type", "text/html; charset=utf-8")}))
		for feed, selector := range map[string]string{name + "-main": "", name + "-selected": want.Selector} {
			equal(t, feed, n.follow(api.Feed{Name: feed, URL: url, ContentLocation: "LINK", ContentDomSelector: selector}).LastError, "")
			var article api.FullArticle
			storetest.Must(t, n.Call(n.ctx, "GET", fmt.Sprint(api.Prefix, "/articles/", n.ids("feed:" + feed)[0]), nil, &article))
			for _, passage := range append(want.Has, want.Lacks...) {
				equal(t, fmt.Sprintf("%s holds %q", feed, passage), strings.Contains(collapse(article.Text), collapse(passage)), slices.Contains(want.Has, passage))
			}
		}
	}
}

type sampleAnswer struct {
	Path, File     string
	Status, Count  int
	Headers        map[string]string
	RequestHeaders map[string]string `json:"request_headers"`
}

type sampleCase struct {
	Name, Path, Selector string
	Polls, Pages         []sampleAnswer
	Articles             []struct {
		Titles    []string
		Link      string
		Published time.Time
	}
	Queries []struct {
		Q        string
		Match    []int
		NotMatch []int `json:"not_match"`
	}
	Alert *struct {
		Q         string
		Offline   []int `json:"offline_polls"`
		Delivered []int
	}
}

func TestSampleCases(t *testing.T) {
	defer parallel(t)()
	var cases []sampleCase
	read := samples(t, "cases", "cases.json", &cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) { c.run(t, read) })
	}
}

func (c sampleCase) run(t *testing.T, read func(string) string) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	offer := func(path string, answer sampleAnswer) string {
		var body string
		var headers []string
		if answer.File != "" {
			body = read(answer.File)
		}
		for name, value := range answer.Headers {
			headers = append(headers, name, value)
		}
		return site.Answer(path, max(answer.Status, 200), body, headers...)
	}
	feed := api.Feed{Name: "case"}
	for _, page := range c.Pages {
		offer(page.Path, page)
		feed.ContentLocation, feed.ContentDomSelector = "LINK", c.Selector
	}
	var delivered []uint32
	for i, poll := range c.Polls {
		var alert *socket
		if c.Alert != nil && !slices.Contains(c.Alert.Offline, i+1) {
			alert = n.subscribe()
			alert.send(`{"op":"subscribe","id":1,"query":%q,"since":%d}`, c.Alert.Q, slices.Max(append(delivered, 0)))
		}
		if feed.URL = offer(c.Path, poll); i == 0 {
			n.follow(feed)
		} else {
			n.refresh("case")
		}
		equal(t, fmt.Sprint("after poll ", i+1), fmt.Sprint(n.feed("case").Articles, n.feed("case").LastError), fmt.Sprint(poll.Count))
		for name, want := range poll.RequestHeaders {
			equal(t, name, site.Requests(c.Path)[i].Get(name), want)
		}
		for alert != nil && len(delivered) < len(n.ids(c.Alert.Q)) {
			if event := alert.event(); event.Article != nil {
				delivered = append(delivered, event.Article.ID)
			}
		}
	}

	stored := must(n.Search(n.ctx, "", 1000, "")).Articles
	ids := make([]uint32, len(c.Articles))
	for i, want := range c.Articles {
		found := slices.IndexFunc(stored, func(a api.Article) bool {
			return slices.Contains(want.Titles, a.Title) && a.Link == strings.Replace(want.Link, "{base}", site.URL, 1) &&
				(want.Published.IsZero() || want.Published.Equal(a.Published))
		})
		if found < 0 {
			t.Fatalf("%+v is not among %+v", want, stored)
		}
		ids[i] = stored[found].ID
	}
	for _, query := range c.Queries {
		for _, i := range append(query.Match, query.NotMatch...) {
			equal(t, fmt.Sprintf("%s finds article %d", query.Q, i), slices.Contains(n.ids(query.Q), ids[i]), slices.Contains(query.Match, i))
		}
	}
	if c.Alert != nil {
		equal(t, "deliveries", len(delivered), len(c.Alert.Delivered))
		for _, i := range c.Alert.Delivered {
			equal(t, fmt.Sprint("article ", i, " was delivered"), slices.Contains(delivered, ids[i]), true)
		}
	}
}
