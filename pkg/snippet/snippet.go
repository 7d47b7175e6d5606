// Package snippet finds the passage of an article that best shows why it
// matched a query, and marks the words that did.
package snippet

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/text"
)

const (
	words    = 40 // the length of a snippet
	leadIn   = 8  // of which so many come before the first match
	maxBytes = 1000
	ellipsis = "…"
)

// reason is a run of words that made the article match.
type reason struct {
	query.Span
	term int
}

// workspace is used again, since a busy server makes thousands of snippets a second.
type workspace struct {
	subject subject
	tokens  [words]text.Token
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// Present shows an article as a match for a query.
func Present(a *article.Article, labels *index.Labels, q *query.Query) api.Article {
	shown := api.Article{
		ID: a.ID, Title: a.Title, Link: a.Link, Feed: labels.Name, Published: a.Published.UTC(),
		Authors: a.Authors, Categories: a.Categories,
	}
	shown.Snippet, shown.SnippetMarks, shown.TitleMarks = bestPassage(a, labels, q)
	return shown
}

// bestPassage also returns the marks in it, and in the title.
func bestPassage(a *article.Article, labels *index.Labels, q *query.Query) (passage string, marks, titleMarks []api.Mark) {
	room := workspaces.Get().(*workspace)
	defer workspaces.Put(room)
	var inText, inTitle []reason
	if len(q.Terms) > 0 {
		s := &room.subject
		s.read(a, labels, q)
		q.Root.Reasons(s, func(term int, span query.Span) {
			switch field, title := q.Terms[term].Field, s.words+s.heading.TitlePosition(); {
			case field == article.Title:
				inTitle = append(inTitle, reason{span, term})
			case field == article.Text && span.Start >= title:
				inTitle = append(inTitle, reason{query.Span{Start: span.Start - title, End: span.End - title}, term})
			case field == article.Text:
				inText = append(inText, reason{span, term})
			}
		})
	}
	for _, reasons := range [][]reason{inText, inTitle} {
		slices.SortFunc(reasons, func(a, b reason) int { return cmp.Compare(a.Start, b.Start) })
	}
	passage, marks = excerpt(room.tokens[:0], a.Text, bestStart(inText), inText)
	if len(inTitle) > 0 {
		titleMarks = mark(a.Title, 0, slices.AppendSeq(room.tokens[:0], text.Tokens(a.Title)), 0, inTitle)
	}
	return passage, marks, titleMarks
}

// bestStart returns the first word of the earliest passage with the most different terms.
func bestStart(reasons []reason) uint32 {
	var best uint32
	most, end, counts := 0, 0, map[int]int{}
	for _, first := range reasons {
		for ; end < len(reasons) && reasons[end].Start < first.Start+words-leadIn; end++ {
			counts[reasons[end].term]++
		}
		if len(counts) > most {
			best, most = first.Start-min(first.Start, leadIn), len(counts)
		}
		if counts[first.term]--; counts[first.term] == 0 {
			delete(counts, first.term)
		}
	}
	return best
}

func excerpt(tokens []text.Token, s string, first uint32, reasons []reason) (string, []api.Mark) {
	from, to, before, after := 0, len(s), "", ""
	var position uint32
	for token := range text.Tokens(s) {
		if position++; position <= first {
			continue
		}
		if len(tokens) == words {
			to, after = tokens[words-1].End, ellipsis
			break
		}
		tokens = append(tokens, token)
	}
	if first > 0 {
		from, before = tokens[0].Start, ellipsis
	}
	if to-from > maxBytes { // long runs of punctuation, or of encoded data
		to, after = from+len(strings.ToValidUTF8(s[from:from+maxBytes], "")), ellipsis
		tokens = slices.DeleteFunc(tokens, func(t text.Token) bool { return t.End > to })
	}
	passage := before + strings.ReplaceAll(s[from:to], "\n", " ") + after
	return passage, mark(passage, from-len(before), tokens, first, reasons)
}

// mark turns reasons into offsets in s. The tokens are those of s, the first at
// the given position, and their byte offsets are too high by shift.
func mark(s string, shift int, tokens []text.Token, first uint32, reasons []reason) []api.Mark {
	var marks []api.Mark
	last := first + uint32(len(tokens))
	for _, r := range reasons {
		from, to := max(r.Start, first), min(r.End, last)
		if from >= to {
			continue
		}
		m := api.Mark{
			Start: utf8.RuneCountInString(s[:tokens[from-first].Start-shift]),
			End:   utf8.RuneCountInString(s[:tokens[to-first-1].End-shift]),
		}
		if n := len(marks); n > 0 && m.Start <= marks[n-1].End {
			marks[n-1].End = max(marks[n-1].End, m.End)
		} else {
			marks = append(marks, m)
		}
	}
	return marks
}
