package index

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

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
	columns, terms, err := ix.snapshot(ctx, q.Terms, after)
	for attempt := 0; errors.Is(err, errRebuilt) && attempt < 8; attempt++ {
		if err = ix.exclusively(ctx, func() error { return ix.adoptSegments(ctx, 0) }); err == nil {
			columns, terms, err = ix.snapshot(ctx, q.Terms, after)
		}
	}
	if err != nil {
		return nil, err
	}
	s := search{ctx: ctx, query: q, view: view, columns: columns, terms: terms}
	among, visibleThrough := view.articles(&columns)
	if through = min(through, columns.head()); after > 0 || through < visibleThrough {
		between := s.borrow()
		defer between.release()
		between.addRange(after+1, through)
		for i := range *between {
			(*between)[i] &= among[i]
		}
		among = *between
	}
	hits := &Hits{columns: columns, ids: s.borrow()}
	s.collect(q.Root, among, *hits.ids)
	return hits, ctx.Err()
}

// search evaluates one query over one snapshot.
type search struct {
	ctx     context.Context
	query   *query.Query
	view    *View
	columns columns
	terms   []occurrences
}

func (s *search) borrow() *bitset { return borrowBitset(s.columns.head()) }

// collect adds to found those articles of among that match the node. Passing
// the candidates down spares the costly nodes most of their work.
func (s *search) collect(n *query.Node, among, found bitset) {
	if s.ctx.Err() != nil {
		return
	}
	switch n.Op {
	case query.Word:
		s.collectWord(n.Term, among, found)
	case query.Or:
		for _, child := range n.Children {
			s.collect(child, among, found)
		}
	case query.And:
		s.collectAll(n.Children, among, found)
	case query.Not:
		unwanted := s.borrow()
		defer unwanted.release()
		s.collect(n.Children[0], among, *unwanted)
		found.addExcept(among, *unwanted)
	case query.Phrase, query.Near:
		candidates := s.borrow()
		defer candidates.release()
		s.collectAll(n.Children, among, *candidates)
		s.verify(n, *candidates, found)
	case query.After, query.Before:
		s.verify(n, among, found)
	}
}

func (s *search) collectWord(term int, among, found bitset) {
	if sealed := &s.terms[term].sealed; sealed.set != nil {
		found.addBoth(sealed.set, among)
	} else {
		found.addAmong(sealed.ids, among)
	}
	for _, spelling := range s.terms[term].tail {
		found.addAmong(spelling.ids, among)
	}
	if t := s.query.Terms[term]; t.Field == article.Feed || t.Field == article.Category {
		if labelled := s.view.labelled(t); labelled != nil {
			for id := range among.all {
				if labelled[s.columns.sources[id]] {
					found.add(id)
				}
			}
		}
	}
}

func (s *search) collectAll(nodes []*query.Node, among, found bitset) {
	if len(nodes) == 0 {
		for i := range found {
			found[i] |= among[i]
		}
		return
	}
	nodes = slices.Clone(nodes)
	slices.SortStableFunc(nodes, func(a, b *query.Node) int { return cmp.Compare(s.effort(a), s.effort(b)) })
	narrowed := [2]*bitset{}
	for i, n := range nodes[:len(nodes)-1] {
		if narrowed[i%2] == nil {
			narrowed[i%2] = s.borrow()
			defer narrowed[i%2].release()
		} else {
			clear(*narrowed[i%2])
		}
		s.collect(n, among, *narrowed[i%2])
		among = *narrowed[i%2]
	}
	s.collect(nodes[len(nodes)-1], among, found)
}

// effort orders the parts of an AND: those that look at each candidate go last.
func (s *search) effort(n *query.Node) int {
	switch n.Op {
	case query.Phrase, query.Near:
		return 2
	case query.After, query.Before:
		return 1
	case query.Word:
		if s.query.Terms[n.Term].Field.IsLabel() {
			return 1
		}
	}
	effort := 0
	for _, child := range n.Children {
		effort = max(effort, s.effort(child))
	}
	return effort
}

// verify puts each candidate to the node, as the live matcher would.
func (s *search) verify(n *query.Node, candidates, found bitset) {
	subject := &candidate{search: s, cursors: make([]*cursor, len(s.terms))}
	for id := range candidates.all {
		if subject.id = id; n.Matches(subject) {
			found.add(id)
		}
	}
}
