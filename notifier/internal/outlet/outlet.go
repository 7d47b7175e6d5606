// Package outlet lets one goroutine write to thousands of connections without
// ever waiting for one.
package outlet

import (
	"bufio"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"
)

// Conn is a connection whose writes, of either kind, never interleave.
type Conn struct {
	net.Conn
	// Turn is for writers to take while they hold a large write, so that a
	// connection with many subscriptions pins only one.
	Turn sync.Mutex
	raw  syscall.RawConn

	mu sync.Mutex
	// backlog is the rest of an Offer that did not fit. It goes out before anything else.
	backlog []byte
	attempt func(fd uintptr) bool // made once, since a sweep should not allocate
}

// New wraps a connection. Over TLS there is no writing without waiting, so
// there every Offer needs its Write.
func New(conn net.Conn) *Conn {
	c := &Conn{Conn: conn}
	if socket, ok := conn.(syscall.Conn); ok {
		c.raw, _ = socket.SyscallConn() // nil if it is closed, which Write will report
	}
	c.attempt = func(fd uintptr) bool {
		n, _ := syscall.Write(int(fd), c.backlog) // Write meets any lasting error again
		c.backlog = c.backlog[max(n, 0):]
		return true
	}
	return c
}

// Offer writes without waiting. If it takes the bytes it takes them all, and
// they must not be changed. Unless it also sent them all, a Write must follow.
func (c *Conn) Offer(b []byte) (taken, sent bool) {
	if !c.mu.TryLock() {
		return false, false
	}
	defer c.mu.Unlock()
	if len(c.backlog) > 0 {
		return false, false
	}
	c.backlog = b
	if c.raw == nil || c.raw.Write(c.attempt) != nil || len(c.backlog) > 0 {
		return true, false
	}
	c.backlog = nil
	return true, true
}

// Write waits until the backlog and then b are sent.
func (c *Conn) Write(b []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.backlog) > 0 {
		n, err := c.Conn.Write(c.backlog)
		if c.backlog = c.backlog[n:]; err != nil {
			return 0, err
		}
	}
	if c.backlog = nil; len(b) == 0 {
		return 0, nil
	}
	return c.Conn.Write(b)
}

// SetWriteDeadline does nothing. A slow client may take its time, and the
// deadline that the WebSocket library sets for a pong would outlive the pong.
func (c *Conn) SetWriteDeadline(time.Time) error { return nil }

// Hijacker is a response whose connection, once taken over, is a Conn.
type Hijacker struct {
	http.ResponseWriter
	Conn *Conn
}

// Hijack implements http.Hijacker.
func (h *Hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	h.Conn = New(conn)
	return h.Conn, buffers, nil
}
