package channel

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/newslett/newslett/notifier/internal/outlet"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

// Subscription sends one channel's messages to one connection. However far
// behind it is, it holds only its cursor and at most one page of messages.
type Subscription struct {
	hub    *Hub
	topic  *topic
	out    *outlet.Conn
	format Format
	// cursor is the last id sent. It belongs to the sweep while the
	// subscription is in it, and else to the goroutine that catches up.
	cursor int64

	mu         sync.Mutex // held while the sweep is at it
	ctx        context.Context
	cancel     context.CancelFunc
	catchingUp sync.WaitGroup
}

// Subscribe prepares to send the messages after since, which is an id, or else
// empty or "now". Nothing is sent before Start, and Close must follow.
func (h *Hub) Subscribe(ctx context.Context, channel ID, since string) (*Subscription, error) {
	if err := h.messages.list(ctx, channel); err != nil {
		return nil, err
	}
	head, err := h.messages.head(ctx, channel)
	if err != nil {
		return nil, err
	}
	s := &Subscription{hub: h, cursor: head}
	if since != "" && since != "now" {
		if s.cursor, err = strconv.ParseInt(since, 10, 64); err != nil || s.cursor < 0 {
			return nil, problem.Invalid.Errorf(`since must be a message id or "now"`)
		}
		if s.cursor > head {
			return nil, problem.Invalid.Errorf("since is %d, but this channel has issued no id above %d", s.cursor, head)
		}
	}
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if s.enter(channel, head) { // the change stream passed over what came before the topic existed
		if err := h.fetch(ctx, s.topic); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

// enter reports whether the topic is new.
func (s *Subscription) enter(channel ID, head int64) (created bool) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	if s.topic = s.hub.topics[channel]; s.topic == nil {
		s.topic, created = &topic{channel: channel, allBytes: &s.hub.recentBytes, head: head}, true
		s.hub.topics[channel] = s.topic
	}
	s.topic.mu.Lock()
	defer s.topic.mu.Unlock()
	s.topic.subscribers++
	return created
}

// Cursor returns the id after which it will start.
func (s *Subscription) Cursor() int64 { return s.cursor }

// Start begins sending.
func (s *Subscription) Start(out *outlet.Conn, format Format) {
	s.out, s.format = out, format
	if !s.topic.join(s) {
		s.catchingUp.Go(s.catchUp)
	}
}

// Close returns once nothing more will be sent. If the client may have stopped
// reading, close its connection first.
func (s *Subscription) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.catchingUp.Wait()
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	if s.topic.leave() {
		delete(s.hub.topics, s.topic.channel)
	}
}

// offer sends what it lacks of the runs, and reports whether it stays in the sweep.
func (s *Subscription) offer(runs []*run, floor int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	keepsUp := s.cursor >= floor
	for _, r := range runsAfter(runs, s.cursor) {
		var taken bool
		if keepsUp {
			taken, keepsUp = s.out.Offer(r.after(s.cursor, s.topic.channel, s.format))
		}
		if !taken {
			break
		}
		s.cursor = r.last()
	}
	if !keepsUp {
		s.catchingUp.Go(s.catchUp)
	}
	return keepsUp
}

// catchUp writes at the client's own pace, from the store, until it can rejoin the sweep.
func (s *Subscription) catchUp() {
	for s.ctx.Err() == nil {
		if _, err := s.out.Write(nil); err != nil { // which sends the backlog
			s.out.Close()
			return
		}
		if s.topic.join(s) {
			return
		}
		if err := s.sendPage(); err != nil {
			if s.ctx.Err() == nil && !store.IsAway(err) {
				s.hub.log.ErrorContext(s.ctx, "read messages", "err", err)
			}
			wake.Sleep(s.ctx, time.Second)
		}
	}
}

// sendPage fails only if the store does. A failed write ends the subscription.
func (s *Subscription) sendPage() error {
	s.out.Turn.Lock()
	defer s.out.Turn.Unlock()
	page, err := s.hub.messages.read(s.ctx, s.topic.channel, s.cursor)
	if err != nil {
		return err
	}
	var frames []byte
	if through := page.first - 1; through > s.cursor && s.hub.store.Restores.IsMessageFloor(through) {
		frames = restoreNotice(s.topic.channel, s.cursor, through, s.format)
	} else if through > s.cursor {
		frames = expiryNotice(s.topic.channel, s.cursor, through, s.format)
	}
	if len(page.contents) > 0 {
		frames = append(frames, page.after(s.cursor, s.topic.channel, s.format)...)
	}
	if _, err := s.out.Write(frames); err != nil {
		s.out.Close()
		s.cancel()
	}
	s.cursor = page.last()
	return nil
}
