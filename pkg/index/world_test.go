package index_test

import (
	"math"
	"testing"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/storetest"
)

// world is an empty store with a writer and a sealer, and a view of sources 1 and 2.
type world struct {
	t      *testing.T
	store  *store.Store
	writer *articlelog.Writer
	sealer *index.Sealer
	view   *index.View
	counts map[article.SourceID]int
}

func newWorld(t *testing.T, segmentSize int) *world {
	s := storetest.New(t)
	writer, err := articlelog.NewWriter(t.Context(), articlelog.New(s), func() {})
	storetest.Must(t, err)
	storetest.Go(t, writer.Run)
	labels := []*index.Labels{1: {}, 2: {}}
	labels[1].Add(feedNames[1], categories[0])
	labels[2].Add(feedNames[2])
	return &world{t, s, writer, index.NewSealer(s, segmentSize, storetest.Log(t)), index.NewView(labels), map[article.SourceID]int{}}
}

func (w *world) append(source article.SourceID, articles ...article.Article) []article.Article {
	entries := make([]*articlelog.Entry, len(articles))
	for i, a := range articles {
		entries[i] = &articlelog.Entry{Article: a}
	}
	stored, err := w.writer.Append(w.t.Context(), source, w.counts[source], entries)
	storetest.Must(w.t, err)
	w.counts[source] += stored
	for i, e := range entries {
		articles[i] = e.Article
	}
	return articles
}

func (w *world) openIndex() *index.Index {
	ix := index.New(w.store, 1<<20, func(article.ID, []*article.Document) {})
	w.advance(ix)
	return ix
}

func (w *world) advance(ix *index.Index) {
	counters, err := w.store.Counters(w.t.Context())
	storetest.Must(w.t, err)
	storetest.Must(w.t, ix.Advance(w.t.Context(), counters))
}

func (w *world) find(ix *index.Index, q *query.Query) []article.ID {
	return w.between(ix, q, 0, math.MaxUint32)
}

func (w *world) between(ix *index.Index, q *query.Query, after, through article.ID) (ids []article.ID) {
	hits, err := ix.FindBetween(w.t.Context(), q, w.view, after, through)
	storetest.Must(w.t, err)
	defer hits.Release()
	for hit := range hits.All {
		ids = append(ids, hit.ID)
	}
	if hits.Count() != len(ids) {
		w.t.Errorf("%s counts %d but lists %d", q, hits.Count(), len(ids))
	}
	return ids
}
