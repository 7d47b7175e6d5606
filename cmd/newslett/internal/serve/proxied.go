package serve

import (
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/newslett/newslett/pkg/store"
)

// proxiedListener takes each client's address from the line that nginx sends
// first, as in "PROXY TCP4 client server port port". Unlike a library's, its
// connections stay plain sockets with no buffer, which a channel's sweep needs.
type proxiedListener struct{ net.Listener }

func (l proxiedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &proxiedConn{TCPConn: conn.(*net.TCPConn)}
	c.client = sync.OnceValue(c.readClient) // not here, where it would hold up the next
	return c, nil
}

type proxiedConn struct {
	*net.TCPConn
	client func() net.Addr
}

func (c *proxiedConn) RemoteAddr() net.Addr { return c.client() }

func (c *proxiedConn) Read(b []byte) (int, error) {
	c.client()
	return c.TCPConn.Read(b)
}

// readClient closes a connection that lacks the line.
func (c *proxiedConn) readClient() net.Addr {
	defer time.AfterFunc(store.Patience, func() { c.Close() }).Stop()
	const longest = 107
	var line []byte
	for next := make([]byte, 1); len(line) < longest && next[0] != '\n'; line = append(line, next[0]) {
		if _, err := c.TCPConn.Read(next); err != nil {
			break
		}
	}
	if fields := strings.Fields(string(line)); len(fields) == 6 && fields[0] == "PROXY" {
		if client, err := netip.ParseAddrPort(net.JoinHostPort(fields[2], fields[4])); err == nil {
			return net.TCPAddrFromAddrPort(client)
		}
	}
	c.Close()
	return c.TCPConn.RemoteAddr()
}
