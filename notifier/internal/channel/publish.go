package channel

import (
	"context"
	"fmt"
	"time"
)

// runBytes is about the most that is stored in one document, read in one page
// or sent in one write.
const runBytes = 256 << 10

// post is one caller's messages. The commit sets their first id.
type post struct {
	channel ID
	run
	err error
}

type knownHead struct {
	id int64
	at time.Time
}

// Publish stores messages in order, and returns the id of the first. Together
// they should be no larger than Batch.
func (h *Hub) Publish(ctx context.Context, channel ID, contents ...Content) (int64, error) {
	if err := h.messages.list(ctx, channel); err != nil {
		return 0, err
	}
	p := &post{channel: channel, run: run{contents: contents}}
	if err := h.posts.Submit(ctx, p); err != nil {
		return 0, err
	}
	return p.first, p.err
}

// Batch is how many bytes of messages are worth publishing in one call.
const Batch = runBytes / 4

func (h *Hub) commit(ctx context.Context, posts []*post) error {
	h.committing.Lock()
	defer h.committing.Unlock()
	for len(posts) > 0 {
		runs, err := h.number(ctx, posts)
		var lost map[ID]bool
		if err == nil {
			lost, err = h.messages.insert(ctx, runs)
		}
		for channel, r := range runs {
			if err != nil || lost[channel] {
				h.heads.Remove(channel)
				continue
			}
			h.heads.Add(channel, knownHead{r.last(), time.Now()})
			if t := h.topic(channel); t != nil {
				t.extend(r.first-1, r)
			}
		}
		var again []*post
		for _, p := range posts {
			if err != nil {
				p.err = fmt.Errorf("store a message: %w", err)
			} else if lost[p.channel] {
				again = append(again, p)
			}
		}
		posts = again
	}
	return nil
}

// number gives the posts the next ids of their channels.
func (h *Hub) number(ctx context.Context, posts []*post) (map[ID]*run, error) {
	runs := map[ID]*run{}
	for _, p := range posts {
		r := runs[p.channel]
		if r == nil {
			head, known := h.heads.Get(p.channel)
			// A stale head is harmless while the messages after it are kept, and so collide.
			// A member's may have been erased, and the name taken again.
			if !known || p.channel.member() != "" || time.Since(head.at) > h.limits.MessageRetention/2 {
				var err error
				if head.id, err = h.messages.head(ctx, p.channel); err != nil {
					return nil, err
				}
			}
			r = &run{first: head.id + 1}
			runs[p.channel] = r
		}
		p.first, r.contents = r.last()+1, append(r.contents, p.contents...)
	}
	return runs, nil
}
