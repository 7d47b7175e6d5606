package archive

import (
	"slices"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/match"
	"github.com/newslett/newslett/pkg/query"
)

// Standing holds the standing queries of many owners, each with a value that
// stands for it. It is not safe for concurrent use.
type Standing[T any] struct {
	archive *Archive
	// matchers has one for most queries, under "". Those that name a feed or a
	// category go to their owner's, since each owner has names of their own.
	matchers map[string]*match.Matcher[T]
}

// NewStanding returns a set with no queries.
func NewStanding[T any](a *Archive) *Standing[T] {
	return &Standing[T]{a, map[string]*match.Matcher[T]{}}
}

// Add makes a query standing, until remove is called.
func (s *Standing[T]) Add(owner string, q *query.Query, value T) (remove func()) {
	if !slices.ContainsFunc(q.Terms, func(t query.Term) bool { return t.Field == article.Feed || t.Field == article.Category }) {
		owner = ""
	}
	if s.matchers[owner] == nil {
		s.matchers[owner] = match.New[T]()
	}
	matcher := s.matchers[owner]
	handle := matcher.Add(q, value)
	return func() {
		if matcher.Remove(handle); matcher.IsEmpty() {
			delete(s.matchers, owner)
		}
	}
}

// Match appends the value of each query that the article matches. The caller must still check who may see it.
func (s *Standing[T]) Match(matched []T, d *article.Document) []T {
	for owner, matcher := range s.matchers {
		if owner == "" {
			matched = matcher.Match(matched, d)
		} else if labels := s.archive.View(owner).Labels(d.Source, d.ID); labels != nil {
			matched = matcher.Match(matched, labels.Apply(d))
		}
	}
	return matched
}
