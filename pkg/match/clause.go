package match

import (
	"slices"

	"github.com/newslett/newslett/pkg/query"
)

// clause is one way for a query to match: an article has all of some terms and
// none of some others. An inexact clause asks for less than the query does, so
// the query itself has the last word.
type clause struct {
	required, vetoed []int
	inexact          bool
}

// maxClauses stops (a OR b) AND (c OR d) AND … from multiplying out of hand.
const maxClauses = 32

// clausesOf returns clauses of which every matching article satisfies one.
func clausesOf(n *query.Node) []clause {
	switch n.Op {
	case query.Word:
		return []clause{{required: []int{n.Term}}}
	case query.Or:
		var alternatives []clause
		for _, child := range n.Children {
			alternatives = append(alternatives, clausesOf(child)...)
		}
		return alternatives
	case query.Not:
		if child := n.Children[0]; child.Op == query.Word {
			return []clause{{vetoed: []int{child.Term}}}
		}
	case query.And, query.Phrase, query.Near:
		product := []clause{{inexact: n.Op != query.And}}
		for _, child := range n.Children {
			product = multiply(product, clausesOf(child))
		}
		return product
	}
	return []clause{{inexact: true}}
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
	for _, terms := range []*[]int{&both.required, &both.vetoed} {
		if len(*terms) > maxTerms {
			*terms, both.inexact = (*terms)[:maxTerms], true
		}
	}
	return both
}
