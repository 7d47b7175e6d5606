package index

import (
	"cmp"
	"context"
	"slices"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/query"
)

// search evaluates one query over one snapshot, a window at a time.
type search struct {
	ctx     context.Context
	query   *query.Query
	view    *View
	visible bitset
	columns columns
	terms   []term

	// base is the id that the sets of the current window start with.
	base article.ID
	room phraseRoom
}

// window is a run of the words of a bitset, up to but not including end.
type window struct{ first, end int }

type term struct {
	occurrences
	positioned bool
	here       slice
}

// evaluate adds the matches in a window to found, which starts where that does.
func (s *search) evaluate(w window, found bitset) {
	s.base = article.ID(w.first * 64)
	for i := range s.terms {
		s.terms[i].here = s.terms[i].in(w)
	}
	s.collect(s.query.Root, s.visible[w.first:w.end], found)
}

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
		unwanted := borrowBitset(len(among))
		defer unwanted.release()
		s.collect(n.Children[0], among, *unwanted)
		found.addExcept(among, *unwanted)
	case query.Phrase, query.Near:
		candidates := borrowBitset(len(among))
		defer candidates.release()
		if s.collectAll(n.Children, among, *candidates); n.Op == query.Phrase {
			s.collectPhrase(n, *candidates, found)
		} else {
			s.verify(n, *candidates, found)
		}
	case query.After, query.Before:
		s.verify(n, among, found)
	}
}

func (s *search) collectWord(term int, among, found bitset) {
	here := &s.terms[term].here
	found.addBoth(here.set, among)
	found.addAmong(here.ids, s.base, among)
	if t := &s.query.Terms[term]; t.Field == article.Feed || t.Field == article.Category {
		if labelled := s.view.labelled(*t); labelled != nil {
			for id := range among.all {
				if labelled[s.columns.sources[s.base+id]] {
					found.add(id)
				}
			}
		}
	}
}

func (s *search) collectAll(nodes []*query.Node, among, found bitset) {
	if len(nodes) == 0 {
		found.addBoth(among, among)
		return
	}
	nodes = append(make([]*query.Node, 0, 8), nodes...)
	slices.SortStableFunc(nodes, func(a, b *query.Node) int { return cmp.Compare(s.effort(a), s.effort(b)) })
	narrowed := [2]*bitset{}
	for i, n := range nodes[:len(nodes)-1] {
		if narrowed[i%2] == nil {
			narrowed[i%2] = borrowBitset(len(among))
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
