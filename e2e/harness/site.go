package harness

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

// Site is a loopback web server whose pages can be changed while it runs.
type Site struct {
	*httptest.Server
	mu       sync.Mutex
	pages    map[string]http.HandlerFunc
	requests map[string][]http.Header
}

// NewSite starts a site with no pages.
func NewSite() *Site {
	s := &Site{pages: map[string]http.HandlerFunc{}, requests: map[string][]http.Header{}}
	s.Server = httptest.NewServer(s)
	return s
}

func (s *Site) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	s.mu.Lock()
	page := s.pages[req.URL.Path]
	s.requests[req.URL.Path] = append(s.requests[req.URL.Path], req.Header)
	s.mu.Unlock()
	if page == nil {
		page = http.NotFound
	}
	page(w, req)
}

// Close stops the site, and ends the requests that hang.
func (s *Site) Close() {
	s.Listener.Close()
	s.CloseClientConnections()
	s.Server.Close()
}

// Handle sets what a path does, and returns its URL.
func (s *Site) Handle(path string, page http.HandlerFunc) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[path] = page
	return s.URL + path
}

// Serve makes a path answer 200 with a body and headers, in pairs of name and value.
func (s *Site) Serve(path, body string, headers ...string) string {
	return s.Answer(path, http.StatusOK, body, headers...)
}

// Answer is Serve with any status.
func (s *Site) Answer(path string, status int, body string, headers ...string) string {
	return s.Handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = nil // or Go would guess one, with a charset
		for i := 0; i < len(headers); i += 2 {
			w.Header().Add(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// Hang makes a path never answer.
func (s *Site) Hang(path string) string {
	return s.Handle(path, func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
}

// Requests returns the headers of each request that a path has had.
func (s *Site) Requests(path string) []http.Header {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[path]
}

// Item is an entry for RSS. Its Content is HTML.
type Item struct {
	GUID, Link, Title, Summary, Content string
	Published                           time.Time
}

// RSS returns a feed of the items.
func RSS(items ...Item) string {
	var b strings.Builder
	b.WriteString(`<?xml version="1.0" encoding="UTF-8"?><rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/" ` +
		`xmlns:atom="http://www.w3.org/2005/Atom"><channel><title>Test</title>`)
	for _, item := range items {
		b.WriteString("<item>")
		var date string
		if !item.Published.IsZero() {
			date = item.Published.Format(time.RFC1123Z)
		}
		for _, field := range [][2]string{
			{"guid", item.GUID}, {"link", item.Link}, {"title", item.Title}, {"pubDate", date},
			{"description", item.Summary}, {"content:encoded", item.Content},
		} {
			if field[1] != "" {
				fmt.Fprintf(&b, "<%s>%s</%[1]s>", field[0], html.EscapeString(field[1]))
			}
		}
		b.WriteString("</item>\n")
	}
	return b.String() + "</channel></rss>"
}
