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
	"slices"
	"strconv"
	"sync"

	"github.com/newslett/newslett/content-inquiry/internal/archive"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/match"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/store"
)

// Hub hands each arriving article to the sessions that asked for it.
type Hub struct {
	Archive *archive.Archive
	recent  *recent
	log     *slog.Logger

	// mu also guards the queue and the subscriptions of every session.
	mu   sync.Mutex
	head article.ID
	// matchers has one for most queries, under "". Those that name a feed or a
	// category go to their owner's, since each owner has names of their own.
	matchers map[string]*match.Matcher[*Subscription]
	sessions map[*Session]struct{}
}

// NewHub returns a hub, and the archive that feeds it.
func NewHub(s *store.Store, indexBudget int, log *slog.Logger) *Hub {
	h := &Hub{log: log, matchers: map[string]*match.Matcher[*Subscription]{}, sessions: map[*Session]struct{}{}}
	h.Archive = archive.New(s, indexBudget, h.advance)
	h.recent = newRecent(h.Archive.Articles)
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
		matched = matched[:0]
		for owner, matcher := range h.matchers {
			if owner == "" {
				matched = matcher.Match(matched, d)
			} else if labels := h.Archive.View(owner).Labels(d.Source, d.ID); labels != nil {
				matched = matcher.Match(matched, labels.Apply(d))
			}
		}
		for _, sub := range matched {
			if sub.session.view().Labels(d.Source, d.ID) != nil {
				sub.session.offer(d.ID, sub)
			}
		}
	}
	h.head = head
}

func (h *Hub) matcherFor(owner string, q *query.Query) *match.Matcher[*Subscription] {
	if !slices.ContainsFunc(q.Terms, func(t query.Term) bool { return t.Field == article.Feed || t.Field == article.Category }) {
		owner = ""
	}
	if h.matchers[owner] == nil {
		h.matchers[owner] = match.New[*Subscription]()
	}
	return h.matchers[owner]
}

// Start reads where a client wants to begin: "" for the beginning, "now", or
// the id of the last article that it has.
func (h *Hub) Start(ctx context.Context, since string) (article.ID, error) {
	if err := h.Archive.CatchUp(ctx); err != nil {
		return 0, err
	}
	head := h.Archive.Index.Head()
	switch since {
	case "":
		return 0, nil
	case "now":
		return head, nil
	}
	id, err := strconv.ParseUint(since, 10, 32)
	if err != nil {
		return 0, problem.Invalid.Errorf(`since must be an article id or "now"`)
	}
	if article.ID(id) > head {
		return 0, problem.Invalid.Errorf("since is %d, but this store has issued no id above %d", id, head)
	}
	return article.ID(id), nil
}
