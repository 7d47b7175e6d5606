package e2e

import (
	"net/url"
	"strings"
	"testing"

	"github.com/newslett/newslett/pkg/storetest"
)

func TestInABrowserAnEndedSessionLosesNothingThatWasTyped(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	m, friend := n.join("member"), n.join("friend")
	m.befriend(friend)
	chat := m.bring(friend, "")
	b := newBrowser(n).signInAs(m.newslett)
	endSession := func() { storetest.Must(t, m.SignOut(n.ctx)) }
	signInElsewhere := func() {
		m.newslett = n.signIn(m.name, password)
		b.signInAs(m.newslett)
	}

	b.open("/chats/" + chat)
	b.fill("[name=text]", "half a thought")
	endSession()
	b.click(".reply button", "Send")
	b.sees("#notice a", "Sign in")
	b.until(`return !!document.querySelector("live-list .failing")`)
	b.inspect("ended")
	signInElsewhere()
	b.until(`dispatchEvent(new Event("focus")); return true`)
	b.click("#notice button", "Dismiss")
	b.click(".reply button", "Send")
	b.sees(".bubble.mine", "half a thought")

	const affiliation = `The "Night" <Desk> & Co`
	b.open("/preferences")
	b.fill("[name=affiliation]", affiliation)
	endSession()
	b.press("Save profile")
	b.sees("h1", "Not sent yet")
	b.expectRefusal(401)
	b.inspect("unsent")
	signInElsewhere()
	b.press("Send it again")
	b.sees("#notice", "Profile saved")
	me := must(m.Me(n.ctx))
	equal(t, "the affiliation", me.Affiliation, affiliation)
	equal(t, "the interests", len(me.Interests), 2)
}

func TestAnUnsentFormKeepsItsPageButNoPassword(t *testing.T) {
	defer parallel(t)()
	n, back := behindProxy(t)
	m := n.join("member")
	send := func(cookie, path string, form url.Values) (status int, location, page string) {
		response, page := n.visit("127.0.0.1", "POST", path, form.Encode(), "Cookie", cookie, "Referer", n.Server+"/people/member")
		return response.StatusCode, response.Header.Get("Location"), page
	}
	const ended, posts = "newslett_session=ended", "/people/member/posts"
	status, _, page := send(ended, posts, url.Values{"text": {"a long thought"}})
	equal(t, "the status", status, 401)
	contains(t, page, `action="`+posts+`"`, `>a long thought</textarea>`, `name="sentFrom" value="/people/member"`)
	for from, want := range map[string]string{"/likes": "/likes", "//news.example": "/"} {
		_, location, _ := send(cookieOf(m.newslett), posts, url.Values{"text": {"again"}, "sentFrom": {from}})
		equal(t, "where sending it again leads", location, want)
	}

	tooLong := strings.Repeat("x", 8193)
	status, _, page = send(cookieOf(m.newslett), posts, url.Values{"text": {"</textarea>" + tooLong}})
	equal(t, "the status of a post that is too long", status, 413)
	contains(t, page, "max-text-bytes", ">&lt;/textarea&gt;"+tooLong+"</textarea>")

	status, _, page = send(ended, "/preferences/password", url.Values{"currentPassword": {password}, "password": {password}})
	equal(t, "a password form goes to the sign-in page", status == 303 && !strings.Contains(page, password), true)

	back["community"].stop()
	status, _, page = send(cookieOf(m.newslett), posts, url.Values{"text": {"a long thought"}})
	equal(t, "the status while a service is away", status, 503)
	contains(t, page, "A service is not answering", `>a long thought</textarea>`)
	back["community"].start()
}
