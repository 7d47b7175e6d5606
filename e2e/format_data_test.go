package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/url"
	"slices"
	"strings"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

const storm = "A storm closed the northern ferry crossing on Monday, and the operator said that sailings would resume once the wind had dropped."

func fillFeeds(n *newslett, ada member) (port, harbour *wire) {
	port, harbour = n.wire("port", story("arrivals", "Ships arrived on the high tide")), ada.wire("harbour", story("berths", "tide"))
	must(n.ImportArticles(n.ctx, "presse", "fr", strings.NewReader(
		`{"title":"chevaux","text":"Les chevaux galopaient","authors":["Rédaction"],"category":"Sport","published":"2020-02-03T04:05:06Z"}`)))
	n.follow(api.Feed{Name: "broken", URL: port.site.Answer("/broken", 500, ""), Category: "News/Europe"})
	for name, purge := range map[string]bool{"removed": false, "purged": true} {
		n.add(name, name, "tide")
		storetest.Must(n.t, n.RemoveFeed(n.ctx, api.FeedRemoval{Name: name, Purge: purge}))
	}
	return port, harbour
}

func checkFeeds(n *newslett, ada, ben member) {
	t := n.t
	equal(t, "the feeds", each(must(n.Feeds(n.ctx)), func(f api.FeedHealth) string { return fmt.Sprint(f.Name, " ", f.Articles) }),
		"archive 1, broken 0, port 4, presse 1")
	equal(t, "a category", n.feed("broken").Category, "News/Europe")
	contains(t, n.feed("broken").LastError, "500")
	ben.expect("tide", "arrivals", "removed", "treasured")
	ada.expect("tide", "arrivals", "berths", "removed", "treasured")
	ada.expect(`feed:harbour "harbour dues"`, "dues")
	n.expect(`"high tides" ship NEAR/2 arriv*`, "arrivals")
	n.expect("cheval author:rédaction category:sport after:2020-02-03 before:2020-02-04", "chevaux")
	equal(t, "an article's text", must(n.Article(n.ctx, n.idOf("chevaux"))).Text, "Les chevaux galopaient")
	equal(t, "stories of the storm", len(must(n.SearchStories(n.ctx, "storm", 10, "")).Articles), 1)
	n.answers(400, "resume with since=2", "GET", api.Prefix+"/search/stream?since=3", "")

	n.add("archive", "ancient", "tide", "treasured", "tide", "recent", "tide") // of which the first has expired
	n.expect("feed:archive", "recent", "treasured")
}

func fillAlerts(n *newslett, ada member, port *wire) {
	hooks := newReceiver(n.t)
	hooked := n.alert(api.Alert{Name: "storms", Query: "storm", To: hooks.hook("/hook")})
	n.alert(api.Alert{Name: "yearly", Query: "ferry", Digest: "0 8 1 1 *", TimeZone: "Europe/Paris", QuietHours: "22:00-07:00",
		To: []api.Destination{{Type: api.ToChannel, Channel: "digest"}}})
	ada.alert(api.Alert{Name: "trams", Query: "tram", Backfill: true, To: []api.Destination{{Type: api.ToDevice, Device: "ada.phone"}}})
	ada.alert(api.Alert{Name: "by mail", Query: "zeppelin", Paused: true, To: []api.Destination{{Type: api.ToEmail, Address: "ada@news.example"}}})
	storetest.Must(n.t, n.RemoveAlert(n.ctx, n.alert(api.Alert{Name: "deleted", Query: "tide"}).ID))
	port.publish(story("storm", storm))
	hooks.post("/hook", 1)
	port.publish(story("storm-again", storm), story("tram", "A new tram"))
	eventually(n.t, "the alerts are delivered", func() bool {
		_, waiting, err := n.Pending(n.ctx, "ada.phone")
		return err == nil && waiting && !must(n.Alert(n.ctx, hooked.ID)).LastDelivered.IsZero()
	})
}

func checkAlerts(n *newslett, ada member) {
	t, alerts := n.t, map[string]api.SavedAlert{}
	for _, a := range slices.Concat(must(n.Alerts(n.ctx)), must(ada.Alerts(n.ctx))) {
		alerts[a.Name] = a
	}
	equal(t, "alerts", len(alerts), 4)
	storms, yearly, mailed, trams := alerts["storms"], alerts["yearly"], alerts["by mail"], alerts["trams"]
	equal(t, "a webhook has its secret", storms.To[0].Secret != "", true)
	equal(t, "a digest", fmt.Sprint(yearly.Digest, ", ", yearly.TimeZone, ", ", yearly.QuietHours), "0 8 1 1 *, Europe/Paris, 22:00-07:00")
	equal(t, "an alert by mail", fmt.Sprint(mailed.Paused, mailed.To[0].Unconfirmed, mailed.To[0].Address), "true trueada@news.example")
	inbox := must(n.Inbox(n.ctx, storms.ID, 0, 10)).Articles
	equal(t, "an inbox", fmt.Sprint(len(inbox), inbox[0].Title, len(inbox[0].Copies)), "1storm1")
	equal(t, "a delivery", each(must(n.Deliveries(n.ctx, storms.ID, "")).Deliveries, func(d api.Delivery) string { return d.State }), api.DeliveryDelivered)
	n.answers(200, link("storm"), "GET", must(url.Parse(storms.AtomURL)).RequestURI(), "")

	storetest.Must(t, ada.ClearNotification(n.ctx, "ada.phone", ""))
	n.add("archive", "depot", "The tram depot")
	eventually(t, "an old alert fires", func() bool {
		services, _, err := n.Pending(n.ctx, "ada.phone")
		return err == nil && slices.Contains(services, trams.ID)
	})
	equal(t, "its inbox", each(must(ada.Inbox(n.ctx, trams.ID, 0, 10)).Articles, func(a api.Article) string { return a.Title }), "tram, depot")
}

func fillNotifier(n *newslett, ada member) {
	must(n.Publish(n.ctx, "jobs", "build", map[string]int{"try": 2}))
	must(ada.Publish(n.ctx, "ada.notes", "", "mine"))
	must(ada.Publish(n.ctx, "ada.token", "", ada.scoped("read").Token)) // for the test to find
	storetest.Must(n.t, errors.Join(n.Notify(n.ctx, "lamp", ""), n.Notify(n.ctx, "lamp", "mail")))
}

func checkNotifier(n *newslett, ada member) {
	n.dial("/channels/jobs/ws?since=0").expect(`{…"id":1,…"early"}`, `{…"restored"}`, `{…"action":"build","body":{"try":2}}`)
	ada.dial("/channels/ada.notes/ws?since=0").expect(`{…"restored"}`, `{…"mine"}`)
	tokens := ada.dial("/channels/ada.token/ws?since=0")
	tokens.expect(`{…"restored"}`)
	var token struct{ Body string }
	storetest.Must(n.t, json.Unmarshal([]byte(tokens.read()), &token))
	n.with(token.Body).answers(200, `"ada"`, "GET", mePath, "")
	n.with(token.Body).answers(403, "lacks the scope", "POST", "/publish/ada.notes", "x")
	n.answers(200, `["mail"]`, "GET", "/notifications/lamp", "")
	storetest.Must(n.t, n.ClearNotification(n.ctx, "lamp", "mail"))
	n.answers(200, `[]`, "GET", "/notifications/lamp", "")
}

func fillCommunity(n *newslett, ada, ben member) {
	t, cleo := n.t, n.join("cleo")
	ada.befriend(ben)
	must(cleo.Befriend(n.ctx, "ada"))
	ben.setPrivate(false)
	shared := must(ada.AddPost(n.ctx, "ada", api.NewPost{Text: "read this", ArticleID: n.idOf("arrivals")}))
	must(ben.AddComment(n.ctx, shared.ID, "done"))
	ben.write(ada, "hello")
	storetest.Must(t, ben.Like(n.ctx, must(n.Search(n.ctx, "storm -again", 1, "")).Articles[0].ID))
	var picture bytes.Buffer
	storetest.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	must(ada.SetPicture(n.ctx, &picture))
	chat := ada.bring(ben, "")
	ada.say(chat, "ping")
	ben.say(chat, "pong")
	dev := n.join("dev")
	dev.befriend(ben)
	must(dev.InviteToChat(n.ctx, api.ChatInvite{UserName: "ben"}))
	eventually(t, "there are recommendations", func() bool { return len(must(ada.Recommendations(n.ctx, 5)).Articles) > 0 })
	must(n.Invite(n.ctx))
	n.join("locked")
	storetest.Must(t, n.SetMemberDisabled(n.ctx, "locked", true))
	equal(t, "a wrong password", refusal(n.SignIn(n.ctx, api.SignIn{UserName: "nobody", Password: password})), 401)
}

func checkCommunity(n *newslett, ada, ben member) {
	t := n.t
	equal(t, "the members", each(must(n.Members(n.ctx, 10, "")).Members, func(m api.Member) string { return fmt.Sprint(m.UserName, " ", m.Disabled) }),
		"ada false, ben false, cleo false, dev false, locked true")
	ada.answers(200, "Port Authority", "GET", mePath, "")
	ben.answers(200, `"private":false`, "GET", mePath, "")
	friends := must(ada.Friends(n.ctx))
	equal(t, "friends, and who asks to be", userNames(friends.Friends)+"; "+userNames(friends.Incoming), "ben; cleo")
	equal(t, "a wall", ben.wall(ada), "hello, read this (done)")
	equal(t, "a shared article", must(ben.Wall(n.ctx, "ada", 0, "")).Posts[1].Article.Title, "arrivals")
	equal(t, "likes", each(must(ada.Likes(n.ctx, 10, "")).Articles, func(s api.Story) string { return s.Title }), "treasured")
	must(ada.Recommendations(n.ctx, 5)) // which ones depends on the date
	var picture bytes.Buffer
	storetest.Must(t, ben.Picture(n.ctx, "ada", &picture))
	_, _, err := image.Decode(&picture)
	storetest.Must(t, err)

	chat := must(ada.Chats(n.ctx)).Chats[0]
	equal(t, "a chat is unread", chat.Unread, true)
	lost := ben.listen(fmt.Sprint(chat.Last + 1)) // as a client that had one more message than the backup
	ada.say(chat.ID, "again")
	equal(t, "the next message", lost.hear(1)[0].Text, "again")
	equal(t, "the chat", ben.history(chat.ID), "ping, pong, again")
}
