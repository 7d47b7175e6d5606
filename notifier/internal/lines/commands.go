package lines

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/newslett/newslett/notifier/internal/channel"
	"github.com/newslett/newslett/notifier/internal/outlet"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/names"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
)

const usage = "the commands are: subscribe CHANNEL [SINCE], unsubscribe CHANNEL, publish CHANNEL MESSAGE, list, auth TOKEN"

// client is one connection. Replies come in the order of their commands.
type client struct {
	*Server
	out           *outlet.Conn
	subscriptions map[string]*channel.Subscription
	done          bool
	// caller is nil until a client that must sign in has.
	caller  *auth.Caller
	release func()

	// Publishes to one channel that arrive together are stored together.
	channel string
	target  channel.ID
	unsent  []channel.Content
	size    int
}

type reply struct {
	Error    string   `json:"error,omitempty"`
	Command  string   `json:"command,omitempty"`
	Channel  string   `json:"channel,omitempty"`
	Body     string   `json:"body"`
	Channels []string `json:"channels,omitzero"`
	// Stored is not called id, which marks a delivery.
	Stored int64 `json:"messageId,omitempty"`
}

func (c *client) obey(ctx context.Context, line []byte) {
	verb, rest := firstWord(line)
	name, rest := firstWord(rest)
	argument, extra := firstWord(rest)
	verb = strings.ToLower(verb)
	if verb != "publish" {
		c.flush(ctx)
	}
	var err error
	switch {
	case !c.Meter.Allow(server.PeerOf(c.out)):
		err, c.done = server.ErrRate, verb == "auth"
	case verb == "auth":
		err = c.signIn(ctx, name+argument) // of which a second word makes a wrong token
		c.done = c.done || err != nil      // wrong credentials must not leave the operator's rights
	case !utf8.Valid(line) || bytes.ContainsRune(line, 0):
		err = problem.Invalid.Errorf("that is not UTF-8 text; %s", usage)
	case c.caller == nil:
		err = problem.Unauthorized.Errorf("sign in first, with: auth TOKEN")
	case verb == "publish":
		err = c.publish(ctx, name, rest)
	case verb == "subscribe" && len(extra) == 0:
		err = c.subscribe(ctx, name, argument)
	case verb == "unsubscribe" && argument == "":
		err = c.unsubscribe(name)
	case verb == "list" && name == "":
		err = c.list(ctx)
	default:
		c.refuse(ctx, "unknown command", problem.Invalid.Errorf("%.40q is not a command; %s", line, usage))
	}
	if err != nil {
		c.refuse(ctx, "", err)
	}
}

func (c *client) signIn(ctx context.Context, token string) error {
	caller, err := c.Guard.Credentials.Check(ctx, token, false)
	if err != nil {
		return err
	}
	held, release, err := c.Guard.Streams.Hold(ctx, caller)
	if err != nil {
		return err
	}
	c.unsubscribeAll() // those were somebody else's
	c.release()
	stop := context.AfterFunc(held, func() { c.out.Close() })
	c.caller, c.release = &caller, func() { stop(); release() }
	c.send(reply{Command: "auth", Body: "authenticated successfully"})
	return nil
}

func firstWord(b []byte) (word string, rest []byte) {
	b = bytes.TrimLeftFunc(b, unicode.IsSpace)
	if i := bytes.IndexFunc(b, unicode.IsSpace); i >= 0 {
		return string(b[:i]), bytes.TrimLeftFunc(b[i:], unicode.IsSpace)
	}
	return string(b), nil
}

func (c *client) subscribe(ctx context.Context, name, since string) error {
	joined := reply{Command: "subscribe", Channel: name, Body: "Joined channel " + name + " successfully"}
	existing := c.subscriptions[name]
	ctx, done := c.Store.Attend(ctx)
	defer done()
	switch {
	case existing != nil && since != "":
		return problem.Conflict.Errorf("already subscribed to %s; unsubscribe first, to start from another id", name)
	case existing != nil:
		c.send(joined)
		return nil
	case len(c.subscriptions) >= c.MaxChannels:
		return problem.TooLarge.Errorf("this connection has reached the limit of %d channels (max-socket-channels)", c.MaxChannels)
	}
	target, err := channel.Named(ctx, c.Guard.Accounts, *c.caller, auth.Read, name)
	if err != nil {
		return err
	}
	subscription, err := c.Hub.Subscribe(ctx, target, since)
	if err != nil {
		return err
	}
	c.subscriptions[name] = subscription
	c.send(joined)
	subscription.Start(c.out, channel.Lines)
	return nil
}

func (c *client) unsubscribe(name string) error {
	if err := names.CheckChannel(name); err != nil {
		return err
	}
	if subscription := c.subscriptions[name]; subscription != nil {
		subscription.Close()
		delete(c.subscriptions, name)
	}
	c.send(reply{Command: "unsubscribe", Channel: name, Body: "unsubscribe " + name + " successfully"})
	return nil
}

func (c *client) unsubscribeAll() {
	for name, subscription := range c.subscriptions {
		subscription.Close()
		delete(c.subscriptions, name)
	}
}

func (c *client) list(ctx context.Context) error {
	if err := c.caller.May(auth.Read); err != nil {
		return err
	}
	ctx, done := c.Store.Attend(ctx)
	defer done()
	own, err := c.Hub.Channels(ctx, names.Own(*c.caller))
	if err != nil {
		return err
	}
	body := []byte("channel list: \n")
	for i, name := range own {
		body = fmt.Appendf(body, "(%d) %s\n", i, name)
	}
	c.send(reply{Command: "list", Body: string(body), Channels: own})
	return nil
}

func (c *client) publish(ctx context.Context, name string, message []byte) error {
	if name != c.channel || len(c.unsent) == 0 || c.size > channel.Batch {
		c.flush(ctx)
		ctx, done := c.Store.Attend(ctx)
		defer done()
		target, err := channel.Named(ctx, c.Guard.Accounts, *c.caller, auth.Channels, name)
		if err != nil {
			return err
		}
		c.channel, c.target = name, target
	}
	content, err := c.Hub.Read(message, false)
	if err != nil {
		return err
	}
	c.unsent, c.size = append(c.unsent, content), c.size+len(content)
	return nil
}

// flush stores the waiting publishes, and answers each.
func (c *client) flush(ctx context.Context) {
	contents := c.unsent
	if c.unsent, c.size = nil, 0; len(contents) == 0 {
		return
	}
	ctx, done := c.Store.Attend(ctx)
	defer done()
	first, err := c.Hub.Publish(ctx, c.target, contents...)
	replies := make([]reply, len(contents))
	for i := range replies {
		replies[i] = reply{Command: "publish", Channel: c.channel, Body: "Published message on Channel " + c.channel + " successfully", Stored: first + int64(i)}
	}
	if err != nil {
		replies = slices.Repeat([]reply{c.refusal(ctx, "", err)}, len(contents))
	}
	c.send(replies...)
}

func (c *client) refuse(ctx context.Context, kind string, err error) {
	c.flush(ctx)
	c.send(c.refusal(ctx, kind, err))
}

func (c *client) refusal(ctx context.Context, kind string, err error) reply {
	p := server.Problem(ctx, c.Log, err)
	return reply{Error: cmp.Or(kind, strings.ToLower(http.StatusText(p.Status))), Body: p.Detail}
}

func (c *client) send(replies ...reply) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	for _, r := range replies {
		_ = encoder.Encode(r) // strings cannot fail
	}
	if _, err := c.out.Write(b.Bytes()); err != nil {
		c.done = true
	}
}
