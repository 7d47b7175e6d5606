package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/storetest"
)

// terminal is a connection to the channels' TCP port.
type terminal struct {
	net.Conn
	lines *bufio.Reader
	t     *testing.T
}

func connect(t *testing.T, address string) *terminal {
	conn := must(net.Dial("tcp", address))
	t.Cleanup(func() { conn.Close() })
	return &terminal{conn, bufio.NewReader(conn), t}
}

func (c *terminal) read() string {
	c.t.Helper()
	deadlineErr := c.SetReadDeadline(time.Now().Add(time.Minute))
	line, err := c.lines.ReadString('\n')
	storetest.Must(c.t, errors.Join(deadlineErr, err))
	return strings.TrimSuffix(line, "\n")
}

func (c *terminal) expect(lines ...string) {
	c.t.Helper()
	for _, want := range lines {
		if got := c.read(); !like(got, want) {
			c.t.Fatalf("got the line %.300s, want %s", got, want)
		}
	}
}

// say types a command as telnet would.
func (c *terminal) say(command string, replies ...string) {
	c.t.Helper()
	must(io.WriteString(c, command+"\r\n"))
	c.expect(replies...)
}

func (c *terminal) expectClosed() {
	c.t.Helper()
	rest, err := io.ReadAll(c.lines)
	equal(c.t, "after the last reply", fmt.Sprint(string(rest), err), "<nil>")
}

func delivery(channel string, id int, body string) string {
	return fmt.Sprintf(`{"command":"publish","channel":%q,"id":%d,"action":"","body":%q}`, channel, id, body)
}

func TestChannelsOverEveryTransport(t *testing.T) {
	defer parallel(t)()
	a, b := notifiers(t)
	worker, publisher := connect(t, a.tcp), connect(t, b.tcp)
	worker.say("list", `{"command":"list","body":"channel list: \n","channels":[]}`)
	for range 2 {
		worker.say("subscribe jobs", `{"command":"subscribe","channel":"jobs","body":"Joined channel jobs successfully"}`)
	}
	worker.say("SUBSCRIBE  alerts", "…Joined…")
	publisher.say("list", `{"command":"list","body":"channel list: \n(0) alerts\n(1) jobs\n","channels":["alerts","jobs"]}`)
	b.answers(200, `{"channels":["alerts","jobs"]}`, "GET", "/channels", "")
	socket := b.dial("/channels/jobs/ws")
	storetest.Must(t, socket.WriteControl(websocket.PingMessage, nil, time.Time{})) // it must outlast the restart below

	publisher.say("publish jobs two  words", `{"command":"publish","channel":"jobs","body":"Published message on Channel jobs successfully"…`)
	a.own.answers(200, `{"body":"Message published","id":2}`, "POST", "/publish/jobs", "{\n \"action\": \"build\", \"body\": {\"n\": 12345678901234567890}}")
	b.own.answers(200, `"id":3`, "POST", "/publish/jobs", "a line\nand <another>")
	b.answers(200, `"id":4`, "POST", "/publish/jobs", `{"level":3}`)
	b.answers(200, `"id":5`, "POST", "/publish/jobs", strings.Repeat("x", 64<<10))
	all := []string{
		delivery("jobs", 1, "two  words"),
		`{"command":"publish","channel":"jobs","id":2,"action":"build","body":{"n":12345678901234567890}}`,
		delivery("jobs", 3, "a line\nand <another>"),
		`{"command":"publish","channel":"jobs","id":4,"action":"","body":{"level":3}}`,
		delivery("jobs", 5, "xxx…"),
	}
	worker.expect(all...)
	socket.expect(all...)
	worker.say("unsubscribe jobs", `{"command":"unsubscribe","channel":"jobs","body":"unsubscribe jobs successfully"}`)
	publisher.say("publish jobs unheard\r\npublish alerts heard", "…Published…", "…Published…")
	worker.expect(delivery("alerts", 1, "heard"))

	a.crashAndRestart()
	time.Sleep(time.Second) // the library's deadline for that pong
	connect(t, a.tcp).say("subscribe jobs 3", "…Joined…", all[3], all[4], delivery("jobs", 6, "unheard"))
	a.answers(200, `"id":7`, "POST", "/publish/jobs", "after")
	socket.expect(delivery("jobs", 6, "unheard"), delivery("jobs", 7, "after"))
}

func TestACommandNeedsNoLineEndButMayArriveInPieces(t *testing.T) {
	defer parallel(t)()
	a, _ := notifiers(t)
	old := connect(t, a.tcp)
	for _, step := range [][2]string{
		{"subscribe jobs", "…Joined channel jobs…"}, {`publish other {"action":"a","body":"}"}`, "…Published…"},
		{"publish other some text", "…Published…"}, {"list", "…channel list…"}, {"hello", `{"error":"unknown command"…`},
	} {
		must(io.WriteString(old, step[0]))
		old.expect(step[1])
	}
	slow := connect(t, a.tcp)
	for _, piece := range []string{"\xff\xfd\x03publish jobs he", "llo wor", "ld\r", "\n"} {
		must(io.WriteString(slow, piece))
		time.Sleep(50 * time.Millisecond) // so that each piece arrives alone
	}
	slow.expect("…Published…")
	old.expect(delivery("jobs", 1, "hello world"))

	must(io.WriteString(slow, "publish jobs hel"))
	must(io.WriteString(old, "publish jobs "+strings.Repeat("x", 80<<10)))
	old.expect("…max-message-bytes…")
	time.Sleep(4 * time.Second) // longer than any silence that ends a command
	slow.say("lo", "…Published…")
	must(io.WriteString(old, "list"))
	old.expect(delivery("jobs", 2, "hello"), "…channel list…")
}

func TestBadInputGetsAClearReplyAndNobodyElseNotices(t *testing.T) {
	defer parallel(t)()
	a, _ := notifiers(t, "NEWSLETT_MAX_SOCKET_CHANNELS=1")
	bystander, c := connect(t, a.tcp), connect(t, a.tcp)
	bystander.say("subscribe jobs", "…Joined…")
	for command, want := range map[string]string{
		"shout": "not a command", "subscribe": "channel's name", "subscribe a/b": "channel's name", "publish jobs": "is empty",
		`publish jobs {"body":`: "not valid", `publish jobs {"action":1}`: "action must be", "\x00\xfe\x01junk": "not UTF-8",
		"subscribe jobs soon": "since must be", "subscribe jobs 1": "no id above 0",
		"publish jobs " + strings.Repeat("x", 64<<10+1): "max-message-bytes", "publish jobs " + strings.Repeat("x", 3<<20): "max-message-bytes",
	} {
		c.say(command, `{"error":"…","body":"…`+want+`…"}`)
	}
	c.say("subscribe one\r\nsubscribe two", "…Joined…", "…max-socket-channels…")
	for _, target := range []string{"/", "/" + strings.Repeat("x", 100<<10)} {
		browser := connect(t, a.tcp)
		browser.say("POST "+target+" HTTP/1.1\r\nHost: localhost\r\n\r\npublish jobs smuggled", `{"error":"wrong protocol"…`)
		browser.expectClosed()
	}
	c.say("auth Bearer wrong\r\npublish jobs smuggled", `{"error":"unauthorized"…`)
	c.expectClosed()

	a.answers(413, "max-message-bytes", "POST", "/publish/jobs", strings.Repeat("x", 64<<10+1))
	a.answers(400, "name", "POST", "/publish/a%20b", "x")
	a.answers(400, "WebSocket", "GET", "/channels/jobs/ws", "")
	a.answers(400, "no id above", "GET", "/channels/jobs/sse?since=5", "")
	a.own.answers(403, "another site", "POST", "/publish/jobs", "smuggled", "Origin", "https://news.example")
	a.signInAsOperator()
	connect(t, a.tcp).say("auth "+a.Token+"\r\npublish jobs first", "…authenticated…", "…Published…")
	bystander.expect(delivery("jobs", 1, "first"))
}

func TestInPublicModeOnlyTheDevicePollIsOpen(t *testing.T) {
	defer parallel(t)()
	a, _ := notifiers(t, "NEWSLETT_PUBLIC_URL=https://news.example")
	equal(t, "a poll", a.polls("D"), "404")
	for _, call := range []string{"POST /notifications/D", "DELETE /notifications/D/S", "GET /notifications", "POST /publish/c", "GET /channels", "GET /channels/c/sse", "GET /channels/c/ws"} {
		method, path, _ := strings.Cut(call, " ")
		a.own.answers(401, "", method, path, "x")
	}
	if _, err := net.Dial("tcp", a.tcp); err == nil {
		t.Error("the TCP port is open")
	}
}

func TestEverySubscriberGetsOneOrderWithNoGapOrRepeat(t *testing.T) {
	defer parallel(t)()
	a, b := notifiers(t)
	others := launch(t, append(database(t), a.settings[2:4]...), "feed-consumer", "content-inquiry", "community", "web")
	front := proxy(t, map[string][]string{"feed-consumer": {others.address}, "content-inquiry": {others.address}, "community": {others.address}, "web": {others.address}, "notifier": {a.address, b.address}})
	const publishers, each = 6, 60
	const total = publishers * each

	events := make(chan string, total)
	storetest.Go(t, func(ctx context.Context) {
		_ = front.Subscribe(ctx, "jobs", client.Stream{Since: "0"}, func(_ api.Message, raw []byte) error { events <- string(raw); return nil })
	})
	early := connect(t, a.tcp)
	early.say("subscribe jobs", "…Joined…")
	want := make([]string, total)
	var publishing sync.WaitGroup
	for p := range publishers {
		publishing.Go(func() {
			for i := range each {
				body := fmt.Sprint(p, "-", i)
				id := must(front.Publish(front.ctx, "jobs", "", body)).ID
				want[id-1] = delivery("jobs", int(id), body)
			}
		})
	}
	var resumed []string
	var late []*socket
	for len(resumed) < total {
		s := front.dial(fmt.Sprint("/channels/jobs/ws?since=", len(resumed)))
		for range min(29, total-len(resumed)) {
			resumed = append(resumed, s.read())
		}
		s.Close()
		late = append(late, front.dial("/channels/jobs/ws?since=0"))
	}
	publishing.Wait()
	early.expect(want...)
	for _, s := range late {
		s.expect(want...)
	}
	for i := range want {
		equal(t, "after resuming", resumed[i], want[i])
		equal(t, "as an event", <-events, want[i])
	}
}

func TestASubscriberThatStopsReadingDelaysNobodyAndCatchesUp(t *testing.T) {
	defer parallel(t)()
	a, _ := notifiers(t)
	const messages = 400 // 24 MB: more than the socket's buffers and the window in memory
	stalled, prompt, publisher := connect(t, a.tcp), connect(t, a.tcp), connect(t, a.tcp)
	stalled.say("subscribe big", "…Joined…")
	prompt.say("subscribe big", "…Joined…")
	id := func(c *terminal) (id int) {
		var m api.Message
		storetest.Must(t, json.Unmarshal([]byte(c.read()), &m))
		return int(m.ID)
	}
	for i := range messages {
		publisher.say("publish big "+strings.Repeat("x", 60_000), "…Published…")
		equal(t, "the prompt subscriber's next id", id(prompt), i+1)
	}
	for i := range messages {
		equal(t, "the stalled subscriber's next id", id(stalled), i+1)
	}
	publisher.say("publish big last", "…Published…")
	stalled.expect(delivery("big", messages+1, "last"))
}

func TestASinceOlderThanWhatIsKeptIsToldSo(t *testing.T) {
	defer parallel(t)()
	a, b := notifiers(t, "NEWSLETT_MESSAGE_RETENTION=3s")
	connect(t, a.tcp).say("publish jobs 1\r\npublish jobs 2\r\npublish jobs 3", "…Published…", "…Published…", "…Published…")
	messages := a.database().Collection("message")
	eventually(t, "they have expired", func() bool { return must(messages.CountDocuments(a.ctx, struct{}{})) == 0 })
	s := b.dial("/channels/jobs/ws?since=1")
	s.expect(`{"body":"messages 2 to 3 are too old…","channel":"jobs","error":"expired"}`)
	a.answers(200, `"id":4`, "POST", "/publish/jobs", "new")
	s.expect(delivery("jobs", 4, "new"))
}

func TestTheWorkerResumesAndKeepsMessagesOutOfTheShell(t *testing.T) {
	defer parallel(t)()
	a, b := notifiers(t)
	trap := filepath.Join(t.TempDir(), "trap")
	body := fmt.Sprintf("$(touch %s); `touch %[1]s` '\"", trap)
	worker := a.spawn("subscribe", "jobs", "--exec", `printf '%s %s %s ' "$NEWSLETT_CHANNEL" "$NEWSLETT_ID" "$NEWSLETT_ACTION"; cat; echo " $NEWSLETT_BODY"; false`)
	printer := a.spawn("subscribe", "jobs", "--since", "0")
	first := 0
	eventually(t, "both are connected", func() bool {
		first = int(must(b.Publish(b.ctx, "jobs", "ping", "")).ID)
		return worker.Stdout.String() != "" && printer.Stdout.String() != ""
	})
	a.process.Kill()
	equal(t, "the id that publish prints", b.prints("publish", "jobs", "--action", "build", body), fmt.Sprintln(first+1))
	a.start()
	want := fmt.Sprintf("jobs %d ping  \njobs %d build %s %[3]s\n", first, first+1, body)
	eventually(t, "the worker has resumed", func() bool { return strings.HasSuffix(worker.Stdout.String(), want) })
	eventually(t, "the printer has resumed", func() bool { return strings.Contains(printer.Stdout.String(), `"action":"build"`) })
	equal(t, "lines printed", strings.Count(printer.Stdout.String(), "\n"), first+1)
	if _, err := os.Stat(trap); err == nil {
		t.Error("the shell ran part of a message")
	}
}
