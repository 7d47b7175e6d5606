package index

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/query"
)

// Find returns the articles in view that match the query.
func (ix *Index) Find(ctx context.Context, q *query.Query, view *View) (*Hits, error) {
	return ix.FindBetween(ctx, q, view, 0, math.MaxUint32)
}

// FindBetween is Find among the ids after one and up to another.
func (ix *Index) FindBetween(ctx context.Context, q *query.Query, view *View, after, through article.ID) (*Hits, error) {
	after, through = ix.articles.restores.Place(after), ix.articles.restores.Place(through)
	s, err := ix.begin(ctx, q, view, after)
	if err != nil {
		return nil, err
	}
	defer s.end()
	hits := &Hits{columns: s.columns, ids: borrowBitset(s.columns.words())}
	if through = min(through, s.columns.head()); after < through {
		s.evaluate(window{int(after / 64), int(through/64) + 1}, (*hits.ids)[after/64:through/64+1])
		hits.ids.trim(after, through)
	}
	return hits, ctx.Err()
}

// FindLatest is Find and then Hits.Latest, and also returns Hits.Head. It counts
// nothing, and so goes back through the articles only as far as the page does.
func (ix *Index) FindLatest(ctx context.Context, q *query.Query, view *View, limit int, after Hit) (_ []Hit, head article.ID, _ error) {
	s, err := ix.begin(ctx, q, view, 0)
	if err != nil {
		return nil, 0, err
	}
	defer s.end()
	p := newPage(&s.columns, limit, after)
	for end, size := s.columns.words(), 64; end > 0 && !p.isComplete(end-1); size = p.wordsNeeded(s.columns.words() - end) {
		w := window{max(0, end-size), end}
		found := borrowBitset(w.end - w.first)
		s.evaluate(w, *found)
		p.offer(*found, w.first)
		found.release()
		end = w.first
	}
	return p.hits(), s.columns.cursor(), ctx.Err()
}

var spareSearches = sync.Pool{New: func() any { return new(search) }}

func (ix *Index) begin(ctx context.Context, q *query.Query, view *View, after article.ID) (*search, error) {
	s := spareSearches.Get().(*search)
	s.ctx, s.query, s.view, s.terms = ctx, q, view, slices.Grow(s.terms, len(q.Terms))[:len(q.Terms)]
	markPositioned(s.terms, q.Root, false)
	err := ix.snapshot(ctx, s, after)
	for attempt := 0; errors.Is(err, errRebuilt) && attempt < 8; attempt++ {
		if err = ix.exclusively(ctx, func() error { return ix.adoptSegments(ctx, 0) }); err == nil {
			err = ix.snapshot(ctx, s, after)
		}
	}
	s.visible = view.articles(&s.columns)
	if head := s.columns.head(); s.visible[head/64]>>(head%64) > 1 { // another search has taken the view further
		s.visible = slices.Clone(s.visible[:head/64+1])
		s.visible.trim(0, head)
	}
	return s, err
}

func (s *search) end() {
	clear(s.terms)
	*s = search{terms: s.terms[:0], room: s.room}
	spareSearches.Put(s)
}
