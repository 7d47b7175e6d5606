// Package query parses searches such as `eth AND (btc OR nft)` into a tree.
// The same tree searches the archive and screens each arriving article, so
// the two cannot disagree about what matches. It does no I/O.
package query

import (
	"fmt"
	"strings"
	"time"

	"github.com/newslett/newslett/pkg/article"
)

// Query is a parsed search. It is immutable.
type Query struct {
	Root *Node
	// Terms lists the distinct words that the tree refers to.
	Terms []Term
	// MixesAndOr is set when precedence, not brackets, settled AND against OR.
	MixesAndOr bool
}

// Op is what a node asks of an article.
type Op uint8

const (
	And    Op = iota // every child; with none, every article
	Or               // any child
	Not              // not the only child
	Word             // the term
	Phrase           // the children, all Words, side by side
	Near             // each child close to the one before it
	After            // dated Time or later
	Before           // dated earlier than Time
)

// Node is one step of a query.
type Node struct {
	Op       Op
	Term     int // Word: an index into Query.Terms
	Children []*Node
	Gaps     []uint32 // Near: the most words between child i and child i+1
	Time     int64    // After, Before: Unix seconds

	typed string // how a Word or Phrase prints
	// bracketed keeps a group that the user closed from being merged with its parent.
	bracketed bool
}

// Everything returns the query that all articles match.
func Everything() *Query { return &Query{Root: &Node{Op: And}} }

// String returns the query fully bracketed. Parsing that gives the same query.
func (q *Query) String() string { return q.Root.String() }

func (n *Node) String() string {
	switch n.Op {
	case Word, Phrase:
		return n.typed
	case After:
		return "after:" + time.Unix(n.Time, 0).UTC().Format(time.DateOnly)
	case Before:
		return "before:" + time.Unix(n.Time, 0).UTC().Format(time.DateOnly)
	case Not:
		return "(NOT " + n.Children[0].String() + ")"
	}
	if len(n.Children) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("(" + n.Children[0].String())
	for i, child := range n.Children[1:] {
		switch n.Op {
		case And:
			b.WriteString(" AND ")
		case Or:
			b.WriteString(" OR ")
		case Near:
			fmt.Fprintf(&b, " NEAR/%d ", n.Gaps[i])
		}
		b.WriteString(child.String())
	}
	return b.String() + ")"
}

var fieldNames = [article.Fields]string{
	article.Title:    "title:",
	article.Author:   "author:",
	article.Site:     "site:",
	article.Category: "category:",
	article.Feed:     "feed:",
}
