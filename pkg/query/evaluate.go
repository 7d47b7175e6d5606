package query

import (
	"cmp"
	"slices"
)

// Subject is one article, as a query sees it. Terms are indexes into Query.Terms.
type Subject interface {
	// Positions returns, in rising order, where a term occurs. The result
	// stays valid until the subject moves to another article.
	Positions(term int) []uint32
	Date() int64
}

// Matches reports whether the subject satisfies the node.
func (n *Node) Matches(s Subject) bool {
	switch n.Op {
	case And:
		return !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.Matches(s) })
	case Or:
		return slices.ContainsFunc(n.Children, func(child *Node) bool { return child.Matches(s) })
	case Not:
		return !n.Children[0].Matches(s)
	case Word:
		return len(s.Positions(n.Term)) > 0
	case Phrase:
		return slices.ContainsFunc(s.Positions(n.Children[0].Term), func(at uint32) bool { return n.phraseAt(s, at) })
	case Near:
		reached := n.Children[0].spans(s)
		for i, child := range n.Children[1:] {
			reached = closeTo(child.spans(s), reached, n.Gaps[i])
		}
		return len(reached) > 0
	case After:
		return s.Date() >= n.Time
	}
	return s.Date() < n.Time
}

// Span is a run of words, from position Start up to but not including End.
type Span struct{ Start, End uint32 }

// Reasons calls found with each run of words that makes the subject match, and
// the first term of that run. Branches that failed or are negated give none.
func (n *Node) Reasons(s Subject, found func(term int, span Span)) {
	if !n.Matches(s) {
		return
	}
	var spans []Span
	switch n.Op {
	case And, Or:
		for _, child := range n.Children {
			child.Reasons(s, found)
		}
	case Word, Phrase:
		spans = n.spans(s)
	case Near:
		spans = n.nearSpans(s)
	}
	for _, span := range spans {
		found(firstWord(n).Term, span)
	}
}

func (n *Node) phraseAt(s Subject, start uint32) bool {
	for i, word := range n.Children[1:] {
		if _, ok := slices.BinarySearch(s.Positions(word.Term), start+uint32(i)+1); !ok {
			return false
		}
	}
	return true
}

// spans lists where a Word, a Phrase or an Or of those occurs, by rising start.
func (n *Node) spans(s Subject) []Span {
	var spans []Span
	switch n.Op {
	case Word:
		for _, at := range s.Positions(n.Term) {
			spans = append(spans, Span{at, at + 1})
		}
	case Phrase:
		for _, at := range s.Positions(n.Children[0].Term) {
			if n.phraseAt(s, at) {
				spans = append(spans, Span{at, at + uint32(len(n.Children))})
			}
		}
	case Or:
		for _, child := range n.Children {
			spans = append(spans, child.spans(s)...)
		}
		slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	}
	return spans
}

// nearSpans lists the occurrences that are part of a whole chain of NEARs.
func (n *Node) nearSpans(s Subject) []Span {
	links := [][]Span{n.Children[0].spans(s)}
	for i, child := range n.Children[1:] {
		links = append(links, closeTo(child.spans(s), links[i], n.Gaps[i]))
	}
	for i := len(links) - 2; i >= 0; i-- {
		links[i] = closeTo(links[i], links[i+1], n.Gaps[i])
	}
	return slices.Concat(links...)
}

// closeTo keeps the spans that have one of the others at most gap words before
// or after them, without overlap. Both lists are ordered by start.
func closeTo(spans, others []Span, gap uint32) []Span {
	var longest uint32
	for _, other := range others {
		longest = max(longest, other.End-other.Start)
	}
	kept := spans[:0]
	for _, span := range spans {
		for len(others) > 0 && others[0].Start+longest+gap < span.Start {
			others = others[1:]
		}
		for _, other := range others {
			if other.Start > span.End+gap {
				break
			}
			if other.Start >= span.End || other.End <= span.Start && other.End+gap >= span.Start {
				kept = append(kept, span)
				break
			}
		}
	}
	return kept
}
