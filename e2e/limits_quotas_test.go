package e2e

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/wake"
)

func needsHeavy(t *testing.T) {
	if !*heavy {
		t.Skip("it runs only with -heavy; other tests try these limits at lower settings")
	}
}

func TestLimitsOfAMember(t *testing.T) {
	needsHeavy(t)
	defer parallel(t)()
	m, site := serveMeasured(t, loopbackAllowed), newSite(t)
	a := m.join("a")
	m.holds("tokens", 100, "max-member-tokens", counted(4, func(int) error {
		return errorOf(a.MakeToken(m.ctx, api.TokenRequest{Name: "t", Scopes: []string{"read"}}))
	}))
	m.holds("channels", 1000, "max-member-channels", counted(8, func(i int) error { return errorOf(a.Publish(m.ctx, fmt.Sprint("a.", i), "", "x")) }))
	m.holds("devices", 1000, "max-member-devices", counted(8, func(i int) error { return a.Notify(m.ctx, fmt.Sprint("a.", i), "") }))
	m.holds("alerts", 1000, "max-member-alerts", counted(2, func(i int) error {
		return errorOf(a.AddAlert(m.ctx, api.Alert{Name: fmt.Sprint(i), Query: fmt.Sprint("w", i)}))
	}))
	listener := m.join("listener")
	m.holds("streams", 200, "429", counted(8, func(int) error {
		conn, refusal, err := websocket.DefaultDialer.Dial("ws://"+m.address+"/subscribe", http.Header{"Authorization": {"Bearer " + listener.Token}})
		if err == nil {
			t.Cleanup(func() { conn.Close() })
		} else if refusal != nil {
			err = fmt.Errorf("%w: %s", err, refusal.Status)
		}
		return err
	}))
	var post api.Post
	m.holds("posts", 10_000, "max-member-posts", counted(1, func(int) error {
		added, err := a.AddPost(m.ctx, "a", api.NewPost{Text: "x"})
		if err == nil {
			post = added
		}
		return err
	}))
	m.holds("a post's comments", 500, "max-post-comments", counted(1, func(int) error { return errorOf(a.AddComment(m.ctx, post.ID, "x")) }))

	imported := 0
	m.holds("imported articles", 1_000_000, "max-member-imported", func(size int) error {
		var lines strings.Builder
		for ; imported < size; imported++ {
			fmt.Fprintf(&lines, `{"title":"note %d"}`+"\n", imported)
		}
		return errorOf(a.ImportArticles(m.ctx, "notes", "", strings.NewReader(lines.String())))
	})
	m.holds("likes", 10_000, "max-member-likes", counted(1, func(i int) error { return a.Like(m.ctx, uint32(i+1)) }))
	m.holds("feeds", 5000, "max-member-feeds", counted(1, func(i int) error {
		return listener.AddFeed(m.ctx, api.Feed{Name: fmt.Sprint(i), URL: site.Serve(fmt.Sprint("/", i), rss())})
	}))
}

func TestLimitsOfOneConnection(t *testing.T) {
	needsHeavy(t)
	defer parallel(t)()
	m := serveMeasured(t)
	socket, worker := m.subscribe(), connect(t, m.channels)
	m.holds("a socket's queries", 1000, "max-socket-queries", counted(1, func(i int) error {
		socket.send(`{"op":"subscribe","id":%d,"query":"w%[1]d"}`, i)
		return unless(socket.read(), `"live"`)
	}))
	m.holds("a connection's channels", 1000, "max-socket-channels", counted(1, func(i int) error {
		worker.say(fmt.Sprint("subscribe s", i))
		return unless(worker.read(), "Joined")
	}))
}

func TestLimitsOfFriendsAndChats(t *testing.T) {
	needsHeavy(t)
	defer parallel(t)()
	m := serveMeasured(t)
	host, others := m.join("host"), make([]member, 1001)
	for i := range others {
		others[i] = m.join(fmt.Sprint("m", i))
	}
	m.holds("friends", 1000, "max-friends", counted(1, func(i int) error {
		if _, err := host.Befriend(m.ctx, others[i].name); err != nil {
			return err
		}
		return errorOf(others[i].Befriend(m.ctx, host.name))
	}))
	bring := func(other member, into string) (api.Chat, error) {
		invitation, err := host.InviteToChat(m.ctx, api.ChatInvite{UserName: other.name, Chat: into})
		if err != nil {
			return api.Chat{}, err
		}
		return other.AcceptChat(m.ctx, invitation.ID)
	}
	private := host.bring(others[0], "")
	group := host.bring(others[1], private)
	m.holds("a chat's members", 50, "max-chat-members", counted(1, func(i int) error {
		if i < 3 { // they began it
			return nil
		}
		return errorOf(bring(others[i], group))
	}))
	m.holds("chats", 100, "max-member-chats", counted(1, func(i int) error {
		if i < 2 { // those above
			return nil
		}
		return errorOf(bring(others[i], ""))
	}))
}

func TestLimitsOfOneAddressInPublicMode(t *testing.T) {
	defer parallel(t)()
	certFile, keyFile, trusting := certificate(t)
	m := serveMeasured(t, "NEWSLETT_PUBLIC_URL=https://news.example", "NEWSLETT_TLS_CERT="+certFile, "NEWSLETT_TLS_KEY="+keyFile)
	m.holds("connections", 256, "closed", counted(4, func(i int) error {
		conn, err := tls.Dial("tcp", []string{m.channels, m.reader}[i%2], trusting)
		if err != nil {
			return fmt.Errorf("closed: %w", err)
		}
		t.Cleanup(func() { conn.Close() })
		return nil
	}))
	if *heavy { // a busy machine would not make them within the minute
		m.holds("thousands of requests", 6, "max-request-rate", counted(1, func(int) error {
			return counted(2, func(int) error { return m.Call(m.ctx, "GET", api.SamplePath, nil, nil) })(1000)
		}))
	}
}

func TestLimitsOfAChatsHistory(t *testing.T) {
	needsHeavy(t)
	defer parallel(t)()
	m := serveMeasured(t)
	host, guest := m.join("host"), m.join("guest")
	host.befriend(guest)
	chat := host.bring(guest, "")
	first := host.say(chat, "first")
	say := counted(64, func(int) error { return errorOf(host.SendChatMessage(m.ctx, chat, "more")) })
	m.holds("a chat's messages", 100_000, "dropped", func(size int) error {
		if err := say(size - 1); err != nil {
			return err
		}
		for cursor := ""; ; {
			page, err := host.ChatMessages(m.ctx, chat, 100, cursor)
			switch {
			case err != nil || page.Messages[0].ID == first:
				return err
			case page.Next == nil:
				return errors.New("the first was dropped")
			}
			cursor = *page.Next
		}
	})
}

func TestLimitsOfFetchesAtOnce(t *testing.T) {
	needsHeavy(t)
	defer parallel(t)()
	for _, c := range []struct{ feeds, hosts, want int }{{32, 32, 32}, {33, 33, 32}, {4, 1, 4}, {5, 1, 4}} {
		m, sites := serveMeasured(t), make([]*harness.Site, c.hosts)
		for i := range sites {
			sites[i] = newSite(t)
		}
		var asked, beforeAnyAnswer atomic.Int64
		var list strings.Builder
		for i := range c.feeds {
			fmt.Fprintf(&list, `<outline xmlUrl="%s" text="%d"/>`, sites[i%c.hosts].Handle(fmt.Sprint("/", i), func(w http.ResponseWriter, req *http.Request) {
				asked.Add(1)
				wake.Sleep(req.Context(), time.Second) // any longer, and a request could count as late and give up its place
				beforeAnyAnswer.CompareAndSwap(0, asked.Load())
				fmt.Fprint(w, rss())
			}), i)
		}
		must(m.ImportOPML(m.ctx, strings.NewReader("<opml><body>"+list.String()+"</body></opml>"), ""))
		if result := must(m.Refresh(m.ctx, "")); result.Feeds != c.feeds || result.Failed > 0 || beforeAnyAnswer.Load() != int64(c.want) {
			t.Errorf("%d feeds on %d hosts: %+v, and %d at once, want %d", c.feeds, c.hosts, result, beforeAnyAnswer.Load(), c.want)
		}
	}
}
