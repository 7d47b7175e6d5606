package ingest

import (
	"cmp"
	"context"
	"sync"
	"unicode/utf8"

	"github.com/newslett/newslett/feed-consumer/internal/feed"
	"github.com/newslett/newslett/feed-consumer/internal/markup"
	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/api"
)

const (
	previewEntries = 3
	previewText    = 16 << 10
)

// Preview returns the articles that a document's first entries would become.
func (in *Ingester) Preview(ctx context.Context, s *source.Source, f *feed.Feed) ([]api.PreviewArticle, error) {
	selector, err := markup.Compile(s.Settings.Selector)
	if err != nil {
		return nil, err
	}
	j, count := &job{Ingester: in, source: s, feed: f}, min(len(f.Entries), previewEntries)
	texts, failures := make([]string, count), make([]error, count)
	var fetching sync.WaitGroup
	for i, entry := range f.Entries[:count] {
		if from := s.Settings.ContentLocation; from != api.FromContent {
			fetching.Go(func() { texts[i], failures[i] = j.pageText(ctx, j.address(&item{Entry: entry}, from), selector) })
		} else if selector != nil && entry.HTML != "" {
			texts[i], failures[i] = selector.Text(entry.HTML)
		}
	}
	fetching.Wait()

	articles := make([]api.PreviewArticle, count)
	for i, entry := range f.Entries[:count] {
		entry.Text = cmp.Or(texts[i], entry.Text)
		a := j.article(&item{Entry: entry})
		articles[i] = api.PreviewArticle{
			Title: a.Title, Link: a.Link, Published: a.Published.UTC(), Text: cut(a.Text, previewText), Characters: utf8.RuneCountInString(a.Text),
		}
		if failures[i] != nil {
			articles[i].TextError = failures[i].Error()
		}
	}
	return articles, nil
}
