// Package live runs standing queries. Each gets its past matches and then its
// new ones, in order of id, with no gap and no repeat.
//
// A subscription joins the matcher at some head of the log: what lies before
// comes from the index, and what lies after from the matcher. A client that
// falls behind is not queued for; it is given a range of ids to search again.
package live

import (
	"context"
	"log/slog"
	"strconv"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/newslett/newslett/content-inquiry/internal/archive"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// Hub hands each arriving article to the sessions that asked for it.
type Hub struct {
	Archive *archive.Archive
	// reading is held to read new matches, so that an article is read once however many sessions it goes to.
	reading *semaphore.Weighted
	log     *slog.Logger

	// mu also guards the queue and the subscriptions of every session.
	mu       sync.Mutex
	head     article.ID
	standing *archive.Standing[*Subscription]
	sessions map[*Session]struct{}
}

// NewHub returns a hub, and the archive that feeds it.
func NewHub(s *store.Store, indexBudget int, log *slog.Logger) *Hub {
	h := &Hub{log: log, sessions: map[*Session]struct{}{}}
	h.Archive = archive.New(s, indexBudget, h.advance)
	h.reading, h.standing = semaphore.NewWeighted(1), archive.NewStanding[*Subscription](h.Archive)
	return h
}

func (h *Hub) advance(head article.ID, arrived []*article.Document) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if arrived == nil {
		for session := range h.sessions {
			session.fallBehind(h.head, head)
		}
	}
	var matched []*Subscription
	for _, d := range arrived {
		matched = h.standing.Match(matched[:0], d)
		for _, sub := range matched {
			if sub.session.view().Labels(d.Source, d.ID) != nil {
				sub.session.offer(d.ID, sub)
			}
		}
	}
	h.head = head
}

// Sessions counts the clients that have standing queries here.
func (h *Hub) Sessions() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.sessions)
}

// Start reads where a client wants to begin: "" for the beginning, "now", or
// the id of the last article that it has.
func (h *Hub) Start(ctx context.Context, since string) (article.ID, error) {
	if err := h.Archive.CatchUp(ctx); err != nil {
		return 0, err
	}
	switch since {
	case "":
		return 0, nil
	case "now":
		return h.Archive.Index.Head(), nil
	}
	id, err := strconv.ParseUint(since, 10, 32)
	if err != nil {
		return 0, problem.Invalid.Errorf(`since must be an article id or "now"`)
	}
	return article.ID(id), h.Archive.CheckCursor(article.ID(id))
}
