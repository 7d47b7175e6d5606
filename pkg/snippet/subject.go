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
	// candidates are the few of the text's words that may match a term, and places says where each stands.
	candidates []*text.Word
	places     []uint32
	words      uint32
	positions  [][]uint32
}

func read(a *article.Article, labels *index.Labels, q *query.Query) *subject {
	heading := *a
	heading.Text = ""
	s := &subject{query: q, heading: labels.Apply(heading.Analyze()), places: make([]uint32, 0, 128), positions: make([][]uint32, len(q.Terms))}
	var initials text.Initials
	for _, term := range q.Terms {
		if term.Field == article.Text {
			initials.Add(term.Text)
		}
	}
	written := make([]string, 0, 128)
	for token := range text.Tokens(a.Text) {
		if initials.Admit(token.Text) {
			written, s.places = append(written, token.Text), append(s.places, s.words)
		}
		s.words++
	}
	s.candidates = text.AppendWords(nil, s.heading.Language, written)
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
		for i, word := range s.candidates {
			if matches(word) {
				found = append(found, s.places[i])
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
