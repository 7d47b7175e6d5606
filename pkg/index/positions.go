package index

import (
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/query"
)

// phraseRoom is memory that one search leaves to the next.
type phraseRoom struct {
	candidates  []article.ID
	first, next []spot
}

// collectPhrase takes candidates that have all of a phrase's words, and may change them.
// Each pair of neighbours must stand together somewhere, which for two words settles it.
func (s *search) collectPhrase(n *query.Node, candidates, found bitset) {
	for i, word := range n.Children[1:] {
		s.keepTouching(&s.terms[n.Children[i].Term].here, &s.terms[word.Term].here, candidates)
	}
	if len(n.Children) == 2 {
		found.addBoth(candidates, candidates)
	} else {
		s.verify(n, candidates, found)
	}
}

func (s *search) keepTouching(first, next *slice, candidates bitset) {
	r := &s.room
	r.candidates = candidates.appendMembers(r.candidates[:0])
	r.first, r.next = first.gather(r.first, r.candidates, candidates, s.base), next.gather(r.next, r.candidates, candidates, s.base)
	clear(candidates)
	var firstRoom, nextRoom [4]uint32
	for i, id := range r.candidates {
		if a, b := r.first[i], r.next[i]; (a|b)&spills == 0 {
			candidates[id/64] |= a.touches(b) << (id % 64)
		} else if touch(first.positions(&firstRoom, a), next.positions(&nextRoom, b)) {
			candidates.add(id)
		}
	}
}

// verify puts each candidate to the node, as the live matcher would.
func (s *search) verify(n *query.Node, candidates, found bitset) {
	subject := &candidate{search: s, rooms: make([][4]uint32, len(s.terms))}
	for id := range candidates.all {
		if subject.id = s.base + id; n.Matches(subject) {
			found.add(id)
		}
	}
}

// candidate presents an indexed article to a query.
type candidate struct {
	*search
	id    article.ID
	rooms [][4]uint32 // by term
}

func (c *candidate) Date() int64 { return c.columns.dates[c.id] }

func (c *candidate) Positions(term int) []uint32 {
	here := &c.terms[term].here
	if at, found := here.spotOf(c.id, c.base); found {
		return here.positions(&c.rooms[term], at)
	}
	return nil
}
