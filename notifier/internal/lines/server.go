// Package lines serves channels over plain TCP: a command on each line, and a
// line of JSON for each reply and each message.
package lines

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"regexp"
	"sync"
	"time"

	"github.com/newslett/newslett/notifier/internal/channel"
	"github.com/newslett/newslett/notifier/internal/outlet"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/wake"
)

// Server holds what the connections share.
type Server struct {
	Hub    *channel.Hub
	Tokens *auth.Tokens
	// MaxChannels limits the subscriptions of one connection.
	MaxChannels int
	Log         *slog.Logger
}

// Serve accepts connections until ctx ends, and then closes them all.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	var connections sync.WaitGroup
	defer connections.Wait()
	context.AfterFunc(ctx, func() { listener.Close() })
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err == nil {
			connections.Go(func() { s.serve(ctx, conn) })
		} else if ctx.Err() == nil { // out of file descriptors, most likely
			s.Log.WarnContext(ctx, "accept a connection", "err", err)
			wake.Sleep(ctx, time.Second)
		}
	}
}

// A web page can make a browser send a request here, with commands in its body.
var foreignProtocol = regexp.MustCompile(`^((GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|CONNECT|PRI) |(?i:host):|\x16\x03)`)

func (s *Server) serve(ctx context.Context, conn net.Conn) {
	out, err := outlet.New(conn)
	c := &client{Server: s, out: out, subscriptions: map[string]*channel.Subscription{}}
	defer c.unsubscribeAll()
	defer conn.Close()
	if err != nil {
		return
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	const commandAndChannel = 1024
	commands := &reader{conn: conn, limit: s.Hub.MaxBytes() + commandAndChannel}
	for !c.done {
		line, err := commands.next()
		switch {
		case foreignProtocol.Match(line):
			c.refuse(ctx, "wrong protocol", problem.Invalid.Errorf("this port takes commands as lines, not HTTP or TLS; over HTTP, use POST /publish/CHANNEL on the API's port"))
			c.done = true
		case errors.Is(err, errTooLong):
			c.refuse(ctx, "too large", problem.TooLarge.Errorf("the line is too long; a message is limited to %d bytes (max-message-bytes)", s.Hub.MaxBytes()))
		case err != nil:
			return
		case len(bytes.TrimSpace(line)) > 0:
			c.obey(ctx, line)
		}
		if !commands.hasLine() {
			c.flush(ctx)
		}
	}
	// Closing with input unread would reset the connection, and could lose the last reply.
	c.unsubscribeAll()
	if conn.(*net.TCPConn).CloseWrite() == nil && conn.SetReadDeadline(time.Now().Add(time.Second)) == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}
