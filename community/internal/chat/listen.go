package chat

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/server"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

const deliveryBatch = 100

// listener is one connection. It holds a cursor and no queue, so a slow one costs little and delays nobody.
type listener struct {
	caller auth.Caller
	send   func(event api.ChatEvent, cursor int64) error
	news   wake.Signal
	rung   atomic.Bool

	cursor int64
	chats  map[string]bool
	told   string // what the last list of chats came to
}

// listeners is those of this process, by owner.
type listeners struct {
	mu      sync.Mutex
	byOwner map[string][]*listener
}

func (all *listeners) add(l *listener) (remove func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byOwner == nil {
		all.byOwner = map[string][]*listener{}
	}
	owner := l.caller.Owner
	all.byOwner[owner] = append(all.byOwner[owner], l)
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if all.byOwner[owner] = slices.DeleteFunc(all.byOwner[owner], func(other *listener) bool { return other == l }); len(all.byOwner[owner]) == 0 {
			delete(all.byOwner, owner)
		}
	}
}

func (all *listeners) owners() []string {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Collect(maps.Keys(all.byOwner))
}

func (all *listeners) wake(rung bool, owners ...string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, owner := range owners {
		for _, l := range all.byOwner[owner] {
			if rung {
				l.rung.Store(true)
			}
			l.news.Raise()
		}
	}
}

// Run commits messages, and wakes the listeners that a change concerns, until ctx ends.
func (c *Chats) Run(ctx context.Context) {
	server.RunAll(ctx, c.queue.Run, func(ctx context.Context) {
		c.store.Follow(ctx, store.Follower{Collections: []string{c.bells.Name(), c.messages.Name()}, Patient: true, CatchUp: c.catchUp})
	})
}

func (c *Chats) catchUp(ctx context.Context, changed []bson.RawValue) error {
	if changed == nil {
		c.listeners.wake(true, c.listeners.owners()...)
		return c.sweep(ctx)
	}
	var messages []int64
	for _, id := range changed {
		if owner, isBell := id.StringValueOK(); isBell {
			c.listeners.wake(true, owner)
		} else {
			messages = append(messages, id.AsInt64())
		}
	}
	if len(messages) == 0 {
		return nil
	}
	recipients, err := store.Distinct[string](ctx, c.messages, "to", bson.M{"_id": bson.M{"$in": messages}})
	c.listeners.wake(false, recipients...)
	return err
}

// Start returns the id after which to listen: the given one, or for "now" or none, the latest.
func (c *Chats) Start(ctx context.Context, since string) (int64, error) {
	counters, err := c.store.Counters(ctx)
	if err != nil || since == "" || since == "now" {
		return counters[head], err
	}
	id, err := strconv.ParseInt(since, 10, 64)
	if err != nil || id < 0 || id > counters[head] {
		return 0, problem.Invalid.Errorf(`since must be 0, "now" or the id of a message`)
	}
	return id, nil
}

// Listen sends the caller's chats and each message after an id, and then what
// follows, until ctx ends or something fails. The caller is online meanwhile.
func (c *Chats) Listen(ctx context.Context, caller auth.Caller, after int64, send func(event api.ChatEvent, cursor int64) error) error {
	l := &listener{caller: caller, send: send, news: wake.NewSignal(), cursor: after}
	l.rung.Store(true)
	defer c.listeners.add(l)()
	var seen time.Time
	for live := false; !live || l.news.WaitAtMost(ctx, auth.PresenceStep); live = true {
		if time.Since(seen) >= auth.PresenceStep {
			if err := c.credentials.Touch(ctx, caller, false); err != nil {
				return err
			}
			seen = time.Now()
		}
		if l.rung.Swap(false) {
			if err := c.tellChats(ctx, l); err != nil {
				return err
			}
		}
		for more := true; more; {
			var err error
			if more, err = c.deliver(ctx, l); err != nil {
				return err
			}
		}
		if !live {
			if err := send(api.ChatEvent{Type: api.ChatEventLive, Cursor: new(l.cursor)}, l.cursor); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// tellChats sends the chats and invitations, unless they and their members are as last told.
func (c *Chats) tellChats(ctx context.Context, l *listener) error {
	viewer, err := c.people.Viewer(ctx, l.caller)
	if err != nil {
		return err
	}
	all, err := c.List(ctx, viewer)
	if err != nil {
		return err
	}
	l.chats = map[string]bool{}
	outline := map[string][]string{}
	for _, ch := range all.Chats {
		l.chats[ch.ID] = true
		for _, person := range ch.Members {
			outline[ch.ID] = append(outline[ch.ID], person.UserName)
		}
	}
	for _, i := range slices.Concat(all.Incoming, all.Outgoing) {
		outline[i.ID] = nil
	}
	if now := fmt.Sprint(outline); now != l.told {
		l.told = now
		return l.send(api.ChatEvent{Type: api.ChatEventChats, Chats: &all}, l.cursor)
	}
	return nil
}

// deliver sends the next messages, less those of chats that the member has left.
func (c *Chats) deliver(ctx context.Context, l *listener) (more bool, err error) {
	found, err := store.All[*message](ctx, c.messages, bson.M{"to": l.caller.Owner, "_id": bson.M{"$gt": l.cursor}},
		options.Find().SetHint(store.Keys("to", "_id")).SetSort(store.Keys("_id")).SetLimit(deliveryBatch).SetProjection(bson.M{"to": 0}))
	if len(found) == 0 {
		return false, err
	}
	if slices.ContainsFunc(found, func(m *message) bool { return !l.chats[m.Chat] }) { // a new chat's first message can outrun its bell
		if err := c.tellChats(ctx, l); err != nil {
			return false, err
		}
	}
	shown, err := c.presentAll(ctx, found)
	if err != nil {
		return false, err
	}
	for _, m := range shown {
		if l.chats[m.Chat] {
			if err := l.send(api.ChatEvent{Type: api.ChatEventMessage, Message: &m}, m.ID); err != nil {
				return false, err
			}
		}
	}
	l.cursor = found[len(found)-1].ID
	return len(found) == deliveryBatch, nil
}
