package server

import (
	"net/http"
	"sync"
	"time"

	"github.com/go-chi/httprate"

	"github.com/newslett/newslett/pkg/problem"
)

// ErrRate is the refusal of a client that the Meter does not allow.
var ErrRate = problem.TooMany.Errorf("too many requests from your address (max-request-rate); wait a minute")

// Meter limits what each client address can ask of this process, on all its
// ports together. A nil Meter allows everything.
type Meter struct {
	requests       *httprate.RateLimiter
	maxConnections int

	mu          sync.Mutex
	connections map[string]int
}

// NewMeter limits requests a minute, and connections to the TCP ports.
func NewMeter(perMinute, maxConnections int) *Meter {
	return &Meter{requests: httprate.NewRateLimiter(perMinute, time.Minute), maxConnections: maxConnections, connections: map[string]int{}}
}

// Allow counts a request or a command, if the client may make it.
func (m *Meter) Allow(client string) bool {
	return m == nil || !m.requests.OnLimit(discard{}, &http.Request{}, client)
}

// discard takes the headers that httprate would send.
type discard struct{ http.ResponseWriter }

func (discard) Header() http.Header { return http.Header{} }

// connect counts a connection opened or closed, and reports whether the client is within the limit.
func (m *Meter) connect(client string, change int) bool {
	if m == nil {
		return true
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.connections[client] += change; m.connections[client] == 0 {
		delete(m.connections, client)
	}
	return m.connections[client] <= m.maxConnections
}
