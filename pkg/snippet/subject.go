package snippet

import (
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/text"
)

// subject presents one article to one query.
type subject struct {
	query *query.Query
	// heading is the article without its text.
	heading *article.Document
	// candidates are the few of the text's words that may match a term.
	candidates []candidate
	words      uint32
	positions  [][]uint32
}

type candidate struct {
	word *text.Word
	at   uint32
}

func read(a *article.Article, labels *index.Labels, q *query.Query) *subject {
	heading := *a
	heading.Text = ""
	s := &subject{query: q, heading: labels.Apply(heading.Analyze()), candidates: make([]candidate, 0, 64), positions: make([][]uint32, len(q.Terms))}
	var initials text.Initials
	for _, term := range q.Terms {
		if term.Field == article.Text {
			initials.Add(term.Text)
		}
	}
	for token := range text.Tokens(a.Text) {
		if initials.Admit(token.Text) {
			s.candidates = append(s.candidates, candidate{text.WordOf(s.heading.Language, token.Text), s.words})
		}
		s.words++
	}
	return s
}

func (s *subject) Date() int64 { return s.heading.Date }

func (s *subject) Positions(term int) []uint32 {
	if s.positions[term] != nil {
		return s.positions[term]
	}
	t := s.query.Terms[term]
	found, matches, passed := []uint32{}, t.Matcher(s.heading.LanguageOf(t.Field)), uint32(0)
	if t.Field == article.Text {
		for _, c := range s.candidates {
			if matches(c.word) {
				found = append(found, c.at)
			}
		}
		passed = s.words
	}
	for at, word := range s.heading.Positions(t.Field) {
		if matches(word) {
			found = append(found, passed+at)
		}
	}
	s.positions[term] = found
	return found
}
