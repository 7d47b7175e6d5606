package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/mail"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

// status answers with a code, and then with a body and headers in pairs, if there are any.
func status(code int, bodyAndHeaders ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 1; i < len(bodyAndHeaders); i += 2 {
			w.Header().Set(bodyAndHeaders[i], bodyAndHeaders[i+1])
		}
		if w.WriteHeader(code); len(bodyAndHeaders) > 0 {
			_, _ = io.WriteString(w, bodyAndHeaders[0])
		}
	}
}

func (n *newslett) awaitDelivery(id, state string) api.Delivery {
	n.t.Helper()
	var log []api.Delivery
	eventually(n.t, "a delivery is "+state, func() bool {
		log = must(n.Deliveries(n.ctx, id, "")).Deliveries
		return len(log) > 0 && log[0].State == state && log[0].Attempts > 0
	})
	return log[0]
}

func TestADeliveryIsRetriedUnderOneIDAndDelaysNoOther(t *testing.T) {
	defer parallel(t)()
	n, r := serve(t), newReceiver(t)
	w := n.wire("port")
	r.Answer("/hangs", func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
	r.Answer("/busy/hunter2", status(429, "hunter2", "Retry-After", "4"))
	r.Answer("/gone", status(410))
	r.Answer("/moved", status(307, "", "Location", "/elsewhere"))
	busy := n.alert(api.Alert{Name: "busy", Query: "ferry", To: r.hook("/busy/hunter2")})
	gone := n.alert(api.Alert{Name: "gone", Query: "ferry", To: r.hook("/gone")})
	n.alert(api.Alert{Name: "others", Query: "ferry", To: append(append(r.hook("/hangs"), r.hook("/moved")...), r.hook("/works")...)})

	w.publish(story("a", "ferry"))
	r.expect("/works", 1, "a")
	contains(t, n.awaitDelivery(busy.ID, api.DeliveryPending).LastError, "429")
	contains(t, must(n.Alert(n.ctx, busy.ID)).LastError, "webhook: ", "answered 429")
	r.Answer("/busy/hunter2", nil)
	w.publish(story("b", "ferry"))
	r.expect("/works", 2, "b")
	w.publish(story("c", "ferry"))
	r.expect("/works", 3, "c")
	equal(t, "requests to the one that hangs", len(r.Posts("/hangs")), 1)
	log := n.process.Stderr.String()
	n.stop()
	n.start()

	first, second := r.post("/busy/hunter2", 1), r.post("/busy/hunter2", 2)
	equal(t, "the retry", string(second.Body), string(first.Body))
	equal(t, "its id", second.Header.Get("webhook-id"), first.Header.Get("webhook-id"))
	equal(t, "Retry-After was honoured", second.At.Sub(first.At) >= 4*time.Second, true)
	r.expect("/busy/hunter2", 3, "b c")
	n.awaitDelivery(busy.ID, api.DeliveryDelivered)
	equal(t, "lastError once it works", must(n.Alert(n.ctx, busy.ID)).LastError, "")
	equal(t, "redirects followed", len(r.Posts("/elsewhere")), 0)
	_, deliveries := n.request("GET", api.AlertsPath+"/"+busy.ID+"/deliveries", "")
	equal(t, "the secret is in a log", strings.Contains(log+deliveries, "hunter2"), false)

	r.Answer("/mistyped", status(404))
	mistyped := n.alert(api.Alert{Name: "mistyped", Query: "tram", To: r.hook("/mistyped")})
	w.publish(story("d", "tram"))
	lost := n.awaitDelivery(mistyped.ID, api.DeliveryPending)
	contains(t, must(n.TestAlert(n.ctx, mistyped.ID, api.AlertTest{})).Deliveries[0].LastError, "404")
	mistyped.To = r.hook("/corrected")
	must(n.ReplaceAlert(n.ctx, mistyped.ID, mistyped.Alert))
	equal(t, "the id at the corrected address", r.expect("/corrected", 1, "d").ID, lost.ID)

	failed := n.awaitDelivery(gone.ID, api.DeliveryFailed)
	r.Answer("/gone", nil)
	must(n.Redeliver(n.ctx, gone.ID, failed.ID))
	eventually(t, "it is sent again under its id", func() bool {
		count := 0
		for _, p := range r.Posts("/gone") {
			count += strings.Count(p.Header.Get("webhook-id"), failed.ID)
		}
		return count == 2
	})
}

const hostile = "@everyone <!channel> <b>*bold*</b> [x](https://evil.example) =?utf-8?q?=0A?=\r\nBcc: evil@news.example"

func hostileItem() harness.Item {
	return harness.Item{GUID: "hostile", Link: link("hostile"), Title: strings.ReplaceAll(hostile, "<", "&lt;"), Content: "A ferry &lt;@U123&gt; sank."}
}

func TestEachChatServiceGetsPlainTextWithinItsLimits(t *testing.T) {
	defer parallel(t)()
	n, r := serve(t), newReceiver(t)
	w := n.wire("port")
	const telegram = "/bot1:hunter2/sendMessage"
	saved := n.alert(api.Alert{Name: "Ferries", Query: "ferry", To: []api.Destination{
		{Type: api.ToSlack, URL: r.URL + "/slack"}, {Type: api.ToDiscord, URL: r.URL + "/discord"}, {Type: api.ToNtfy, URL: r.URL + "/ntfy", Token: "tk_a"},
		{Type: api.ToTelegram, URL: r.URL, Token: "1:hunter2", ChatID: "42"}, {Type: api.ToChannel, Channel: "news"}, {Type: api.ToDevice, Device: "phone"},
	}})
	channel := n.dial("/channels/news/ws?since=0")
	w.publish(hostileItem())

	type discord struct {
		Content         string
		AllowedMentions struct{ Parse []string } `json:"allowed_mentions"`
		Embeds          []struct {
			Title, URL, Description string
			Footer                  struct{ Text string }
		}
	}
	var fromTelegram struct {
		Text   string
		ChatID string `json:"chat_id"`
	}
	var fromDiscord discord
	var fromSlack any
	read := func(nth int) {
		fromDiscord = discord{}
		storetest.Must(t, json.Unmarshal(r.post("/slack", nth).Body, &fromSlack))
		storetest.Must(t, json.Unmarshal(r.post("/discord", nth).Body, &fromDiscord))
		storetest.Must(t, json.Unmarshal(r.post(telegram, nth).Body, &fromTelegram))
	}
	read(1)
	ntfy := r.post("/ntfy", 1)
	for service, text := range map[string]string{"slack": fmt.Sprint(fromSlack), "discord": fmt.Sprint(fromDiscord), "telegram": fromTelegram.Text} {
		contains(t, text, "everyone", "port", "sank.", link("hostile"))
		if smuggled := regexp.MustCompile(`@everyone|<!channel|<@U|<b>\*`).FindString(text); smuggled != "" {
			t.Errorf("%s got %s in %q", service, smuggled, text)
		}
	}
	contains(t, fromDiscord.Embeds[0].Title, `\*bold\*`, `\[x\]`)
	equal(t, "Discord may mention", fmt.Sprint(fromDiscord.AllowedMentions.Parse != nil, r.post("/discord", 1).Query), "truewait=true")
	equal(t, "the chat", fromTelegram.ChatID, "42")
	title := must(new(mime.WordDecoder).DecodeHeader(ntfy.Header.Get("Title")))
	equal(t, "ntfy's headers", fmt.Sprint(like(title, "Ferries: …everyone…Bcc: evil…"), strings.Contains(title, "\n"), ntfy.Header["Bcc"], ntfy.Header["Authorization"]), "true false [] [Bearer tk_a]")
	channel.expect(`{"command":"publish","channel":"news","id":1,"action":"alert","body":{"id":"…","alert":{"id":"` + saved.ID + `…sank.…`)
	eventually(t, "the device is told", func() bool { return n.status("GET", "/notifications/phone/"+saved.ID, "", false) == 200 })

	var burst []harness.Item
	for i := range 60 {
		burst = append(burst, harness.Item{GUID: fmt.Sprint(i), Link: link(fmt.Sprint(i, strings.Repeat("x", 400))), Title: fmt.Sprint(i, strings.Repeat(" *🙂&", 500)), Content: strings.Repeat("ferry 🙂🙂🙂🙂🙂🙂🙂🙂 ", 60)})
	}
	w.publish(burst...)
	read(2)
	units := func(s string) int { return len(utf16.Encode([]rune(s))) }
	total := 0
	for _, e := range fromDiscord.Embeds {
		total += units(e.Title + e.Description + e.Footer.Text)
		equal(t, "an embed's title fits", units(e.Title) <= 256, true)
	}
	equal(t, "they fit", fmt.Sprint(total <= 6000, len(fromDiscord.Embeds) <= 10, units(fromTelegram.Text) <= 4096, len(r.post("/ntfy", 2).Body) <= 4096, len(r.post("/slack", 2).Body) <= 12_000), "true true true true true")
	contains(t, fromDiscord.Content, "Ferries: 60 new stories", fmt.Sprintf("And %d more: <%s/alerts/%s>", 60-len(fromDiscord.Embeds), n.Server, saved.ID))
	channel.expect(`{"command":"publish","channel":"news","id":2,…"articles":[2,3,…,61]…`)

	r.Answer("/slack", status(404, "no_service"))
	r.Answer("/discord", status(429, `{"message":"You are being rate limited.","retry_after":64.5}`))
	r.Answer(telegram, status(429, `{"ok":false,"description":"Too Many Requests for hunter2","parameters":{"retry_after":90}}`))
	w.publish(story("last", "ferry"))
	eventually(t, "each failure is told", func() bool {
		return like(must(n.Alert(n.ctx, saved.ID)).LastError, "slack: …no_service; discord: …rate limited.; telegram: …Requests for …")
	})
	eventually(t, "each is handled as its service asks", func() bool {
		got := map[string]string{}
		for _, d := range must(n.Deliveries(n.ctx, saved.ID, "")).Deliveries[:6] {
			got[d.Type] = fmt.Sprint(d.State, d.NextAttempt.Sub(d.Created) > time.Minute, strings.Contains(d.LastError, "hunter2"))
		}
		return got["slack"] == "failedfalse false" && got["discord"] == "pendingtrue false" && got["telegram"] == "pendingtrue false"
	})
}

type letter struct {
	harness.Letter
	header     mail.Header
	text, html string
}

func readLetter(l harness.Letter) letter {
	m := must(mail.ReadMessage(strings.NewReader(l.Raw)))
	_, parameters, _ := mime.ParseMediaType(m.Header.Get("Content-Type"))
	parts := multipart.NewReader(m.Body, parameters["boundary"])
	next := func() string { return string(must(io.ReadAll(must(parts.NextPart())))) }
	return letter{l, m.Header, next(), next()}
}

func newMailServer(t *testing.T) *harness.MailServer {
	s := must(harness.NewMailServer())
	t.Cleanup(func() { s.Close() })
	return s
}

func TestMailGoesOnlyToAConfirmedAddressUntilItUnsubscribes(t *testing.T) {
	defer parallel(t)()
	post, r := newMailServer(t), newReceiver(t)
	n := serve(t, "NEWSLETT_SMTP_URL=smtp://alerts%40news.example:hunter2@"+post.Addr().String())
	nth := func(count int) letter {
		t.Helper()
		eventually(t, fmt.Sprint("letter ", count), func() bool { return len(post.Letters()) >= count })
		return readLetter(post.Letters()[count-1])
	}
	w, member, nobody := n.wire("port"), n.signUp("member"), n.with("")
	to := []api.Destination{{Type: api.ToEmail, Address: "reader@news.example"}}
	saved := member.alert(api.Alert{Name: "Buy pills", Query: "ferry", To: to})
	member.alert(api.Alert{Name: "another", Query: "tram", To: to})
	equal(t, "unconfirmed", saved.To[0].Unconfirmed, true)
	asked := nth(1)
	equal(t, "the request has the member's words", strings.Contains(asked.Raw, "pills"), false)
	confirm := regexp.MustCompile(api.AlertsPath + `/mail/\w+`).FindString(asked.text)
	nobody.answers(200, "Confirm your address", "GET", confirm, "")
	contains(t, must(member.TestAlert(n.ctx, saved.ID, api.AlertTest{})).Deliveries[0].LastError, "not confirmed")
	nobody.answers(200, "You are subscribed", "POST", confirm, "")
	equal(t, "unconfirmed", must(member.Alert(n.ctx, saved.ID)).To[0].Unconfirmed, false)

	post.Refuse("451 try later")
	w.publish(hostileItem())
	pending := member.awaitDelivery(saved.ID, api.DeliveryPending)
	contains(t, pending.LastError, "try later")
	post.Refuse("")
	l := nth(2)
	subject := must(new(mime.WordDecoder).DecodeHeader(l.header.Get("Subject")))
	equal(t, "the envelope", fmt.Sprint(l.Recipients, l.header["Bcc"], l.Login != "", l.header.Get("From")), `[reader@news.example] [] true"Newslett" <alerts@news.example>`)
	equal(t, "the subject", like(subject, "Buy pills: @everyone <!channel>…") && !strings.Contains(subject, "\n"), true)
	equal(t, "its id", l.header.Get("Message-Id"), "<"+pending.ID+"@localhost>")
	contains(t, l.text, "<b>*bold*</b>", "port: A ferry <@U123> sank.", link("hostile"))
	contains(t, l.html, "&lt;b&gt;*bold*&lt;/b&gt;", `href="`+link("hostile")+`"`)

	equal(t, "one click", l.header.Get("List-Unsubscribe-Post"), "List-Unsubscribe=One-Click")
	unsubscribe := strings.TrimPrefix(strings.Trim(l.header.Get("List-Unsubscribe"), "<>"), n.Server)
	nobody.answers(200, "You are subscribed", "GET", unsubscribe, "")
	nobody.answers(200, "You are unsubscribed", "POST", unsubscribe, "--x\r\n\r\nOne-Click\r\n--x--", "Content-Type", "multipart/form-data; boundary=x")
	must(member.ReplaceAlert(n.ctx, saved.ID, saved.Alert))
	n.alert(api.Alert{Name: "operator", Query: "ferry", To: append(r.hook("/"), api.Destination{Type: api.ToEmail, Address: "desk@news.example"})})
	w.publish(story("after", "ferry tram"))
	equal(t, "the next letter", fmt.Sprint(nth(3).Recipients), "[desk@news.example]")
	w.publish(story("later", "ferry tram"))
	equal(t, "and the one after", fmt.Sprint(nth(4).Recipients), "[desk@news.example]")

	var many []api.Destination
	for i := range 11 {
		many = append(many, api.Destination{Type: api.ToEmail, Address: fmt.Sprint(i, "@news.example")})
	}
	member.answers(429, "addresses a day", "POST", api.AlertsPath, string(must(json.Marshal(api.Alert{Name: "a", Query: "a", To: many}))))
}
