package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

func TestAPreviewStoresNothingAndKeepsToTheOutboundRules(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	address := site.Serve("/feed", harness.RSS(story("a", "<p>one</p><p class=k>two</p>"), story("b", "<p>three</p>"), story("c", "x"), story("d", "x")))
	preview := must(n.PreviewFeed(n.ctx, api.Feed{ContentDomSelector: ".k", URL: site.Serve("/", `<html><link rel="alternate" type="application/rss+xml" href="/feed">`)}))
	equal(t, "the feed", fmt.Sprintln(preview.Title, preview.URL, preview.Entries, len(preview.Articles)), "Test "+address+" 4 3\n")
	equal(t, "the texts", preview.Articles[0].Text+" "+preview.Articles[1].Text, "two three")
	contains(t, preview.Articles[1].TextError, "matches no text")
	n.expect("")

	member := n.signUp("member")
	for _, address := range []string{address, strings.Replace(address, "127.0.0.1", "localhost", 1)} {
		member.answers(400, "private address", "POST", api.Prefix+"/feed/preview", fmt.Sprintf(`{"rssUrl":%q}`, address))
	}
	equal(t, "requests for the feed", len(site.Requests("/feed")), 1)

	n.add("one", "a", "b")
	n.answers(404, "no feed named", "DELETE", feedsPath, `{"names":["one","other"]}`)
	n.answers(400, "say which", "DELETE", feedsPath, `{}`)
	equal(t, "feeds after a removal that failed", len(must(n.Feeds(n.ctx))), 1)
}

func TestTheListOfFeedsIsFilteredCountedAndPaged(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	n.follow(api.Feed{Name: "alpha", Category: "News/Europe", URL: site.Serve("/one", harness.RSS(story("a", "x")))})
	n.follow(api.Feed{Name: "Beta", Category: "Newsletters", URL: site.Serve("/two", harness.RSS(story("b", "x"), story("c", "y")))})
	n.follow(api.Feed{Name: "gamma", Category: "News", URL: site.URL + "/lost"})
	storetest.Must(t, n.AddFeed(n.ctx, api.Feed{Name: "delta", URL: site.Hang("/slow")}))
	browse := func(q api.FeedQuery) (names string) {
		q.Limit = cmp.Or(q.Limit, 10)
		for _, f := range must(n.BrowseFeeds(n.ctx, q)).Feeds {
			names += f.Name[:1]
		}
		return names
	}
	for q, want := range map[api.FeedQuery]string{
		{}: "aBdg", {Offset: 1, Limit: 2}: "Bd", {Offset: 9}: "", {Category: "News"}: "ag", {Text: "/TWO"}: "B", {Name: "alpha"}: "a", {Name: "alp"}: "",
		{Show: api.ShowFailing}: "g", {Show: api.ShowWaiting}: "d", {Show: api.ShowQuiet}: "", {Sort: "articles"}: "Badg", {Sort: "changed"}: "Badg",
	} {
		equal(t, fmt.Sprintf("%+v", q), browse(q), want)
	}
	n.add("copies", "a", "b")
	page := must(n.BrowseFeeds(n.ctx, api.FeedQuery{}))
	equal(t, "after an import", fmt.Sprint(page.Listed, page.Counts["all"], page.Counts["waiting"], page.Categories, page.Feeds), "5 5 1 [News News/Europe Newsletters] []")
	equal(t, "a member's", must(n.signUp("member").BrowseFeeds(n.ctx, api.FeedQuery{})).Listed, 0)
}
