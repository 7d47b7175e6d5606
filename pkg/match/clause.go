package match

import (
	"iter"
	"slices"

	"github.com/newslett/newslett/pkg/query"
)

// clause is one way for a query to match: an article has all of some terms and
// none of some others. An inexact clause asks for less than the query does, so
// the query itself has the last word.
type clause struct {
	required, vetoed []termID
	inexact          bool
}

// maxClauses stops (a OR b) AND (c OR d) AND … from multiplying out of hand.
const maxClauses = 32

// clauses returns some of which every matching article satisfies one.
func (s *standing) clauses(n *query.Node, pairs map[pair]termID) []clause {
	switch n.Op {
	case query.Word:
		return []clause{{required: []termID{s.terms[n.Term]}}}
	case query.Phrase:
		whole := clause{inexact: len(n.Children) > 2}
		for p := range s.pairsIn(n) {
			whole = whole.and(clause{required: []termID{pairs[p]}})
		}
		return []clause{whole}
	case query.Or:
		var alternatives []clause
		for _, child := range n.Children {
			alternatives = append(alternatives, s.clauses(child, pairs)...)
		}
		return alternatives
	case query.And, query.Near:
		product := []clause{{inexact: n.Op == query.Near}}
		for _, child := range n.Children {
			product = multiply(product, s.clauses(child, pairs))
		}
		return product
	case query.Not:
		var none clause
		for _, c := range s.clauses(n.Children[0], pairs) {
			if c.inexact || len(c.required) != 1 || len(c.vetoed) > 0 {
				none.inexact = true
			} else {
				none = none.and(clause{vetoed: c.required})
			}
		}
		return []clause{none}
	}
	return []clause{{inexact: true}}
}

// pairsIn yields the neighbours in each phrase at or below a node.
func (s *standing) pairsIn(n *query.Node) iter.Seq[pair] {
	return func(yield func(pair) bool) {
		for i, child := range n.Children {
			if n.Op == query.Phrase && i > 0 && !yield(pair{s.terms[n.Children[i-1].Term], s.terms[child.Term]}) {
				return
			}
			for p := range s.pairsIn(child) {
				if !yield(p) {
					return
				}
			}
		}
	}
}

func multiply(left, right []clause) []clause {
	if min(len(left), len(right)) > 1 && len(left)*len(right) > maxClauses {
		// Keep one side: if possible, one that can be filed under terms.
		if slices.ContainsFunc(left, func(c clause) bool { return len(c.required) == 0 }) {
			left = right
		}
		right = []clause{{inexact: true}}
	}
	product := make([]clause, 0, len(left)*len(right))
	for _, a := range left {
		for _, b := range right {
			product = append(product, a.and(b))
		}
	}
	return product
}

// maxTerms is how many terms of a clause are worth remembering.
const maxTerms = 8

func (a clause) and(b clause) clause {
	both := clause{slices.Concat(a.required, b.required), slices.Concat(a.vetoed, b.vetoed), a.inexact || b.inexact}
	for _, terms := range []*[]termID{&both.required, &both.vetoed} {
		if len(*terms) > maxTerms {
			*terms, both.inexact = (*terms)[:maxTerms], true
		}
	}
	return both
}
