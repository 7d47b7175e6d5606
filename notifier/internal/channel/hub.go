// Package channel is the core under every way to publish and subscribe. A
// message is stored before it is acknowledged, and reaches every subscriber in
// the order of its id, whichever replica each is connected to.
package channel

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/batch"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

// Limits bound what channels can hold.
type Limits struct {
	MaxMessageBytes   int           `default:"65536" help:"Largest message on a channel."`
	MessageRetention  time.Duration `default:"168h" help:"How long messages are kept."`
	MaxMemberChannels int           `default:"1000" help:"Most channels that a member can have."`
}

// Hub is safe for concurrent use.
type Hub struct {
	store    *store.Store
	messages *messageLog
	log      *slog.Logger
	limits   Limits

	posts *batch.Queue[*post]
	// heads remembers each channel's last id, as the committer last knew it.
	heads *lru.Cache[ID, knownHead]
	// committing is held while a commit is under way.
	committing sync.Mutex

	// recentBytes is the sum over all topics.
	recentBytes atomic.Int64

	mu     sync.Mutex
	topics map[ID]*topic
}

// Open prepares the collections.
func Open(ctx context.Context, s *store.Store, limits Limits, log *slog.Logger) (*Hub, error) {
	messages, err := openLog(ctx, s, limits.MaxMemberChannels)
	heads, _ := lru.New[ID, knownHead](1 << 14) // fails only for a size below 1
	h := &Hub{store: s, messages: messages, log: log, limits: limits, heads: heads, topics: map[ID]*topic{}}
	h.posts = batch.NewQueue(h.commit, func(p *post) float64 { return float64(p.size()) / runBytes })
	h.posts.Lingers = true
	return h, err
}

// MaxBytes returns the size of the largest message.
func (h *Hub) MaxBytes() int { return h.limits.MaxMessageBytes }

// Run commits, follows other replicas and expires old messages until ctx ends.
func (h *Hub) Run(ctx context.Context) {
	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() { h.posts.Run(ctx) })
	loops.Go(func() {
		h.store.Follow(ctx, store.Follower{Collections: []string{h.messages.messages.Name()}, CatchUp: h.follow})
	})
	for {
		if err := h.messages.trim(ctx, time.Now().Add(-h.limits.MessageRetention)); err != nil && ctx.Err() == nil {
			h.log.ErrorContext(ctx, "expire messages", "err", err)
		}
		if !wake.Sleep(ctx, min(h.limits.MessageRetention/4, time.Minute)) {
			return
		}
	}
}

// Channels lists a member's, or with no member the operator's, sorted.
func (h *Hub) Channels(ctx context.Context, member string) ([]string, error) {
	return h.messages.names(ctx, member)
}

// Subscribers counts this process's subscriptions.
func (h *Hub) Subscribers() (count int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, t := range h.topics {
		t.mu.Lock()
		count += t.subscribers
		t.mu.Unlock()
	}
	return count
}

// Erase deletes a member's channels.
func (h *Hub) Erase(ctx context.Context, member string) error { return h.messages.erase(ctx, member) }

// follow fetches what other replicas have published for our subscribers.
func (h *Hub) follow(ctx context.Context, changed []bson.RawValue) error {
	behind := map[*topic]bool{}
	note := func() {
		clear(behind)
		for _, key := range changed {
			channel, first := splitKey(key.StringValue())
			if t := h.topic(channel); t != nil && t.headNow() < first {
				behind[t] = true
			}
		}
	}
	if note(); len(behind) > 0 {
		// It may be our own commit, heard of before its acknowledgement.
		h.committing.Lock()
		note()
		h.committing.Unlock()
	}
	if changed == nil {
		h.mu.Lock()
		for _, t := range h.topics {
			behind[t] = true
		}
		h.mu.Unlock()
	}
	for t := range behind {
		if err := h.fetch(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// fetch brings a topic up to the end of its channel.
func (h *Hub) fetch(ctx context.Context, t *topic) error {
	for {
		head := t.headNow()
		page, err := h.messages.read(ctx, t.channel, head)
		if err != nil {
			return err
		}
		if t.extend(head, page); page.size() < runBytes {
			return nil
		}
	}
}

func (h *Hub) topic(channel ID) *topic {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.topics[channel]
}
