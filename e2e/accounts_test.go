package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/storetest"
)

const (
	accountsPath, sessionsPath, mePath, tokensPath = api.Prefix + "/accounts", api.Prefix + "/sessions", api.Prefix + "/me", api.Prefix + "/tokens"

	password = "correct horse"
)

// with returns the same server as seen with another token.
func (n *newslett) with(token string) *newslett {
	other := *n
	other.Client = &client.Client{Server: n.Server, Token: token}
	return &other
}

func (n *newslett) post(path string, body any) string {
	n.t.Helper()
	var secret api.Secret
	storetest.Must(n.t, n.Call(n.ctx, "POST", path, body, &secret))
	return secret.Token
}

func form(name string) api.SignUp {
	return api.SignUp{UserName: name, Password: password, FullName: "Test " + name, Email: name + "@news.example", Affiliation: "Desk", Interests: []string{"Science", "world"}}
}

// signUp has the operator invite a member, who signs up.
func (n *newslett) signUp(name string) *newslett {
	f := form(name)
	f.Invite = n.post(api.Prefix+"/invitations", nil)
	return n.with(n.with("").post(accountsPath, f))
}

func (n *newslett) signIn(name, password string) *newslett {
	return n.with(n.with("").post(sessionsPath, api.SignIn{UserName: name, Password: password}))
}

func (n *newslett) scoped(scopes ...string) *newslett {
	return n.with(n.post(tokensPath, api.TokenRequest{Name: "script", Scopes: scopes}))
}

func (s *socket) expectEnded() {
	s.t.Helper()
	storetest.Must(s.t, s.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, frame, err := s.ReadMessage(); err == nil || strings.Contains(err.Error(), "timeout") {
		s.t.Errorf("the socket is still open: %q, %v", frame, err)
	}
}

// holders names the collections in which some text occurs.
func (n *newslett) holders(db *store.Store, text string) (names []string) {
	for _, name := range must(db.ListCollectionNames(n.ctx, bson.D{})) {
		if slices.ContainsFunc(must(store.All[bson.Raw](n.ctx, db.Collection(name), bson.D{})), func(d bson.Raw) bool { return bytes.Contains(d, []byte(text)) }) {
			names = append(names, name)
		}
	}
	return names
}

func TestSignUpAndTheProfile(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	valid := string(must(json.Marshal(form("Member"))))
	for field, want := range map[string]string{
		`"userName":"a.b"`: "userName must", `"password":"short"`: "password must", `"fullName":" "`: "fullName must", `"email":"none"`: "email must",
		`"affiliation":""`: "affiliation must", `"interests":["world","WORLD"]`: "2 to", `"interests":["world","Sailing"]`: "not a category",
	} {
		n.answers(400, want, "POST", accountsPath, strings.TrimSuffix(valid, "}")+","+field+"}")
	}
	response, _ := n.request("POST", accountsPath, valid)
	cookie := response.Cookies()[0]
	equal(t, "the cookie", fmt.Sprint(response.StatusCode, cookie.HttpOnly, cookie.Secure, cookie.SameSite == http.SameSiteLaxMode), "201 true false true")
	n.answers(409, "taken", "POST", accountsPath, strings.Replace(valid, "Member", "MEMBER", 1))

	member := n.signIn("mEmBeR", password)
	member.answers(200, `"userName":"Member","fullName":"Test Member","email":"Member@news.example","affiliation":"Desk","interests":["Science","world"],"private":true}`, "GET", mePath, "")
	member.importLines("own", `{"title":"a","category":"Hidden"}`)
	n.importLines("notes", `{"title":"a","category":"Sailing"}`)
	member.answers(400, "not a category", "PATCH", mePath, `{"interests":["world","Hidden"],"private":false}`)
	member.answers(200, `"email":"new@news.example","affiliation":"Port","interests":["world","sailing"],"private":false}`,
		"PATCH", mePath, `{"email":"new@news.example","affiliation":"Port","interests":["world","sailing"],"private":false}`)

	sent := cookie.Name + "=" + cookie.Value
	n.answers(200, `"Member"`, "GET", mePath, "", "Cookie", sent, "Origin", n.Server, "Sec-Fetch-Site", "same-origin")
	for _, header := range [][2]string{{"Origin", "http://localhost:5173"}, {"Sec-Fetch-Site", "same-site"}} {
		n.answers(200, `"operator":true`, "GET", mePath, "", "Cookie", sent, header[0], header[1])
	}
	n.answers(401, "", "GET", mePath, "", "Cookie", cookie.Name+"=wrong")
	db := n.database()
	for _, secret := range []string{password, cookie.Value, member.Token} {
		equal(t, "collections that hold a secret", fmt.Sprint(n.holders(db, secret)), "[]")
	}
}

func TestSignInIsThrottledAlikeForNamesThatExistAndNot(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	n.signUp("known")
	n.signUp("other")
	for attempt := range 11 {
		known, knownBody := n.request("POST", sessionsPath, `{"userName":"known","password":"a wrong guess"}`)
		unknown, unknownBody := n.request("POST", sessionsPath, `{"userName":"unknown","password":"a wrong guess"}`)
		want := map[bool]int{true: 401, false: 429}[attempt < 10]
		equal(t, "the two answers", fmt.Sprint(known.StatusCode, unknown.StatusCode, knownBody), fmt.Sprint(want, want, unknownBody))
	}
	n.answers(429, "", "POST", sessionsPath, fmt.Sprintf(`{"userName":"known","password":%q}`, password))
	n.signIn("other", password)
}

func TestAnIdleSessionEndsDespiteBackgroundRequests(t *testing.T) {
	defer parallel(t)()
	n := serve(t, "NEWSLETT_SESSION_IDLE=8s")
	active := n.signUp("member")
	idle := n.signIn("member", password)
	socket := idle.subscribe()
	eventually(t, "the idle session ends", func() bool {
		active.answers(200, "", "GET", mePath, "")
		response, _ := idle.request("GET", mePath, "", "X-Background", "true")
		return response.StatusCode == 401
	})
	active.answers(200, "", "GET", mePath, "")
	socket.expectEnded()
}

func TestEndingACredentialEndsItsSocketsInEveryService(t *testing.T) {
	defer parallel(t)()
	n, _ := behindProxy(t, "NEWSLETT_MAX_MEMBER_TOKENS=1")
	first := n.signUp("member")
	second, third, script := n.signIn("member", password), n.signIn("member", password), first.scoped("read")
	first.answers(409, "max-member-tokens", "POST", tokensPath, `{"name":"more","scopes":["read"]}`)
	first.answers(400, "scopes must", "POST", tokensPath, `{"name":"more","scopes":["read","account"]}`)
	sockets := map[*newslett][]*socket{}
	for _, caller := range []*newslett{first, second, third, script} {
		sockets[caller] = []*socket{caller.subscribe(), caller.dial("/channels/member.c/ws")}
	}
	ended := func(caller *newslett, status int) {
		t.Helper()
		for _, s := range sockets[caller] {
			s.expectEnded()
		}
		caller.answers(status, "", "GET", mePath, "")
	}

	third.answers(204, "", "DELETE", sessionsPath, "")
	ended(third, 401)
	first.answers(403, "currentPassword", "PATCH", mePath, `{"password":"a new password"}`)
	first.answers(200, "", "PATCH", mePath, fmt.Sprintf(`{"password":"a new password","currentPassword":%q}`, password))
	ended(second, 401)
	ended(first, 200)
	n.answers(401, "", "POST", sessionsPath, fmt.Sprintf(`{"userName":"member","password":%q}`, password))

	must(n.signIn("member", "a new password").Publish(n.ctx, "member.c", "", "still open"))
	sockets[script][1].expect(delivery("member.c", 1, "still open"))
	var tokens []api.Token
	storetest.Must(t, first.Call(n.ctx, "GET", tokensPath, nil, &tokens))
	equal(t, "the listed token", fmt.Sprint(tokens[0].Name, tokens[0].Scopes, tokens[0].Token), "script[read]")
	first.answers(204, "", "DELETE", tokensPath+"/"+tokens[0].ID, "")
	ended(script, 401)
}

func TestARequestUnderWayDoesNotOutliveItsAccount(t *testing.T) {
	defer parallel(t)()
	n := serve(t)
	member := n.signUp("member")
	const body = `{"name":"late","scopes":["read"],"title":"late"}`
	var slow []*terminal
	for _, path := range []string{tokensPath, api.Prefix + "/feed/articles?feed=late"} {
		c := connect(t, n.address)
		c.say(fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n",
			path, member.Token, len(body)), "HTTP/1.1 100…", "\r")
		slow = append(slow, c)
	}
	socket := member.subscribe()
	n.prints("user", "disable", "member")
	socket.expectEnded()
	slow[0].say(body, "HTTP/1.1 401…")
	slow[1].say(body, "HTTP/1.1 503…")
}

func TestTheOperatorManagesMembersFromTheCommandLine(t *testing.T) {
	defer parallel(t)()
	n, site := serve(t, "NEWSLETT_PUBLIC_URL=https://news.example", "NEWSLETT_ALLOW_NETWORKS=127.0.0.1"), newSite(t)
	line := func(arguments ...string) string { return strings.TrimSpace(n.prints(arguments...)) }
	f := form("zanzibar")
	n.answers(403, "invitation", "POST", accountsPath, string(must(json.Marshal(f))))
	f.Invite = line("user", "invite")
	n.with(f.Invite).answers(401, "", "GET", mePath, "")
	member := n.with(n.post(accountsPath, f))
	n.answers(403, "invitation", "POST", accountsPath, string(must(json.Marshal(f))))

	path := strings.TrimPrefix(line("link"), "https://news.example")
	response := must(http.DefaultTransport.RoundTrip(must(http.NewRequest("GET", n.Server+path, nil))))
	response.Body.Close()
	equal(t, "the link's answer", fmt.Sprint(response.StatusCode, response.Cookies()[0].Secure), "303 true")
	n.with(response.Cookies()[0].Value).answers(200, `"operator":true`, "GET", mePath, "")
	n.answers(404, "used", "GET", path, "")

	line("user", "disable", "Zanzibar")
	contains(t, line("user", "list"), "zanzibar", "disabled")
	member.answers(401, "", "GET", mePath, "")
	n.answers(401, "", "POST", sessionsPath, fmt.Sprintf(`{"userName":"zanzibar","password":%q}`, password))
	line("user", "enable", "zanzibar")
	member = n.signIn("zanzibar", line("user", "reset-password", "zanzibar"))

	member.follow(api.Feed{Name: "feed", URL: site.Serve("/quokka", rss("quokka"))})
	member.add("quokka notes", "note", "quokka")
	must(member.Publish(n.ctx, "zanzibar.quokka", "", "quokka"))
	member.answers(201, "", "POST", "/notifications/zanzibar.phone", "")
	db := n.database()
	equal(t, "collections that hold the member's words", len(n.holders(db, "quokka")) >= 7, true)
	line("user", "delete", "zanzibar")
	eventually(t, "the member is erased", func() bool { return len(n.holders(db, "quokka")) == 0 && len(n.holders(db, "zanzibar@")) == 0 })
	eventually(t, "the name is free", func() bool { return !slices.Contains(n.holders(db, "zanzibar"), "account") })
	equal(t, "the device", n.polls("zanzibar.phone"), "404")
	n.signInAsOperator()
	again := n.signUp("zanzibar")
	again.expect("")
	equal(t, "the first id of a channel of the same name", must(again.Publish(n.ctx, "zanzibar.quokka", "", "x")).ID, 1)
}
