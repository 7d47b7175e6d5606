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
	written    []string
	places     []uint32
	words      uint32
	positions  [][]uint32
}

// read takes in an article, in place of the last.
func (s *subject) read(a *article.Article, labels *index.Labels, q *query.Query) {
	heading := *a
	heading.Text = ""
	s.query, s.heading, s.positions = q, labels.Apply(heading.Analyze()), make([][]uint32, len(q.Terms))
	s.written, s.places, s.words = s.written[:0], s.places[:0], 0
	var initials text.Initials
	for _, term := range q.Terms {
		if term.Field == article.Text {
			initials.Add(term.Text)
		}
	}
	for token := range text.Tokens(a.Text) {
		if initials.Admit(token.Text) {
			s.written, s.places = append(s.written, token.Text), append(s.places, s.words)
		}
		s.words++
	}
	s.candidates = text.AppendWords(s.candidates[:0], s.heading.Language, s.written)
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
