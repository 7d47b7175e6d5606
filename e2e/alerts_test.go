package e2e

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

func (n *newslett) alert(a api.Alert) api.SavedAlert {
	n.t.Helper()
	saved, err := n.AddAlert(n.ctx, a)
	storetest.Must(n.t, err)
	return saved
}

// wire is a feed that has been read once, so that whatever it gains is news.
type wire struct {
	n     *newslett
	site  *harness.Site
	name  string
	items []harness.Item
}

func (n *newslett) wire(name string, backCatalogue ...harness.Item) *wire {
	w := &wire{n, newSite(n.t), name, backCatalogue}
	n.follow(api.Feed{Name: name, URL: w.site.Serve("/feed", harness.RSS(w.items...))})
	return w
}

func (w *wire) publish(items ...harness.Item) {
	w.items = append(items, w.items...)
	w.site.Serve("/feed", harness.RSS(w.items...))
	must(w.n.Refresh(w.n.ctx, w.name))
}

type receiver struct {
	*harness.Receiver
	t *testing.T
}

func newReceiver(t *testing.T) receiver {
	r := harness.NewReceiver()
	t.Cleanup(r.Close)
	return receiver{r, t}
}

func (r receiver) hook(path string) []api.Destination {
	return []api.Destination{{Type: api.ToWebhook, URL: r.URL + path}}
}

// post waits for a path's nth request, from 1.
func (r receiver) post(path string, nth int) harness.Post {
	r.t.Helper()
	eventually(r.t, fmt.Sprint("request ", nth, " to ", path), func() bool { return len(r.Posts(path)) >= nth })
	return r.Posts(path)[nth-1]
}

// expect waits for a path's nth message, and checks the titles in it.
func (r receiver) expect(path string, nth int, titles string) api.AlertMessage {
	r.t.Helper()
	m := must(r.post(path, nth).Message())
	equal(r.t, fmt.Sprint("message ", nth, " to ", path), outline(m.Articles), titles)
	return m
}

// outline lists titles, each with those of its copies in brackets.
func outline(articles []api.Article) string {
	var titles []string
	for _, a := range articles {
		for _, c := range a.Copies {
			a.Title += "(" + c.Title + ")"
		}
		titles = append(titles, a.Title)
	}
	return strings.Join(titles, " ")
}

func TestAnAlertSendsOnlyNewsSignedAndFolded(t *testing.T) {
	defer parallel(t)()
	n, r := serve(t), newReceiver(t)
	w := n.wire("port")
	w.publish(story("before", "ferry"))
	saved := n.alert(api.Alert{Name: "Ferries", Query: "ferry", To: r.hook("/news")})
	n.alert(api.Alert{Name: "All", Query: "ferry", Backfill: true, To: r.hook("/all")})

	n.wire("new", story("catalogue", "ferry"))
	r.expect("/all", 1, "catalogue")
	n.add("port", "imported", "ferry")
	r.expect("/all", 2, "imported")
	w.publish(story("c", "The last ferries sailed at noon."), story("other", "bus"), story("b", "ferry"), story("a", "ferry"))
	m := r.expect("/news", 1, "a b c")
	equal(t, "the alert", m.Alert, api.AlertName{ID: saved.ID, Name: "Ferries", Query: "ferry"})
	equal(t, "the article", fmt.Sprint(m.Articles[2].Feed, m.Articles[2].Link, m.Articles[2].Snippet), "port"+link("c")+"The last ferries sailed at noon.")
	post := r.post("/news", 1)
	storetest.Must(t, must(webhooks.NewWebhook(saved.To[0].Secret)).Verify(post.Body, post.Header))
	equal(t, "the id", post.Header.Get("webhook-id"), m.ID)

	saved.Paused = true
	must(n.ReplaceAlert(n.ctx, saved.ID, saved.Alert))
	w.publish(story("paused", "ferry"))
	saved.Paused, saved.Query = false, "ferry OR tram"
	equal(t, "the secret after an edit", must(n.ReplaceAlert(n.ctx, saved.ID, saved.Alert)).To[0].Secret, saved.To[0].Secret)
	w.publish(story("edited", "tram"))
	r.expect("/news", 2, "edited")

	page := must(n.Inbox(n.ctx, saved.ID, 0, 3))
	equal(t, "the inbox", outline(page.Articles), "a b c")
	rest := must(n.Inbox(n.ctx, saved.ID, *page.Next, 3))
	equal(t, "its last page", fmt.Sprint(outline(rest.Articles), rest.Next), "edited<nil>")
	equal(t, "latest first", outline(must(n.LatestMatches(n.ctx, saved.ID, 0, 2)).Articles), "edited c")
	n.answers(400, "no id above", "GET", api.AlertsPath+"/"+saved.ID+"/articles?since=999", "")
	eventually(t, "lastDelivered is set", func() bool { return !must(n.Alert(n.ctx, saved.ID)).LastDelivered.IsZero() })

	// Newslett reads the alert's feed as any other reader would.
	equal(t, "entries", n.follow(api.Feed{Name: "atom", URL: saved.AtomURL}).Articles, 4)
	n.expect("feed:atom noon", "c")
	replaced := must(n.ReplaceAtomURL(n.ctx, saved.ID))
	n.answers(404, "", "GET", must(url.Parse(saved.AtomURL)).Path, "")
	n.answers(200, "<title>edited</title>", "GET", must(url.Parse(replaced.AtomURL)).Path, "")
}

const longText = "<p>The harbour board voted on Monday to dredge the northern channel, which has silted up since the storms of last winter.</p>" +
	"<p>Work will start in May and last for eleven weeks.</p>"

func TestOneStoryIsOnePing(t *testing.T) {
	defer parallel(t)()
	n, r := serve(t), newReceiver(t)
	first, second, third := n.wire("first"), n.wire("second"), n.wire("third")
	harbour := n.alert(api.Alert{Name: "=harbour", Query: "harbour OR dividend", To: r.hook("/one")})
	n.alert(api.Alert{Name: "overlapping", Query: "dredge OR pilots", To: r.hook("/one")})
	n.alert(api.Alert{Name: "late", Query: "pilots", To: r.hook("/two")})

	first.publish(story("original", longText))
	r.expect("/one", 1, "original")
	n.awaitDelivery(harbour.ID, api.DeliveryDelivered) // or it would rightly come again
	n.crashAndRestart()                                // the writer must read its memory of stories back
	second.publish(story("retitled", "<p>By Staff Writer</p>"+longText+"<p>The pilots welcomed it.</p>"))
	r.expect("/two", 1, "retitled")
	third.publish(harness.Item{Title: "linked", Link: link("original") + "?utm_source=third", Content: "harbour"})
	const note = "Qtly dividend 15 cts vs 15 cts prior. Pay April 30. Record April 15."
	first.publish(story("Acme", note))
	r.expect("/one", 2, "Acme")
	second.publish(story("Bolt", note))
	r.expect("/one", 3, "Bolt")

	equal(t, "the inbox", outline(must(n.Inbox(n.ctx, harbour.ID, 0, 10)).Articles), "original(retitled)(linked) Acme Bolt")
	stories := must(n.SearchStories(n.ctx, "", 10, ""))
	equal(t, "a collapsed search", fmt.Sprint(stories.Total, " ", outline(stories.Articles)), "3 Bolt Acme original(retitled)(linked)")
	equal(t, "without the first copy", outline(must(n.SearchStories(n.ctx, "harbour -feed:first", 10, "")).Articles), "retitled(linked)")

	today := time.Now().UTC()
	from, to := today.AddDate(0, 0, -1).Format(time.DateOnly), today.AddDate(0, 0, 1).Format(time.DateOnly)
	n.add("=cmd|x", "old", "dividend")
	n.printsLike("by,day,feed,articles,stories\nday,"+from+"…feed,,first,2,2\nfeed,,second,2,2\nfeed,,'=cmd|x,1,1\nfeed,,third,1,1\ntotal,,,6,4\n", "report", "=harbour", "--from", from, "--to", to)
	n.printsLike("<!doctype html>…Distinct stories: <b>4</b>…", "report", harbour.ID, "--html")
	n.answers(400, "days such as", "GET", api.AlertsPath+"/"+harbour.ID+"/report?from=yesterday", "")

	n.answers(200, "", "DELETE", api.Prefix+"/feed/rss", `{"name":"first","purge":true}`)
	equal(t, "the inbox after a purge", outline(must(n.Inbox(n.ctx, harbour.ID, 0, 10)).Articles), "retitled(linked) Bolt")
}

func TestAMembersAlertsAndFeedsTouchNobodyElses(t *testing.T) {
	defer parallel(t)()
	db := storetest.New(t)
	n, r := serve(t, "NEWSLETT_ALLOW_NETWORKS=127.0.0.0/8", "NEWSLETT_MONGO_DB="+db.Name(), "NEWSLETT_MAX_MEMBER_ALERTS=1"), newReceiver(t)
	member := n.signUp("zanzibar")
	own, shared := member.wire("own"), n.wire("shared")
	n.alert(api.Alert{Name: "operator", Query: "harbour", To: r.hook("/operator")})
	member.alert(api.Alert{Name: "member", Query: "harbour feed:own", To: r.hook("/member")})
	member.answers(409, "max-member-alerts", "POST", api.AlertsPath, `{"name":"a","query":"a"}`)

	shared.publish(story("first", longText))
	r.expect("/operator", 1, "first")
	// The member's article has the text of one story and the link of another.
	own.publish(harness.Item{Title: "bridge", Link: link("second"), Content: longText})
	r.expect("/member", 1, "bridge")
	shared.publish(story("second", "harbour"))
	r.expect("/operator", 2, "second")

	r.Answer("/member", status(503))
	own.publish(story("purged", "harbour"))
	r.expect("/member", 2, "purged")
	member.answers(200, "", "DELETE", api.Prefix+"/feed/rss", `{"name":"own","purge":true}`)
	eventually(t, "the retry is given up", func() bool { return strings.Contains(must(member.Alerts(n.ctx))[0].LastError, "no longer there") })

	n.prints("user", "delete", "zanzibar")
	eventually(t, "only the operator's matches are left", func() bool {
		left := slices.DeleteFunc(n.holders(db, "zanzibar"), func(name string) bool { return name == "follow" }) // its tombstones name their owner
		return len(left) == 0 && must(db.Collection("inbox").CountDocuments(n.ctx, bson.M{})) == 2
	})
}

func TestBadAlertsAreRefusedWithoutQuotingSecrets(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	member := n.signUp("member")
	for part, body := range map[string]string{
		"name must":         `{"name":" ","query":"a"}`,
		"needs a query":     `{"name":"a"}`,
		"position":          `{"name":"a","query":"a AND ("}`,
		"timeZone":          `{"name":"a","query":"a","timeZone":"Mars"}`,
		"to[0]: type must":  `{"name":"a","query":"a","to":[{"type":"pigeon"}]}`,
		"to[0]: url must":   `{"name":"a","query":"a","to":[{"type":"slack","url":"hooks/hunter2"}]}`,
		"private address":   `{"name":"a","query":"a","to":[{"type":"webhook","url":"http://127.0.0.1:1/hunter2"}]}`,
		"secret must":       `{"name":"a","query":"a","to":[{"type":"webhook","url":"https://news.example","secret":"hunter2!"}]}`,
		"telegram needs":    `{"name":"a","query":"a","to":[{"type":"telegram","token":"hunter2/../x","chatId":"1"}]}`,
		"one e-mail":        `{"name":"a","query":"a","to":[{"type":"email","address":"a@news.example\r\nBcc: b@news.example"}]}`,
		"a channel's name ": `{"name":"a","query":"a","to":[{"type":"channel"}]}`,
	} {
		member.answers(400, part, "POST", api.AlertsPath, body)
		if _, text := member.request("POST", api.AlertsPath, body); strings.Contains(text, "hunter2") {
			t.Errorf("the error quotes a secret: %s", text)
		}
	}
	member.answers(403, "must start with", "POST", api.AlertsPath, `{"name":"a","query":"a","to":[{"type":"device","device":"phone"}]}`)
	n.answers(403, "a member's", "POST", api.AlertsPath, `{"name":"a","query":"a","to":[{"type":"channel","channel":"member.c"}]}`)
	equal(t, "alerts stored", len(must(member.Alerts(n.ctx))), 0)
}

// hoursAroundNow returns quiet hours that hold for the next hour at least.
func hoursAroundNow() string {
	now := time.Now().UTC()
	return now.Add(-time.Hour).Format("15:04") + "-" + now.Add(2*time.Hour).Format("15:04")
}

func TestQuietHoursAndDigestsHoldAndThenSummarise(t *testing.T) {
	defer parallel(t)()
	db := storetest.New(t)
	n, r := serve(t, "NEWSLETT_MONGO_DB="+db.Name()), newReceiver(t)
	w := n.wire("port")
	quiet := n.alert(api.Alert{Name: "quiet", Query: "ferry", QuietHours: hoursAroundNow(), To: r.hook("/quiet")})
	inHalfADay := time.Now().UTC().Add(12 * time.Hour).Format("4 15 * * *")
	ferries := n.alert(api.Alert{Name: "ferries", Query: "ferry", Digest: inHalfADay, To: r.hook("/digest")})
	n.alert(api.Alert{Name: "trams", Query: "tram", Digest: inHalfADay, To: r.hook("/digest")})
	n.alert(api.Alert{Name: "urgent", Query: "sunk", To: r.hook("/digest")})
	n.alert(api.Alert{Name: "often", Query: "tram", Digest: "*/2 * * * * *", To: r.hook("/often")})
	w.publish(story("a", "ferry"))
	w.publish(story("b", "tram"), story("c", "ferry and tram"))
	equal(t, "a digest on time", r.expect("/often", 1, "c b").Digest, true)
	w.publish(story("d", "ferry sunk"))
	r.expect("/digest", 1, "d")
	equal(t, "sent in quiet hours", len(r.Posts("/quiet")), 0)

	quiet.QuietHours = ""
	must(n.ReplaceAlert(n.ctx, quiet.ID, quiet.Alert))
	r.expect("/quiet", 1, "a c d")

	// The server sleeps through three digests.
	n.stop()
	outbox, longAgo := db.Collection("outbox"), time.Now().Add(-72*time.Hour)
	for _, a := range must(launch(t, n.settings, "content-inquiry").Alerts(n.ctx)) {
		must(outbox.UpdateMany(n.ctx, bson.M{"claims." + a.ID: bson.M{"$exists": true}}, bson.M{"$set": bson.M{"due": longAgo, "claims." + a.ID + ".arrived": longAgo}}))
	}
	n.start()
	m := r.expect("/digest", 2, "a c b")
	equal(t, "sections", fmt.Sprint(m.Digest, m.Sections[0].Alert.Name, m.Sections[0].Articles, m.Sections[1].Alert.Name, m.Sections[1].Articles), "trueferries[1 2]trams[3]")
	w.publish(story("e", "ferry"))
	w.publish(story("f", "sunk"))
	r.expect("/digest", 3, "f")
	equal(t, "its log", must(n.Deliveries(n.ctx, ferries.ID, "")).Deliveries[0].Subject, "digest of 3 new stories")
}

func TestAFeedThatHasFailedForADayIsReportedOnce(t *testing.T) {
	defer parallel(t)()
	db := storetest.New(t)
	n, r := serve(t, "NEWSLETT_MONGO_DB="+db.Name()), newReceiver(t)
	failing, working := n.wire("failing"), n.wire("working")
	n.alert(api.Alert{Name: "health", Query: "ferry", FeedFailures: true, To: r.hook("/")})
	failing.site.Answer("/feed", 500, "")
	n.refresh("failing")
	working.publish(story("a", "ferry"))
	equal(t, "failures within the day", len(r.expect("/", 1, "a").FailedFeeds), 0)

	must(db.Collection("rssmetadata").UpdateMany(n.ctx, bson.M{"state.failures": 1}, bson.M{"$set": bson.M{"state.failingSince": time.Now().Add(-25 * time.Hour)}}))
	n.refresh("failing")
	failed := r.expect("/", 2, "").FailedFeeds
	equal(t, "the report", fmt.Sprint(len(failed), failed[0].Name, failed[0].LastError), "1failingthe server answered 500 Internal Server Error")
	n.refresh("failing")
	working.publish(story("b", "ferry"))
	equal(t, "failures after that", len(r.expect("/", 3, "b").FailedFeeds), 0)
}

func (n *newslett) printsLike(pattern string, arguments ...string) {
	n.t.Helper()
	if got := n.prints(arguments...); !like(got, pattern) {
		n.t.Errorf("newslett %q printed %q, want %q", arguments, got, pattern)
	}
}

func TestAlertsFromTheCommandLine(t *testing.T) {
	defer parallel(t)()
	n, r := serve(t), newReceiver(t)
	n.printsLike("id …atom feed …signing secret  whsec_…", "alert", "add", "Ferries", "ferry", "OR", "boat", "--webhook", r.URL+"/a,b", "--device", "phone", "--quiet-hours", hoursAroundNow())
	n.printsLike("ID …Ferries  ferry OR boat  webhook,device …ok\n", "alert", "list")
	n.printsLike("webhook …delivered…device   phone …delivered…", "alert", "test", "Ferries")
	equal(t, "marked as a test", r.expect("/a,b", 1, "This is a test").Test, true)
	r.Answer("/a,b", status(500))
	if stdout, _, err := n.run("alert", "test", "Ferries"); err == nil || !strings.Contains(stdout, "answered 500") {
		t.Errorf("a failed test printed %q, and ended with %v", stdout, err)
	}
	n.prints("alert", "remove", "Ferries")
	if _, stderr, err := n.run("alert", "remove", "Ferries"); err == nil || !strings.Contains(stderr, "there is no alert") {
		t.Errorf("removing it again printed %q, and ended with %v", stderr, err)
	}
}
