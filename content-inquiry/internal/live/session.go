package live

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/query"
)

// maxQueued is how many matches a session may have waiting. Beyond that it
// remembers only the range of ids that it has missed.
const maxQueued = 512

// Session is the subscriptions of one client, and the work it has yet to do for them.
type Session struct {
	hub   *Hub
	owner string
	sink  Sink
	// deliver runs only while there is work, so an idle session costs no stack.
	deliver    func()
	delivering sync.WaitGroup
	stop       context.CancelFunc

	subscriptions map[*Subscription]struct{}
	queue         []step
	queued        int  // matches in the queue
	busy          bool // stays set if the sink has failed
}

// Subscription is one standing query.
type Subscription struct {
	Query *query.Query
	// Name is the client's own, and nil for a client that wants only links.
	Name []byte

	session *Session
	leave   func() // takes it out of the matcher
	// liveAfter is the id after which the matcher answers for the subscription.
	liveAfter article.ID
	cancelled atomic.Bool
}

// step is one piece of a session's work. Exactly one of its parts is set.
type step struct {
	hits    []hit
	history *Subscription // its matches in (after, liveAfter]
	missed  bool          // every subscription's matches in (after, through]

	after, through article.ID
}

// hit is an article and the subscriptions that it matches.
type hit struct {
	id article.ID
	of []*Subscription
}

// Open starts a session, which calls failed if its sink does. Close must follow.
func (h *Hub) Open(owner string, sink Sink, failed func(error)) *Session {
	ctx, stop := context.WithCancel(context.Background())
	s := &Session{hub: h, owner: owner, sink: sink, stop: stop, subscriptions: map[*Subscription]struct{}{}}
	s.deliver = func() {
		if err := s.drain(ctx); err != nil && ctx.Err() == nil {
			failed(err)
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sessions[s] = struct{}{}
	return s
}

func (s *Session) view() *index.View { return s.hub.Archive.View(s.owner) }

// Close ends all the session's subscriptions, and returns when it has done with its sink.
func (s *Session) Close() {
	s.stop()
	defer s.delivering.Wait()
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	for sub := range s.subscriptions {
		s.remove(sub)
	}
	delete(s.hub.sessions, s)
}

// Subscribe asks for the matches after an id that Hub.Start returned.
func (s *Session) Subscribe(sub *Subscription, after article.ID) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	// The index can be an event ahead of the hub, and so can after.
	sub.session, sub.liveAfter, sub.leave = s, max(s.hub.head, after), s.hub.standing.Add(s.owner, sub.Query, sub)
	s.subscriptions[sub] = struct{}{}
	s.push(step{history: sub, after: after})
}

// Unsubscribe ends a subscription, with whatever it still had waiting.
func (s *Session) Unsubscribe(sub *Subscription) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.remove(sub)
	s.queue = slices.DeleteFunc(s.queue, func(waiting step) bool { return waiting.history == sub })
}

func (s *Session) remove(sub *Subscription) {
	sub.cancelled.Store(true)
	sub.leave()
	delete(s.subscriptions, sub)
}

// offer queues a live match. The hub offers all matches of one article together.
func (s *Session) offer(id article.ID, sub *Subscription) {
	if id <= sub.liveAfter {
		return
	}
	last := s.last()
	switch {
	case len(last.hits) > 0 && last.hits[len(last.hits)-1].id == id:
		last.hits[len(last.hits)-1].of = append(last.hits[len(last.hits)-1].of, sub)
	case last.missed || s.queued >= maxQueued:
		s.fallBehind(id-1, id)
		return
	case len(last.hits) > 0:
		last.hits = append(last.hits, hit{id, []*Subscription{sub}})
	default:
		s.push(step{hits: []hit{{id, []*Subscription{sub}}}})
	}
	s.queued++
}

func (s *Session) fallBehind(after, through article.ID) {
	if last := s.last(); last.missed {
		last.through = through
	} else {
		s.push(step{missed: true, after: after, through: through})
	}
}

func (s *Session) last() *step {
	if len(s.queue) == 0 {
		return &step{}
	}
	return &s.queue[len(s.queue)-1]
}

func (s *Session) push(next step) {
	s.queue = append(s.queue, next)
	if !s.busy {
		s.busy = true
		s.delivering.Go(s.deliver)
	}
}

// rest reports whether there is nothing to do. If so, the next push starts the work again.
func (s *Session) rest() bool {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.busy = len(s.queue) > 0
	return !s.busy
}

// take removes the next step. For a missed range it also lists the subscriptions.
func (s *Session) take() (next step, subscriptions []*Subscription, ok bool) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	if len(s.queue) == 0 {
		s.queue = nil
		return next, nil, false
	}
	next, s.queue[0], s.queue = s.queue[0], step{}, s.queue[1:]
	for _, h := range next.hits {
		s.queued -= len(h.of)
	}
	if next.missed {
		for sub := range s.subscriptions {
			subscriptions = append(subscriptions, sub)
		}
	}
	return next, subscriptions, true
}
