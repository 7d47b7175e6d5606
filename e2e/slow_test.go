package e2e

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

// laggard is a client that says something and then neither writes nor reads.
type laggard struct {
	name, says string
	// dropped is set if the server must not wait for it for ever.
	dropped bool
}

func head(method, path string, headers ...string) string {
	return strings.Join(append([]string{method + " " + path + " HTTP/1.1", "Host: localhost"}, headers...), "\r\n") + "\r\n\r\n"
}

func upgrade(path string, headers ...string) string {
	return head("GET", path, append(headers, "Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==")...)
}

// frame is a short text frame, masked with zeros.
func frame(text string) string {
	return "\x81" + string([]byte{0x80 | byte(len(text))}) + "\x00\x00\x00\x00" + text
}

// laggards returns those of each port.
func laggards(m *measured, front *newslett, token string) map[string][]laggard {
	const promised = "Content-Length: 1000"
	notifier := []laggard{
		{"silent", "", true},
		{"half a header", "GET /status HTTP/1.1\r\nHost: loc", true},
		{"half a message", head("POST", "/publish/c", promised) + "half", true},
		{"half a body that nobody wants", head("GET", "/notifications/d", promised) + "half", true},
		{"half a body for no route", head("POST", "/publish/c/d", promised) + "half", true},
		{"a channel's events unread", head("GET", "/channels/flood/sse?since=0"), false},
		{"a channel's socket unread", upgrade("/channels/flood/ws?since=0"), false},
	}
	all := append([]laggard{
		{"half a JSON body", head("POST", feedsPath, promised) + "{", true},
		{"half a chunk", head("POST", feedsPath, "Transfer-Encoding: chunked") + "ff\r\n{", true},
		{"half an import", head("POST", api.Prefix+"/feed/articles?feed=slow", promised) + "{", true},
		{"half a form", head("POST", "/start", "Content-Type: application/x-www-form-urlencoded", promised) + "a=", true},
		{"half a body with a wrong token", head("POST", feedsPath, "Authorization: Bearer wrong", promised) + "{", true},
		{"answers unread", strings.Repeat(head("GET", api.Prefix+"/articles/1"), 20), true},
		{"matches unread", head("GET", api.Prefix+"/search/stream?q=flood&since=0"), true},
		{"a socket's matches unread", upgrade("/subscribe") + frame(`{"op":"subscribe","id":1,"query":"flood"}`), true},
		{"half a frame", upgrade("/subscribe") + frame("flood")[:8], false},
		{"half a chat frame", upgrade(api.ChatSocketPath, "Authorization: Bearer "+token) + frame("{ }")[:8], false},
	}, notifier...)
	return map[string][]laggard{
		m.address: all, front.address: all, m.publish: notifier,
		m.channels: {{"silent", "", false}, {"half a line", "list\npublish c ha", false}, {"messages unread", "subscribe flood 0\n", false}},
		m.reader:   {{"silent", "", true}, {"half a login", `{"msgType":"_#LOG`, true}},
	}
}

func TestSlowAndHalfOpenClientsDelayNobodyAndLeaveNothingBehind(t *testing.T) {
	defer parallel(t)()
	m, upstreams := serveMeasured(t, "NEWSLETT_BEHIND_NGINX=true"), map[string][]string{}
	for _, service := range services {
		upstreams[service] = []string{m.address}
	}
	front, member := proxy(t, upstreams), m.join("member")
	ports := map[string]string{m.address: "HTTP", front.address: "nginx", m.publish: "the notifier's HTTP", m.channels: "channels", m.reader: "the reader socket"}
	m.flood()
	before := m.goroutines()

	type held struct {
		laggard
		conn *net.TCPConn
	}
	var holding []held
	for address, kinds := range laggards(m, front, member.Token) {
		for _, l := range kinds {
			l.name = ports[address] + ", " + l.name
			for i := range 4 {
				conn := connect(t, address).Conn.(*net.TCPConn)
				must(io.WriteString(conn, l.says))
				if i == 0 { // it will say no more, but stays open
					storetest.Must(t, conn.CloseWrite())
					holding = append(holding, held{laggard{}, conn})
				} else {
					holding = append(holding, held{l, conn})
				}
			}
		}
	}
	eventually(t, "they are being served", func() bool { return m.goroutines() > before+len(holding)/4 })
	m.servesEveryPort(front)

	if *heavy {
		time.Sleep(100 * time.Second) // past every timeout
		m.servesEveryPort(front)
		var draining sync.WaitGroup
		var kept sync.Map
		for _, h := range holding {
			if h.dropped {
				draining.Go(func() {
					storetest.Must(t, h.conn.SetReadDeadline(time.Now().Add(20*time.Second)))
					if _, err := io.Copy(io.Discard, h.conn); errors.Is(err, os.ErrDeadlineExceeded) {
						if _, told := kept.LoadOrStore(h.name, true); !told {
							t.Errorf("%s: the server still waits", h.name)
						}
					}
				})
			}
		}
		draining.Wait()
	}
	t.Logf("%d connections; %d goroutines, from %d; %d MiB", len(holding), m.goroutines(), before, m.checkMemory("slow clients"))
	for _, h := range holding {
		_ = h.conn.SetLinger(0) // a reset, as from a machine that has restarted; the server may have been first
		h.conn.Close()
	}
	// nginx keeps some connections to use again, and the driver has more.
	eventually(t, "their goroutines have ended", func() bool { return m.goroutines() < before+30 })
}

// flood stores more articles and messages than the buffers of a connection hold.
func (m *measured) flood() {
	m.add("flood", "long", padded("@", "ebb ", 1<<20))
	var lines strings.Builder
	for i := range 4000 {
		fmt.Fprintf(&lines, `{"title":"flood %d %s"}`+"\n", i, letters(4000))
	}
	must(m.ImportArticles(m.ctx, "flood", "", strings.NewReader(lines.String())))
	storetest.Must(m.t, counted(8, func(int) error { return errorOf(m.Publish(m.ctx, "flood", "", letters(60_000))) })(250))
}

func (m *measured) servesEveryPort(front *newslett) {
	for _, n := range []*newslett{m.newslett, front} {
		socket, word := n.subscribe(), fmt.Sprint("w", time.Now().UnixNano())
		socket.send("%s", word)
		n.add("notes", word, "news")
		socket.expect(link(word))
		socket.Close()
	}
	worker := connect(m.t, m.channels)
	defer worker.Close()
	worker.say("subscribe flood", "…Joined…")
	at(m.t, m.publish).answers(200, "published", "POST", "/publish/flood", "more")
	worker.expect(`…"body":"more"}`)
	connect(m.t, m.reader).login("member", password, true).Close()
}

func (m *measured) goroutines() int {
	_, page := m.request("GET", "/metrics", "")
	return must(strconv.Atoi(regexp.MustCompile(`go_goroutines\{.*\} (\d+)`).FindStringSubmatch(page)[1]))
}

func TestASlowFeedHasThirtySeconds(t *testing.T) {
	needsHeavy(t)
	defer parallel(t)()
	n, site := serve(t), newSite(t)
	dribble := func(seconds int) api.FeedHealth {
		name := fmt.Sprint(seconds)
		return n.follow(api.Feed{Name: name, URL: site.Handle("/"+name, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, harness.RSS(story("slow", "tide")))
			for range seconds {
				fmt.Fprint(w, " ")
				w.(http.Flusher).Flush()
				time.Sleep(time.Second)
			}
		})})
	}
	equal(t, "articles after 28 seconds", dribble(28).Articles, 1)
	contains(t, dribble(32).LastError, "fetch-timeout")
}
