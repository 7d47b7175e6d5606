package match

import (
	"slices"
	"testing"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/text"
)

func TestAWordInOneFieldAndLanguageIsNotTakenForAnother(t *testing.T) {
	m := New[string]()
	for _, typed := range []string{"tesla", "title:tesla", "author:tesla"} {
		q, _ := query.Parse(typed, query.DefaultLimits)
		m.Add(q, typed)
	}
	for language := range text.EveryLanguage.All {
		for _, tc := range []struct {
			article.Article
			want []string
		}{
			{article.Article{Text: "Tesla"}, []string{"tesla"}},
			{article.Article{Title: "Tesla"}, []string{"tesla", "title:tesla"}},
			{article.Article{Authors: []string{"Tesla"}}, []string{"author:tesla"}},
		} {
			tc.Language = language.String()
			if got := slices.Sorted(slices.Values(m.Match(nil, tc.Analyze()))); !slices.Equal(got, tc.want) {
				t.Errorf("%+v matches %q, want %q", tc.Article, got, tc.want)
			}
		}
	}
}
