package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

const loopbackAllowed = "NEWSLETT_ALLOW_NETWORKS=127.0.0.0/8"

// rss returns a feed of stories about the tide, the latest last.
func rss(names ...string) string {
	var items []harness.Item
	for _, name := range names {
		items = append([]harness.Item{story(name, "<p>tide</p><div>aside</div>")}, items...)
	}
	return harness.RSS(items...)
}

func TestMembersSeeTheOperatorsFeedsAndTheirOwnAndNothingElse(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t, loopbackAllowed), newSite(t)
	one, two := n.signUp("one"), n.signUp("two")
	streams := map[*newslett]*socket{n: n.subscribe(), one: one.subscribe(), two: two.subscribe()}
	byName := two.subscribe()
	byName.send("feed:mine")
	for _, s := range streams {
		s.send("tide")
	}
	one.follow(api.Feed{Name: "mine", URL: site.Serve("/one", rss("one"))})
	must(two.ImportOPML(n.ctx, strings.NewReader(`<opml><outline text="mine" xmlUrl="`+site.Serve("/two", rss("two"))+`"/></opml>`), ""))
	two.refresh("mine")
	n.follow(api.Feed{Name: "common", URL: site.Serve("/common", rss("common"))})

	for caller, want := range map[*newslett][]string{n: {"common"}, one: {"one", "common"}, two: {"two", "common"}} {
		equal(t, "totals", fmt.Sprint(len(caller.titles("")), len(caller.titles("NOT absent")), must(caller.Explain(n.ctx, "tide")).Terms[0].Count),
			fmt.Sprint(len(want), len(want), len(want)))
		for _, name := range want {
			streams[caller].expect(link(name))
		}
		equal(t, "feeds listed", len(must(caller.Feeds(n.ctx))), 1)
	}
	byName.expect(link("two"))
	one.expect("feed:mine", "one")
	n.expect("feed:mine")
	for caller, status := range map[*newslett]int{one: 200, two: 404, n: 404} {
		caller.answers(status, "", "GET", api.Prefix+"/articles/1", "")
	}
	one.answers(404, "", "DELETE", feedsPath, `{"name":"common"}`)
	one.answers(200, "ok", "PUT", feedsPath, fmt.Sprintf(`{"name":"mine","newName":"renamed","rssUrl":"%s/one"}`, site.URL))
	one.expect("feed:renamed -feed:mine", "one")
	equal(t, "the renamed feed", one.feed("renamed").Articles, 1)
}

func TestASharedSourceIsFetchedOnceAndNobodyChangesItForAnother(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t, loopbackAllowed), newSite(t)
	one, two, three := n.signUp("one"), n.signUp("two"), n.signUp("three")
	feed := api.Feed{Name: "port", URL: site.Serve("/feed", rss("first"))}
	one.follow(feed)
	storetest.Must(t, two.AddFeed(n.ctx, api.Feed{Name: "port", URL: feed.URL, Interval: "720h"}))
	waits(t, one.refresh("port"), 0, time.Minute)
	site.Serve("/feed", rss("first", "second"))
	one.refresh("port")
	two.expect("tide", "first", "second")
	equal(t, "ids of one member and the other", fmt.Sprint(one.ids("")), fmt.Sprint(two.ids("")))
	two.answers(409, "polled", "POST", api.Prefix+"/feed/articles?feed=port", `{"title":"forged"}`)

	one.answers(200, "ok", "PUT", feedsPath, fmt.Sprintf(`{"name":"port","rssUrl":%q,"contentDomSelector":"p"}`, feed.URL))
	site.Serve("/feed", rss("first", "second", "third"))
	one.refresh("port")
	two.refresh("port")
	two.expect("aside", "first", "second", "third")
	one.expect("aside title:third")
	one.expect("title:third", "third")

	// Neither a redirect nor a change of address brings one member's articles to another.
	target := site.Serve("/target", rss("real"))
	one.follow(api.Feed{Name: "moved", URL: site.Serve("/a", rss("private"))})
	site.Answer("/a", 301, "", "Location", target)
	one.refresh("moved")
	two.follow(api.Feed{Name: "edited", URL: site.Serve("/b", rss("private"))})
	two.answers(200, "ok", "PUT", feedsPath, fmt.Sprintf(`{"name":"edited","rssUrl":%q}`, target))
	three.follow(api.Feed{Name: "real", URL: target})
	three.expect("", "real")
	selected := site.Serve("/selected", rss("selected"))
	two.follow(api.Feed{Name: "selected", URL: selected, ContentDomSelector: "p"})
	two.answers(200, "ok", "PUT", feedsPath, fmt.Sprintf(`{"name":"selected","rssUrl":%q}`, selected))
	three.follow(api.Feed{Name: "whole", URL: selected})
	three.expect("feed:whole aside", "selected")

	// What arrives after the operator has left is the members' alone.
	storetest.Must(t, n.AddFeed(n.ctx, feed))
	storetest.Must(t, n.RemoveFeed(n.ctx, api.FeedRemoval{Name: "port"}))
	site.Serve("/feed", rss("third", "fourth"))
	two.refresh("port")
	two.expect("fourth", "fourth")
	three.expect("feed:port", "first", "second", "third")
	storetest.Must(t, n.RemoveFeed(n.ctx, api.FeedRemoval{Name: "port", Purge: true}))
	three.expect("feed:port")
	equal(t, "what a follower keeps after another's purge", len(two.titles("feed:port")), 4)
}

func TestAMembersFeedReachesNoPrivateHostAndNeverNewslettItself(t *testing.T) {
	defer parallel(t)()
	site := newSite(t)
	url := site.Serve("/feed", rss("inside"))
	member := serve(t).signUp("member")
	member.answers(400, "private address", "POST", feedsPath, fmt.Sprintf(`{"name":"literal","rssUrl":%q}`, url))
	contains(t, member.follow(api.Feed{Name: "named", URL: strings.Replace(url, "127.0.0.1", "localhost", 1)}).LastError, "private address")
	equal(t, "requests", len(site.Requests("/feed")), 0)

	n, back := behindProxy(t, loopbackAllowed)
	member = n.signUp("member")
	for name, url := range map[string]string{
		"nginx": n.Server + api.SamplePath, "service": back["feed-consumer"].Server + api.SamplePath,
		"redirect": site.Answer("/redirect", 302, "", "Location", n.Server+api.SamplePath),
	} {
		contains(t, member.follow(api.Feed{Name: name, URL: url}).LastError, "403")
	}
}

func TestQuotasHoldForMembersAlone(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t, loopbackAllowed, "NEWSLETT_MAX_MEMBER_FEEDS=2", "NEWSLETT_MAX_MEMBER_IMPORTED=1", "NEWSLETT_MAX_MEMBER_STREAMS=1", "NEWSLETT_MAX_MEMBER_DEVICES=1", "NEWSLETT_MAX_MEMBER_CHANNELS=1"), newSite(t)
	member := n.signUp("member")
	list := strings.ReplaceAll(`<opml><outline xmlUrl="@/1"/><outline xmlUrl="@/2"/></opml>`, "@", site.URL)
	for caller, added := range map[*newslett]int{n: 2, member: 1} {
		caller.add("notes", "1", "tide")
		equal(t, "feeds added", must(caller.ImportOPML(n.ctx, strings.NewReader(list), "")).Added, added)
	}
	member.answers(409, "max-member-imported", "POST", api.Prefix+"/feed/articles?feed=notes", `{"title":"2"}`)
	member.subscribe()
	n.subscribe()
	n.add("notes", "2", "tide")
	n.subscribe()
	member.answers(409, "max-member-feeds", "POST", feedsPath, fmt.Sprintf(`{"name":"more","rssUrl":%q}`, site.URL))
	member.answers(429, "max-member-streams", "GET", api.Prefix+"/search/stream", "")
	member.answers(400, "is an import", "PUT", feedsPath, fmt.Sprintf(`{"name":"notes","rssUrl":%q}`, site.URL))
	member.answers(200, "", "POST", "/publish/member.a", "x")
	member.answers(409, "max-member-channels", "POST", "/publish/member.b", "x")
	member.answers(201, "", "POST", "/notifications/member.a", "")
	member.answers(409, "max-member-devices", "POST", "/notifications/member.b", "")
}

func TestSigningUpGivesNoWayIntoNamesThatTheOperatorUsed(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	must(n.Publish(n.ctx, "fleet.jobs", "", "the operator's"))
	n.answers(201, "", "POST", "/notifications/fleet.1", "")
	member := n.signUp("fleet")
	member.answers(200, `{"total":0`, "GET", "/notifications", "")
	member.answers(403, "operator's", "DELETE", "/notifications/fleet.1", "")
	member.answers(200, `[]`, "GET", "/channels", "")
	socket := member.dial("/channels/fleet.jobs/ws?since=0")
	must(member.Publish(n.ctx, "fleet.jobs", "", "the member's"))
	socket.expect(delivery("fleet.jobs", 1, "the member's"))
	must(member.Publish(n.ctx, "fleet.private", "", "x"))
	n.answers(200, `{"channels":["fleet.jobs"]}`, "GET", "/channels", "")
}
