// Package lines serves channels over plain TCP: a command on each line, and a
// line of JSON for each reply and each message.
package lines

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net"
	"regexp"
	"time"

	"github.com/newslett/newslett/notifier/internal/channel"
	"github.com/newslett/newslett/notifier/internal/outlet"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
)

// Server holds what the connections share.
type Server struct {
	Store *store.Store
	Hub   *channel.Hub
	Guard *auth.Guard
	Meter *server.Meter
	// MaxChannels limits the subscriptions of one connection.
	MaxChannels int
	Log         *slog.Logger
}

// A web page can make a browser send a request here, with commands in its body.
var foreignProtocol = regexp.MustCompile(`^((GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|CONNECT|PRI) |(?i:host):|\x16\x03)`)

// Serve speaks to one client.
func (s *Server) Serve(ctx context.Context, conn net.Conn) {
	c := &client{Server: s, out: outlet.New(conn), subscriptions: map[string]*channel.Subscription{}, release: func() {}}
	defer func() { c.release() }()
	defer c.unsubscribeAll()
	defer conn.Close()
	if s.Guard.PublicURL == nil {
		c.caller = &auth.LocalOperator
	} else {
		late := time.AfterFunc(server.LoginTime, func() { conn.Close() })
		c.release = func() { late.Stop() }
	}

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
	c.unsubscribeAll()
	server.HangUp(conn)
}
