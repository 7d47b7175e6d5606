package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/newslett/newslett/pkg/storetest"
)

func (b *browser) fillSignUp(userName, fullName string) {
	b.open("/people")
	b.press("Make an account")
	for _, field := range [][2]string{{"userName", userName}, {"password", password}, {"fullName", fullName}, {"email", userName + "@news.example"}, {"affiliation", "Harbour Post"}} {
		b.fill("main [name="+field[0]+"]", field[1])
	}
	b.click(".chip", "Local")
}

func TestInABrowserTwoPeopleBefriendPostCommentAndChat(t *testing.T) {
	defer parallel(t)()
	n, _ := behindProxy(t)
	editor, reporter := newBrowser(n), newBrowser(n)
	n.newsroom(newSite(t))

	editor.fillSignUp("editor", "Night Editor")
	editor.press("Make the account")
	editor.sees("[role=alert]", "interests")
	editor.expectRefusal(400)
	equal(t, "what is kept", editor.value("[name=fullName]")+"|"+editor.value("[name=password]")+"|"+editor.value(":checked"), "Night Editor||local")
	editor.inspect("sign-up")
	editor.fill("[name=password]", password)
	editor.click(".chip", "Energy")
	editor.press("Make the account")
	editor.sees("main", "Your timeline is empty")
	reporter.fillSignUp("reporter", "Port Reporter")
	reporter.click(".chip", "Transport")
	reporter.press("Make the account")
	reporter.sees("aside", "Night Editor")

	editor.fill(".finder input", "por")
	editor.sees(".dropdown", "Port Reporter")
	editor.do(chromedp.KeyEvent(kb.ArrowDown + kb.Enter))
	editor.sees("main", "This wall is private")
	editor.press("Add friend")
	editor.sees("main button", "Withdraw request")
	editor.inspect("wall-private")
	reporter.open("/people")
	reporter.inspect("people")
	reporter.press("Accept")
	reporter.sees("h2", "1 friend")

	editor.open("/people/reporter")
	editor.fill(".composer textarea", "Can you get the cost of the ferry refit by six?\rIt leads tomorrow.")
	editor.click(".composer button", "Post")
	editor.sees(".post", "ferry refit")
	editor.until(`return document.querySelector(".composer textarea").value === ""`)
	reporter.open("/")
	reporter.fill(".post .reply input", "On it. The port authority calls back at four.\r")
	reporter.sees(".comment", "On it")
	editor.open("/people/reporter")
	editor.sees(".comment", "On it")
	editor.inspect("wall")

	reporter.open("/search?q=welders")
	reporter.press("Shipyard")
	reporter.sees(".reader", "Shipyard") // or the next press could find the heart among the results
	reporter.press("Like")
	reporter.sees("[aria-pressed=true]", "Like")
	reporter.press("Share")
	reporter.fill("#share textarea", "Worth a follow-up on the hiring.")
	reporter.inspect("share")
	reporter.press("Post")
	reporter.sees(".post .shared", "Shipyard wins")
	reporter.open("/likes")
	reporter.sees("main", "Shipyard wins")
	reporter.inspect("likes")

	var picture bytes.Buffer
	storetest.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))))
	reporter.open("/preferences")
	reporter.upload(file(t, "me.png", picture.String()))
	reporter.until(`return document.querySelector("main img.avatar")?.naturalWidth > 0`)
	reporter.fill("[name=name]", "script")
	reporter.click("#tokens .chip", "read")
	reporter.press("Make token")
	reporter.sees(".secret", "nl_")
	reporter.inspect("preferences")

	editor.open("/")
	editor.until(`return document.querySelectorAll("#recommended li").length === 5`)
	first := must(evaluate[string](editor, `return document.querySelector("#recommended a").pathname`))
	editor.press("Show others")
	editor.until(`return document.querySelector("#recommended a").pathname !== $0`, first)
	editor.inspect("timeline")
	editor.press("Chat with Port Reporter")
	reporter.until(`return !!document.querySelector(".sections .badge")`)
	reporter.click(".sections a", "Chat")
	reporter.inspect("chats")
	reporter.press("Accept")
	reporter.fill("[name=text]", "The refit is twelve million.\r")
	editor.click(".listing a", "Port Reporter")
	editor.sees(".bubble", "twelve million")
	editor.fill("[name=text]", "Good. Lead with that.\r")
	reporter.sees(".bubble:not(.mine)", "Lead with that")
	editor.sees(".bubble.mine", "Lead with that")
	editor.inspect("chat")

	f := form("intern")
	f.FullName, f.Affiliation = "Summer Intern", "Harbour Post"
	intern := n.with(n.post(accountsPath, f))
	must(intern.Befriend(n.ctx, "reporter"))
	must(n.signIn("reporter", password).Befriend(n.ctx, "intern"))
	reporter.do(chromedp.Reload())
	reporter.click("#chat-head button", "Add")
	reporter.press("Invite Summer Intern")
	reporter.sees("#chat-side", "Withdraw")
	group := must(intern.AcceptChat(n.ctx, must(intern.Chats(n.ctx)).Incoming[0].ID))
	for i := range 51 {
		must(intern.SendChatMessage(n.ctx, group.ID, fmt.Sprintf("note %d.", i)))
	}
	editor.until(`return !!document.querySelector(".listing .badge")`)
	reporter.sees(".listing", "Summer Intern")
	reporter.press("Leave")
	editor.sees("h2", "This chat has ended")
	editor.until(`return document.querySelectorAll(".listing a").length === 1`)
	editor.click(".listing a", "")
	editor.sees(".bubble", "note 50.")
	editor.lacks(".bubble", "note 0.")
	editor.press("Show earlier messages")
	editor.sees(".bubble", "note 0.")
	own := n.signIn("editor", password)
	eventually(t, "the group is read", func() bool { return !must(own.Chat(n.ctx, group.ID)).Unread })

	editor.open("/people/editor/graph")
	editor.sees("#graph-people", "Port Reporter")
	editor.lacks("#graph-people", "Summer Intern")
	spot := must(evaluate[[2]float64](editor, `const drawing = document.querySelector(".graph"), box = drawing.getBoundingClientRect();
		const at = drawing._cyreg.cy.$id("reporter").renderedPosition(); return [box.x + at.x, box.y + at.y]`))
	editor.do(chromedp.MouseClickXY(spot[0], spot[1]))
	editor.sees("#graph-people", "Summer Intern")
	editor.inspect("graph")

	editor.click(".account", "")
	editor.press("Sign out")
	editor.fill("[name=userName]", "editor\twrong password\r")
	editor.sees("[role=alert]", "wrong")
	editor.expectRefusal(401)
	equal(t, "what is kept", editor.value("[name=userName]")+"|"+editor.value("[name=password]"), "editor|")
	editor.fill("[name=password]", password+"\r")
	editor.sees(".post", "ferry refit")
	editor.press("Delete this comment")
	editor.lacks(".comment", "On it")
	editor.press("Delete this post")
	editor.lacks(".post", "ferry refit")
	editor.open("/people/reporter")
	editor.sees(".post", "Shipyard")
	editor.lacks(".post", "ferry refit")
}

func TestPagesHaveHeartsInResultsAndNameOfflineFriends(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	reader, away, here := n.join("reader"), n.join("away"), n.join("here")
	reader.befriend(away, here)
	n.add("wire", "one", "tide rises", "two", "tide falls")
	storetest.Must(t, reader.Like(n.ctx, n.idOf("one")))
	storetest.Must(t, away.SignOut(n.ctx))
	page := func(path string, headers ...string) string {
		response, text := n.visit("127.0.0.1", "GET", path, "", headers...)
		equal(t, "the status of "+path, response.StatusCode, 200)
		return text
	}
	cookie := cookieOf(reader.newslett)
	contains(t, page("/search?q=rises", "Cookie", cookie), `action="/likes/1"`, `name="unlike"`)
	contains(t, page("/search?q=falls", "Cookie", cookie), `action="/likes/2"`, `name="like"`)
	equal(t, "a heart for the operator", strings.Contains(page("/search?q=tide"), `action="/likes/`), false)
	contains(t, page("/", "Cookie", cookie), `Offline: <a href="/people/away">Test away</a></p>`, "Chat with Test here")
}

func TestInABrowserPreferencesChangeTheAccount(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	member := n.signUp("member")
	token := member.scoped("read")
	b := newBrowser(n).signInAs(member)
	b.open("/preferences")
	b.fill("[name=affiliation]", "Foreign Desk")
	b.click("[name=private]", "")
	b.click(".chip", "world")
	b.press("Save profile")
	b.sees("[role=alert]", "interests")
	b.expectRefusal(400)
	b.click(".chip", "arts")
	b.press("Save profile")
	b.sees("#notice", "Profile saved")
	me := must(member.Me(n.ctx))
	equal(t, "the profile", fmt.Sprintln(me.Affiliation, me.Private, me.Interests), "Foreign Desk false [arts Science]\n")

	b.upload(file(t, "me.png", "not a picture"))
	b.sees(".notice.failed", "JPEG")
	b.expectRefusal(400)
	b.fill("[name=currentPassword]", password+"\t another horse \r")
	b.sees("#notice", "Password changed")
	n.signIn("member", " another horse ")
	b.press("Revoke script")
	b.sees("#notice", "Token revoked")
	token.answers(401, "revoked", "GET", mePath, "")
}

// The link is followed from another site, as from a mail, where the API itself would ignore the cookie.
func TestInABrowserTheOperatorsLinkLandsInTheApp(t *testing.T) {
	defer parallel(t)()
	n := publicSite(t)
	b, site := newBrowser(n), newSite(t)
	b.open("/feeds?show=failing")
	b.isAt("/sign-in?next=%2Ffeeds%3Fshow%3Dfailing")
	site.Serve("/mail", `<link rel="icon" href="data:,"><a href="`+n.prints("link")+`">Open Newslett</a>`, "Content-Type", "text/html")
	b.do(chromedp.Navigate(strings.Replace(site.URL, "127.0.0.1", "localhost", 1) + "/mail"))
	b.press("Open Newslett")
	b.sees("h2", "Follow some feeds")

	b.open("/tools/members")
	b.press("Invite somebody")
	b.sees(".secret", "invite=")
	b.do(chromedp.Navigate(must(evaluate[string](b, `return document.querySelector(".secret code").innerText`))))
	for _, field := range [][2]string{{"userName", "guest"}, {"password", password}, {"fullName", "Guest"}, {"email", "guest@news.example"}, {"affiliation", "Desk"}} {
		b.fill("main [name="+field[0]+"]", field[1])
	}
	b.click(".chip:nth-child(1)", "")
	b.click(".chip:nth-child(2)", "")
	b.press("Make the account")
	b.sees("main", "Your timeline is empty")
}
