// Package e2e tests the built binary as its users meet it.
package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/storetest"
)

var (
	root, binary string
	services     = harness.Services
	eventually   = storetest.Eventually
)

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "newslett-e2e-")
	if err == nil {
		defer os.RemoveAll(folder)
		root, err = harness.Root()
	}
	if err == nil {
		binary, err = harness.Build(folder, "-race")
	}
	if err != nil {
		log.Fatal(err)
	}
	storetest.Main(m)
}

// must is for steps that fail only if the test's own ground gives way.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// parallel starts a test. Deferring its result turns a panic from must into a
// failure of that test alone, so that the others still stop their processes.
func parallel(t *testing.T) func() {
	t.Parallel()
	return func() {
		if cause := recover(); cause != nil {
			t.Errorf("%v\n%s", cause, debug.Stack())
		}
	}
}

// newslett is a running server on a database of its own.
type newslett struct {
	*client.Client
	t        *testing.T
	ctx      context.Context
	address  string
	settings []string
	services []string
	process  *harness.Process
}

func database(t *testing.T) []string {
	return []string{"NEWSLETT_MONGO_URI=" + storetest.URI(t), "NEWSLETT_MONGO_DB=" + storetest.New(t).Name(), "NEWSLETT_POLL_CRON=off"}
}

// serve runs every service in one process, which polls only when asked.
func serve(t *testing.T, settings ...string) *newslett {
	return launch(t, append(database(t), settings...))
}

func launch(t *testing.T, settings []string, services ...string) *newslett {
	return launchAt(t, harness.FreeAddress(), settings, services...)
}

func launchAt(t *testing.T, address string, settings []string, services ...string) *newslett {
	n := at(t, address)
	n.settings, n.services = settings, services
	n.start()
	t.Cleanup(n.stop)
	return n
}

func at(t *testing.T, address string) *newslett {
	return &newslett{Client: &client.Client{Server: "http://" + address}, t: t, ctx: t.Context(), address: address}
}

func (n *newslett) start() {
	n.t.Helper()
	settings := slices.Concat([]string{"GORACE=halt_on_error=1 atexit_sleep_ms=0", "NEWSLETT_LISTEN=" + n.address}, n.settings)
	n.process = must(harness.Start(settings, binary, append([]string{"serve"}, n.services...)...))
	storetest.Must(n.t, n.process.AwaitReady(n.address))
}

func (n *newslett) stop() {
	if err := n.process.Stop(); err != nil || n.t.Failed() {
		n.t.Errorf("the server ended with %v; its log:\n%s", err, &n.process.Stderr)
	}
}

func (n *newslett) crashAndRestart() {
	n.process.Kill()
	n.start()
}

// behindProxy runs nginx in front of one process for each service.
func behindProxy(t *testing.T, settings ...string) (front *newslett, back map[string]*newslett) {
	return behindProxyAt(t, harness.FreeAddress(), settings...)
}

func behindProxyAt(t *testing.T, address string, settings ...string) (front *newslett, back map[string]*newslett) {
	ours := []string{"NEWSLETT_BEHIND_NGINX=true", "NEWSLETT_API_URL=http://" + address, "NEWSLETT_LOCAL_URL=http://" + address}
	settings, back = slices.Concat(database(t), ours, settings), map[string]*newslett{}
	upstreams := map[string][]string{}
	for _, name := range services {
		back[name] = launch(t, settings, name)
		upstreams[name] = []string{back[name].address}
	}
	front = proxyAt(t, address, upstreams)
	front.settings = settings
	return front, back
}

func proxy(t *testing.T, upstreams map[string][]string) *newslett {
	return proxyAt(t, harness.FreeAddress(), upstreams)
}

func proxyAt(t *testing.T, address string, upstreams map[string][]string) *newslett {
	front := at(t, address)
	front.process = must(harness.StartProxy(t.TempDir(), front.address, upstreams))
	t.Cleanup(front.stop)
	storetest.Must(t, front.process.AwaitReady(front.address))
	return front
}

func newSite(t *testing.T) *harness.Site {
	site := harness.NewSite()
	t.Cleanup(site.Close)
	return site
}

// story returns an item whose link ends in its name.
func story(name, content string) harness.Item {
	return harness.Item{GUID: name, Link: link(name), Title: name, Content: content}
}

func link(name string) string { return "https://news.example/" + name }

// follow adds a feed and waits for its first poll.
func (n *newslett) follow(feed api.Feed) api.FeedHealth {
	n.t.Helper()
	storetest.Must(n.t, n.AddFeed(n.ctx, feed))
	eventually(n.t, feed.Name+" is polled", func() bool { return !n.feed(feed.Name).LastChecked.IsZero() })
	return n.feed(feed.Name)
}

func (n *newslett) feed(name string) api.FeedHealth {
	n.t.Helper()
	for _, f := range must(n.Feeds(n.ctx)) {
		if f.Name == name {
			return f
		}
	}
	n.t.Fatalf("there is no feed %q", name)
	return api.FeedHealth{}
}

// refresh polls a feed, and returns its health afterwards.
func (n *newslett) refresh(name string) api.FeedHealth {
	must(n.Refresh(n.ctx, name))
	return n.feed(name)
}

// add imports articles, each given as its title and text.
func (n *newslett) add(feed string, titlesAndTexts ...string) {
	var lines strings.Builder
	for pair := range slices.Chunk(titlesAndTexts, 2) {
		lines.Write(must(json.Marshal(map[string]string{"title": pair[0], "text": pair[1], "link": link(pair[0])})))
		lines.WriteByte('\n')
	}
	must(n.ImportArticles(n.ctx, feed, "", strings.NewReader(lines.String())))
}

// titles returns those of a query's matches, sorted.
func (n *newslett) titles(query string) (titles []string) {
	n.t.Helper()
	results, err := n.Search(n.ctx, query, 1000, "")
	storetest.Must(n.t, err)
	for _, a := range results.Articles {
		titles = append(titles, a.Title)
	}
	slices.Sort(titles)
	return titles
}

func (n *newslett) expect(query string, titles ...string) {
	n.t.Helper()
	if got := n.titles(query); !slices.Equal(got, titles) {
		n.t.Errorf("%q finds %q, want %q", query, got, titles)
	}
}

// request sends a body as curl -d would, with headers in pairs of name and value.
func (n *newslett) request(method, path, body string, headers ...string) (*http.Response, string) {
	response := must(http.DefaultClient.Do(n.newRequest(method, path, body, headers)))
	defer response.Body.Close()
	return response, string(must(io.ReadAll(response.Body)))
}

func (n *newslett) newRequest(method, path, body string, headers []string) *http.Request {
	req := must(http.NewRequestWithContext(n.ctx, method, n.Server+path, strings.NewReader(body)))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if n.Token != "" {
		req.Header.Set("Authorization", "Bearer "+n.Token)
	}
	for pair := range slices.Chunk(headers, 2) {
		if req.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			req.Host = pair[1]
		}
	}
	return req
}

// answers checks a call's status and a part of its body.
func (n *newslett) answers(status int, part, method, path, body string, headers ...string) {
	n.t.Helper()
	response, text := n.request(method, path, body, headers...)
	if response.StatusCode != status || !strings.Contains(text, part) {
		n.t.Errorf("%s %.80s %.80s %q: %d %.300s; want %d with %q", method, path, body, headers, response.StatusCode, text, status, part)
	}
	if kind := response.Header.Get("Content-Type"); status >= 400 && text != "" && kind != "application/problem+json" {
		n.t.Errorf("%s %.80s: the error is %s", method, path, kind)
	}
}

// run calls the command line against the server.
func (n *newslett) run(arguments ...string) (stdout, stderr string, err error) {
	p := n.spawn(arguments...)
	err = p.Wait()
	return p.Stdout.String(), p.Stderr.String(), err
}

func (n *newslett) spawn(arguments ...string) *harness.Process {
	p := must(harness.Start(slices.Concat(n.settings, []string{"GORACE=atexit_sleep_ms=0", "NEWSLETT_SERVER=" + n.Server, "NEWSLETT_TOKEN=" + n.Token}), binary, arguments...))
	n.t.Cleanup(p.Kill)
	return p
}

type socket struct {
	*websocket.Conn
	t *testing.T
}

func (n *newslett) dial(path string) *socket {
	n.t.Helper()
	header := http.Header{}
	if n.Token != "" {
		header.Set("Authorization", "Bearer "+n.Token)
	}
	conn, _, err := websocket.DefaultDialer.Dial("ws://"+n.address+path, header)
	storetest.Must(n.t, err)
	n.t.Cleanup(func() { conn.Close() })
	return &socket{conn, n.t}
}

func (n *newslett) subscribe() *socket {
	n.t.Helper()
	s := n.dial("/subscribe")
	s.expect("Welcome to Newslett.…")
	return s
}

func (s *socket) send(format string, args ...any) {
	s.t.Helper()
	storetest.Must(s.t, s.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, format, args...)))
}

func (s *socket) read() string {
	s.t.Helper()
	deadlineErr := s.SetReadDeadline(time.Now().Add(time.Minute))
	_, frame, err := s.ReadMessage()
	storetest.Must(s.t, errors.Join(deadlineErr, err))
	return string(frame)
}

// expect reads the next frames. A … in one stands for any text.
func (s *socket) expect(frames ...string) {
	s.t.Helper()
	for _, want := range frames {
		if got := s.read(); !like(got, want) {
			s.t.Fatalf("got the frame %.300q, want %q", got, want)
		}
	}
}

func (s *socket) event() (event api.Event) {
	s.t.Helper()
	storetest.Must(s.t, json.Unmarshal([]byte(s.read()), &event))
	return event
}

func like(text, pattern string) bool {
	return regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), "…", ".*") + "$").MatchString(text)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.600q lacks %q", text, part)
		}
	}
}
