package harness

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/newslett/newslett/pkg/api"
)

// Receiver is a loopback server that keeps what is posted to it.
type Receiver struct {
	*httptest.Server
	mu      sync.Mutex
	posts   []Post
	answers map[string]http.HandlerFunc
}

// Post is one request as it came.
type Post struct {
	Path, Query string
	Header      http.Header
	Body        []byte
	At          time.Time
}

// Message reads the body as a webhook's.
func (p Post) Message() (m api.AlertMessage, err error) {
	err = json.Unmarshal(p.Body, &m)
	return m, err
}

// NewReceiver starts one that answers 200 to everything.
func NewReceiver() *Receiver {
	r := &Receiver{answers: map[string]http.HandlerFunc{}}
	r.Server = httptest.NewServer(r)
	return r
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil { // its sender died
		return
	}
	r.mu.Lock()
	r.posts = append(r.posts, Post{req.URL.Path, req.URL.RawQuery, req.Header, body, time.Now()})
	answer := r.answers[req.URL.Path]
	r.mu.Unlock()
	if answer != nil {
		answer(w, req)
	}
}

// Answer sets how a path answers, or with nil, that it answers 200. It returns the path's URL.
func (r *Receiver) Answer(path string, answer http.HandlerFunc) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answers[path] = answer
	return r.URL + path
}

// Posts returns those to a path, or with "" to any.
func (r *Receiver) Posts(path string) (posts []Post) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.posts {
		if path == "" || p.Path == path {
			posts = append(posts, p)
		}
	}
	return posts
}

// Close stops the server, and ends the requests that hang.
func (r *Receiver) Close() {
	r.Listener.Close()
	r.CloseClientConnections()
	r.Server.Close()
}
