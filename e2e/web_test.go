package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

const queryField = "main [name=q]"

func TestInABrowserAFeedLeadsToALiveResultAndAnAlert(t *testing.T) {
	defer parallel(t)()
	n, _ := behindProxy(t)
	b, site := newBrowser(n), newSite(t)
	items := []harness.Item{story("Ferries go electric", "The harbour ferry gets batteries."), story("Rates held", "The bank waits.")}
	b.open("/")
	b.inspect("start")
	b.fill("[name=rssUrl]", site.Answer("/missing", 404, "")+"\r")
	b.sees("[role=alert]", "404")
	b.expectRefusal(400)
	equal(t, "the address after an error", b.value("[name=rssUrl]"), site.URL+"/missing")
	b.fill("[name=rssUrl]", site.Serve("/feed", harness.RSS(items...))+"\r")
	b.sees("main", "You follow 1 feed, and can search 2 articles")
	b.fill(queryField, "bank")
	b.lacks("#first-results", "Ferries")
	b.press("See 1 story")
	b.isAt("/search?q=bank")

	b.fill(queryField, "ferry")
	b.sees("h3 mark", "Ferries")
	b.isAt("/search?q=ferry")
	b.until(`return document.execCommand("insertText", false, " AND (bank")`) // at once, for each part of it is another query
	b.sees(".mistake", "Position 11: This bracket is never closed")
	b.sees(".where mark", "(")
	b.sees("h3", "Ferries go electric")
	b.inspect("search-mistake")
	// A machine that is slow between two keys makes more than one step of them.
	b.until(`if (location.search === "?q=bank") return true; if (!window.left) history.back(); window.left = true; return false`)
	b.sees("h3", "Rates held")

	b.fill(queryField, "ferry\r")
	b.isAt("/search?q=ferry")
	b.sees("[data-state]", "live")
	const top = `return document.querySelector(".story").getBoundingClientRect().top`
	before := must(evaluate[float64](b, top))
	arrive := func(title string) {
		items = append(items, story(title, "More about a ferry: "+title))
		site.Serve("/feed", harness.RSS(items...))
		must(n.Refresh(n.ctx, ""))
	}
	arrive("Night ferry returns")
	b.sees(".ticker", "Night ferry returns")
	equal(t, "the place of what is being read", must(evaluate[float64](b, top)), before)
	b.inspect("search-live")
	b.press("Show 1 new")
	b.sees(".fresh h3", "Night ferry returns")

	b.press("Save as alert")
	b.sees("#notice", "Alert saved")
	alerts := must(n.Alerts(n.ctx))
	equal(t, "the alert", fmt.Sprint(len(alerts), alerts[0].Query), "1ferry")
	b.inspect("inbox-empty")

	b.press("Add a destination")
	b.sees("#forecast", "would have fired 2 times")
	b.press("Webhook")
	b.fill("[name='to.0.url']", site.Serve("/hook", ""))
	b.set("[name=every]", "week")
	b.set("[name=day]", "Friday")
	b.set("[name=quietFrom]", "22:00")
	b.press("Save and test")
	b.sees("[role=alert]", "quiet hours")
	b.expectRefusal(400)
	b.set("[name=quietTo]", "07:00")
	b.press("Save and test")
	b.sees("#notice", "the test message was delivered")
	equal(t, "tests received", len(site.Requests("/hook")), 1)
	saved := must(n.Alert(n.ctx, alerts[0].ID))
	equal(t, "the schedule", saved.Digest+" "+saved.QuietHours, "0 8 * * FRI 22:00-07:00")

	arrive("Ferry fares frozen")
	eventually(t, "the alert matches", func() bool { return len(must(n.LatestMatches(n.ctx, saved.ID, 0, 5)).Articles) == 1 })
	b.press("Inbox")
	b.press("Ferry fares frozen")
	b.sees(".prose", "More about a ferry")

	b.open("/alerts/" + saved.ID)
	b.press("Replace")
	b.sees("#notice", "new address")
	b.press("Pause")
	b.sees(".state", "paused")
	b.press("Settings")
	b.press("Remove")
	b.sees("#destinations", "With no destination")
	b.press("Save alert")
	b.sees("#notice", "Alert saved")
	edited := must(n.Alert(n.ctx, saved.ID))
	equal(t, "after the edits", fmt.Sprint(edited.Paused, len(edited.To), edited.AtomURL == saved.AtomURL, edited.Digest == saved.Digest), "true 0 false true")
	b.press("Settings")
	b.press("Delete alert")
	b.sees("main", "You have no alerts yet")
}

func TestInABrowserLiveResultsOutlastARestart(t *testing.T) {
	defer parallel(t)()
	n, back := behindProxy(t)
	b := newBrowser(n)
	b.open("/search?q=zeppelin")
	b.sees("[data-state]", "live")
	n.add("wire", "zeppelin seen", "over the bay")
	b.sees("h3", "zeppelin seen")
	b.lacks("main", "Nothing matches yet")

	back["web"].process.Kill()
	b.sees("[data-state]", "reconnecting")
	n.add("wire", "zeppelin lands", "in a field")
	b.fill(queryField, "z")
	b.sees(".notice.failed", "not answering")
	back["web"].start()
	b.press("Show 1 new")
	b.until(`return [...document.querySelectorAll(".story h3")].map(h => h.innerText).join() === "zeppelin lands,zeppelin seen"`)
	b.expectOutage()
}

func TestInABrowserFeedsAreTriedImportedAndChangedInBulk(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	b, site := newBrowser(n), newSite(t)
	page := site.Serve("/page", `<nav>Menu</nav><div class="body"><p>The whole story.</p></div>`)
	b.open("/feeds/new")
	b.fill("[name=rssUrl]", site.Serve("/feed", harness.RSS(harness.Item{Title: "Tides", Link: page, Summary: "A teaser…"}))+"\t")
	b.sees(".excerpt", "A teaser")
	b.set("[name=contentLocation]", "LINK")
	b.fill("#selector", ".nothing")
	b.sees("#preview", "matches no text")
	b.fill("#selector", ".body")
	b.sees(".excerpt", "The whole story.")
	b.lacks(".excerpt", "Menu")
	b.inspect("feed-preview")
	equal(t, "feeds after a preview", len(must(n.Feeds(n.ctx))), 0)
	b.press("Add feed")
	b.sees("h1", "Test")
	b.sees("#feed-health", "1 article")
	b.fill("#feed [name=name]", "Tides & co/1\r")
	b.sees("h1", "Tides & co/1")
	equal(t, "the selector", n.refresh("Tides & co/1").ContentDomSelector, ".body")
	n.expect("whole", "Tides")

	var outlines strings.Builder
	for i := range 60 {
		fmt.Fprintf(&outlines, `<outline text="paper %d" xmlUrl="%s"/>`, i, site.Serve(fmt.Sprint("/", i), harness.RSS(story(fmt.Sprint("story", i), "x"))))
	}
	b.open("/feeds/import")
	b.upload(file(t, "notes.opml", "just notes"))
	b.sees(".notice.failed", "OPML")
	b.expectRefusal(400)
	b.upload(file(t, "list.opml", `<opml><body>`+outlines.String()+`<outline text="lost" xmlUrl="`+site.URL+`/lost"/><outline text="bad" xmlUrl="ftp://x"/></body></opml>`))
	b.sees("file-drop", "Added 61 feeds, and skipped 1")
	b.sees("file-drop", "Checked 62 feeds, of which 1 failed. You can search 61 articles")
	b.lacks("#notice", "OPML")
	b.inspect("import")

	b.open("/feeds")
	b.fill("main [name=q]", "paper")
	b.sees(".pager", "1–50 of 60")
	b.click("[data-tick-all]", "")
	b.sees(".bulkbar", "50 ticked")
	b.click("[name=every]", "")
	b.set("[name=action]", "category")
	b.fill(".bulkbar [name=category]", "Papers")
	b.inspect("feeds-bulk")
	b.press("Apply")
	b.sees("#notice", "Changed 60 feeds")
	equal(t, "categories", n.feed("paper 59").Category+"|"+n.feed("lost").Category, "Papers|")
	b.click("tbody input", "paper 0")
	b.click("tbody input", "paper 1")
	b.set("[name=action]", "purge")
	b.press("Apply")
	b.sees(".pager", "of 58")
	n.expect("title:story0 OR title:story1 OR title:story2", "story2")
}

func TestInABrowserTextStaysText(t *testing.T) {
	defer parallel(t)()
	const markup = `<img src=x onerror=alert(1)>"'><script>alert(2)</script>`
	n := serve(t)
	b := newBrowser(n)
	must(n.ImportArticles(n.ctx, markup, "", strings.NewReader(fmt.Sprintf(`{"title":%q,"text":%[1]q,"authors":[%[1]q],"category":%[1]q}`, "tide "+markup))))
	f := form("member")
	f.FullName, f.Affiliation = markup, markup
	member := n.with(n.post(accountsPath, f))
	post := must(member.AddPost(n.ctx, "member", api.NewPost{Text: markup + " javascript:alert(3) https://news.example/a?b=\"onclick=alert(4)", ArticleID: 1}))
	alert := must(n.AddAlert(n.ctx, api.Alert{Name: markup, Query: "tide"}))
	must(n.Publish(n.ctx, "c", "", markup))
	staysText := func(paths ...string) {
		for _, path := range paths {
			b.open(path)
			b.sees("main", markup)
			b.until(`return !document.querySelector("main :is(img, script:not([src]), [onclick])") && [...document.links].every(a => /^https?:/.test(a.href))`)
		}
	}
	staysText("/", "/search?q=tide+OR+img", "/articles/1", "/feeds", "/alerts/"+alert.ID, "/tools/members", "/tools/channels?channel=c")
	b.open("/search")
	b.press(markup)
	b.sees(".chip.on", markup)
	b.sees("h2", "1 story")
	b.signInAs(member)
	staysText("/", "/people/member", "/people/member/graph", fmt.Sprint("/posts/", post.ID))
	b.open("/")
	b.sees(".words a", "https://news.example/a?b=")
	b.signInAs(n.signUp("other"))
	staysText("/people?q=src")
}

func TestInABrowserEveryPagePassesItsAudit(t *testing.T) {
	defer parallel(t)()
	n, _ := behindProxy(t)
	b, site := newBrowser(n), newSite(t)
	const query = "ferry AND (batteries OR electric)"
	alert := must(n.AddAlert(n.ctx, api.Alert{Name: "Electric ferries", Query: query, Backfill: true, To: []api.Destination{
		{Type: api.ToWebhook, URL: site.Serve("/hook", "")}, {Type: api.ToChannel, Channel: "newsdesk"},
	}}))
	must(n.AddAlert(n.ctx, api.Alert{Name: "Interest rates", Query: `"rate cut" OR inflation`, Backfill: true, Digest: "0 8 * * MON-FRI"}))
	n.newsroom(site)
	eventually(t, "the alert is delivered", func() bool { return !must(n.Alert(n.ctx, alert.ID)).LastDelivered.IsZero() })
	storetest.Must(t, n.Notify(n.ctx, "desk-phone-k3v9", "alerts"))
	must(n.Publish(n.ctx, "jobs", "build", map[string]string{"branch": "main"}))
	n.signUp("reporter")
	n.scoped("read")
	lead := must(n.Search(n.ctx, "refit", 1, "")).Articles[0]

	for _, p := range [][3]string{
		{"home", "/", "1 failing"},
		{"search", "/search?q=ferry+AND+(batteries+OR+electric)", "2 more copies"},
		{"search-filtered", "/search?q=ferry+OR+pier+cable&feed=Harbour+Post&from=2020-01-01", "mixed without brackets"},
		{"search-empty", "/search?q=zeppelin", "Nothing matches yet"},
		{"article", fmt.Sprint("/articles/", lead.ID), "Fares will not change"},
		{"feeds", "/feeds", "503"},
		{"feed", "/feeds/edit?name=Island+Gazette", "503"},
		{"alerts", "/alerts", "Electric ferries"},
		{"alert-new", "/alerts/new?q=ferry", "would have fired"},
		{"alert", "/alerts/" + alert.ID + "/edit", "Signing secret"},
		{"inbox", "/alerts/" + alert.ID, "Ferry"},
		{"deliveries", "/alerts/" + alert.ID + "/deliveries", "delivered"},
		{"report", "/alerts/" + alert.ID + "/report", "Harbour Post"},
		{"join", "/people", "Make an account"},
		{"sign-in", "/sign-in", "Go on as the operator"},
		{"tokens", "/preferences", "script"},
		{"reference", "/tools/api?group=Feeds", "/newslett/api/feed/preview"},
		{"notifications", "/tools/notifications", "desk-phone-k3v9"},
	} {
		b.open(p[1])
		b.sees("main", p[2])
		b.inspect(p[0])
	}
	b.press("Clear all")
	b.sees("main", "Nothing is pending")

	sent := len(site.Requests("/hook"))
	b.open("/alerts/" + alert.ID + "/deliveries")
	b.until(`const button = [...document.querySelectorAll("tr")].find(row => row.innerText.includes("Webhook")).querySelector("button"); return !button.click()`)
	b.sees("#notice", "sent again")
	eventually(t, "it is sent again", func() bool { return len(site.Requests("/hook")) > sent })

	b.open("/search?q=ferry")
	b.press("Older")
	b.lacks("h3", "Harbour ferry")
	b.click(".facets a", "The Ledger")
	b.sees(".chip.on", "The Ledger")
	b.lacks(".story .meta", "Harbour Post")
	b.press("Syntax")
	b.inspect("syntax")

	b.open("/tools/channels?channel=jobs")
	b.sees(".tail", `build {"branch":"main"}`)
	b.fill("[name=body]", "deploy it\r")
	b.sees(".tail", "deploy it")
	b.inspect("channels")

	b.open("/tools/members")
	b.press("Lock out reporter")
	b.sees("table", "locked out")
	b.press("Invite somebody")
	b.sees(".secret", n.Server+"/sign-up?invite=nl_")
	b.press("Operator")
	b.inspect("members")

	b.open("/no/such/page")
	b.expectRefusal(404)
	b.inspect("missing")
}
