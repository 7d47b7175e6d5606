package routes

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/newslett/newslett/content-inquiry/internal/live"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/server"
)

const (
	welcome    = "Welcome to Newslett. You can send a query, such as eth OR bitcoin, to get the link of every matching article, past and future."
	maxIDBytes = 256
)

func (h *Routes) subscribe(ctx context.Context, socket *server.Socket) {
	if socket.Write([]byte(welcome)) != nil {
		return
	}
	c := &client{Routes: h, socket: socket, named: map[string]*live.Subscription{}}
	c.session = h.Hub.Open(auth.From(ctx).Owner, c, func(error) { socket.Close(websocket.CloseGoingAway, "") })
	defer c.session.Close()
	c.read(ctx)
}

// client is one WebSocket. A frame that starts with { is a command, and is
// answered in JSON. Any other is a query, and is answered with bare links.
type client struct {
	*Routes
	socket  *server.Socket
	session *live.Session
	named   map[string]*live.Subscription
	plain   int
}

func (c *client) read(ctx context.Context) {
	for {
		frame, err := c.socket.Read(c.router.MaxBodyBytes)
		if _, tooLarge := errors.AsType[*problem.Error](err); err != nil && !tooLarge {
			return
		}
		var command api.Command
		isCommand := bytes.HasPrefix(bytes.TrimSpace(frame), []byte("{"))
		if isCommand {
			err = c.obey(ctx, frame, &command)
		} else if err == nil {
			err = c.add(ctx, string(frame), "", nil)
		}
		if err == nil {
			continue
		}
		detail := server.Problem(ctx, c.router.Log, err).Detail
		reply := []byte("error: " + detail)
		if isCommand {
			reply = encode(api.Event{Type: api.EventError, ID: command.ID, Detail: detail})
		}
		if c.socket.Write(reply) != nil {
			return
		}
	}
}

func (c *client) obey(ctx context.Context, frame []byte, command *api.Command) error {
	if err := json.Unmarshal(frame, command); err != nil {
		return problem.Invalid.Errorf("the frame is not a valid JSON command: %v", err)
	}
	if len(command.ID) == 0 || len(command.ID) > maxIDBytes {
		return problem.Invalid.Errorf("a command needs an id of up to %d bytes, to name its subscription", maxIDBytes)
	}
	existing := c.named[string(command.ID)]
	switch {
	case command.Op == "subscribe" && existing != nil:
		return problem.Conflict.Errorf("the id %s is in use; unsubscribe it first", command.ID)
	case command.Op == "subscribe":
		since := strings.Trim(string(command.Since), `"`)
		if since == "null" {
			since = ""
		}
		return c.add(ctx, command.Query, since, command.ID)
	case command.Op != "unsubscribe":
		return problem.Invalid.Errorf(`op must be "subscribe" or "unsubscribe"`)
	case existing == nil:
		return problem.NotFound.Errorf("no subscription has the id %s", command.ID)
	}
	c.session.Unsubscribe(existing)
	delete(c.named, string(command.ID))
	return nil
}

func (c *client) add(ctx context.Context, text, since string, name []byte) error {
	if c.plain+len(c.named) >= c.MaxSocketQueries {
		return problem.TooLarge.Errorf("this socket has reached the limit of %d queries (max-socket-queries)", c.MaxSocketQueries)
	}
	q, err := query.Parse(text, c.Limits)
	if err != nil {
		return err
	}
	after, err := c.Hub.Start(ctx, since)
	if err != nil {
		return err
	}
	sub := &live.Subscription{Query: q, Name: name}
	if name == nil {
		c.plain++
	} else {
		c.named[string(name)] = sub
	}
	c.session.Subscribe(sub, after)
	return nil
}

func (c *client) Match(a *article.Article, labels *index.Labels, of []*live.Subscription) error {
	linked := false
	for _, sub := range of {
		var err error
		if sub.Name != nil {
			err = c.socket.Write(articleEvent(a, labels, sub))
		} else if !linked {
			linked, err = true, c.socket.Write([]byte(live.Link(a)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *client) Live(sub *live.Subscription, cursor article.ID) error {
	if sub.Name == nil {
		return nil
	}
	return c.socket.Write(liveEvent(sub, cursor))
}

func (c *client) Flush() error { return nil }
