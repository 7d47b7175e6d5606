package live

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

// Sink is where a session's matches go. An error from it ends the session.
type Sink interface {
	// Match is called once for a new article, however many subscriptions it
	// matches. If they want only links, the article has no title or text.
	Match(a *article.Article, labels *index.Labels, of []*Subscription) error
	// Live says that a subscription has had all its matches up to an id.
	Live(sub *Subscription, cursor article.ID) error
	// Flush is called before the session waits for more.
	Flush() error
}

const (
	pageSize = 256
	// window is how many ids of a missed range are searched at a time, which
	// bounds the memory of a session with many subscriptions.
	window = 16384
)

// drain delivers all that is queued, unless ctx ends or the sink fails. While the store is away it waits.
func (s *Session) drain(ctx context.Context) error {
	for ctx.Err() == nil {
		next, subscriptions, ok := s.take()
		var err error
		switch {
		case !ok:
			if err = s.sink.Flush(); err == nil && s.rest() {
				return nil
			}
		case next.history != nil:
			err = cmp.Or(s.catchUp(ctx), s.sendHistory(ctx, next.history, next.after))
		case next.missed:
			err = cmp.Or(s.catchUp(ctx), s.sendMissed(ctx, subscriptions, next.after, next.through))
		default:
			err = s.send(ctx, next.hits, s.hub.loadNew)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// catchUp comes before a search of the index, which can have taken in a segment
// with articles from a source that the view does not know yet.
func (s *Session) catchUp(ctx context.Context) error {
	_, err := persist(ctx, s.hub, func() (struct{}, error) { return struct{}{}, s.hub.Archive.CatchUp(ctx) })
	return err
}

func (s *Session) sendHistory(ctx context.Context, sub *Subscription, after article.ID) error {
	page, of := []hit{}, []*Subscription{sub}
	err := s.search(ctx, sub, after, sub.liveAfter, func(id article.ID) (err error) {
		if page = append(page, hit{id, of}); len(page) == pageSize {
			page, err = page[:0], s.send(ctx, page, s.stored(page))
		}
		return err
	})
	if err == nil {
		err = s.send(ctx, page, s.stored(page))
	}
	if err != nil || sub.cancelled.Load() {
		return err
	}
	return s.sink.Live(sub, sub.liveAfter)
}

func (s *Session) sendMissed(ctx context.Context, subscriptions []*Subscription, after, through article.ID) error {
	for ; after < through; after += window {
		matches := map[article.ID][]*Subscription{}
		for _, sub := range subscriptions {
			err := s.search(ctx, sub, max(after, sub.liveAfter), min(after+window, through), func(id article.ID) error {
				matches[id] = append(matches[id], sub)
				return nil
			})
			if err != nil {
				return err
			}
		}
		for ids := range slices.Chunk(slices.Sorted(maps.Keys(matches)), pageSize) {
			page := make([]hit, len(ids))
			for i, id := range ids {
				page[i] = hit{id, matches[id]}
			}
			if err := s.send(ctx, page, s.stored(page)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Session) search(ctx context.Context, sub *Subscription, after, through article.ID, found func(article.ID) error) error {
	if after >= through {
		return nil
	}
	hits, err := persist(ctx, s.hub, func() (*index.Hits, error) {
		return s.hub.Archive.Index.FindBetween(ctx, sub.Query, s.view(), after, through)
	})
	if err != nil {
		return err
	}
	defer hits.Release()
	for hit := range hits.All {
		if err := found(hit.ID); err != nil || sub.cancelled.Load() {
			return err
		}
	}
	return nil
}

type loader func(context.Context, []article.ID) (map[article.ID]*article.Article, error)

func (h *Hub) loadNew(ctx context.Context, ids []article.ID) (map[article.ID]*article.Article, error) {
	found := make(map[article.ID]*article.Article, len(ids))
	note := func(a *article.Article) { found[a.ID] = a }
	if ids = h.Archive.Shelf.VisitKept(ids, note); len(ids) == 0 {
		return found, nil
	}
	if err := h.reading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer h.reading.Release(1)
	return found, h.Archive.Shelf.Visit(ctx, ids, note)
}

// stored returns the cheapest way to read the articles of a page.
func (s *Session) stored(page []hit) loader {
	read := s.hub.Archive.Articles.Links
	for _, h := range page {
		if slices.ContainsFunc(h.of, func(sub *Subscription) bool { return sub.Name != nil }) {
			read = s.hub.Archive.Articles.Articles
		}
	}
	return read
}

func (s *Session) send(ctx context.Context, page []hit, load loader) error {
	ids := make([]article.ID, len(page))
	for i, h := range page {
		ids[i] = h.id
	}
	articles, err := persist(ctx, s.hub, func() (map[article.ID]*article.Article, error) { return load(ctx, ids) })
	if err != nil {
		return err
	}
	for _, h := range page {
		a := articles[h.id]
		if a == nil {
			continue
		}
		// Checked again here: the source may have gone out of view since it matched.
		labels := s.view().Labels(a.Source, a.ID)
		of := slices.DeleteFunc(slices.Clone(h.of), func(sub *Subscription) bool { return sub.cancelled.Load() })
		if labels != nil && len(of) > 0 {
			if err := s.sink.Match(a, labels, of); err != nil {
				return err
			}
		}
	}
	return nil
}

// persist repeats a read until it works or ctx ends.
func persist[T any](ctx context.Context, h *Hub, read func() (T, error)) (T, error) {
	for {
		value, err := read()
		if err == nil || ctx.Err() != nil {
			return value, err
		}
		if !store.IsAway(err) { // the archive reports that, once for all sessions
			h.log.ErrorContext(ctx, "read matches", "err", err)
		}
		wake.Sleep(ctx, time.Second)
	}
}
