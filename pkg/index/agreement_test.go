package index_test

import (
	"cmp"
	"context"
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/match"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/storetest"
)

func TestMain(m *testing.M) {
	// Defaults; pass -rapid.seed or -rapid.checks to explore further.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "25", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	storetest.Main(m)
}

func TestArchiveMatcherAndNaiveEvaluatorAgree(t *testing.T) {
	var compared, matched int
	rapid.Check(t, func(rt *rapid.T) {
		models := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) model { return drawQuery(t, 3) }), 40, 40).Draw(rt, "queries")
		queries, matcher := make([]*query.Query, len(models)), match.New[int]()
		for i, m := range models {
			var err error
			if queries[i], err = query.Parse(m.text, query.DefaultLimits); err != nil {
				rt.Fatalf("%s: %v", m.text, err)
			}
			// Queries that come and go must leave no trace on the others.
			passing := matcher.Add(queries[i/2], -1)
			matcher.Add(queries[i], i)
			matcher.Remove(passing)
		}

		w := newWorld(t, rapid.IntRange(5, 40).Draw(rt, "segment size"))
		live := make([][]article.ID, len(models))
		running := index.New(w.store, rapid.SampledFrom([]int{0, 4 << 10, 1 << 20}).Draw(rt, "budget"),
			func(_ article.ID, arrived []*article.Document) {
				for _, d := range arrived {
					if labels := w.view.Labels(d.Source, d.ID); labels != nil {
						for _, i := range matcher.Match(nil, labels.Apply(d)) {
							live[i] = append(live[i], d.ID)
						}
					}
				}
			})
		var stored []article.Article
		for range rapid.IntRange(3, 8).Draw(rt, "commits") {
			stored = append(stored, w.append(rapid.Uint32Range(1, 3).Draw(rt, "source"), rapid.SliceOfN(anyArticle, 8, 30).Draw(rt, "articles")...)...)
			w.advance(running)
			if rapid.Bool().Draw(rt, "seal") {
				storetest.Must(t, w.sealer.Seal(t.Context()))
				w.advance(running)
			}
			for _, q := range queries[:10] { // so that the cache holds postings that later segments extend
				w.find(running, q)
			}
		}

		restarted := w.openIndex()
		for i, m := range models {
			var want []article.ID
			for _, a := range stored {
				if a.Source != hiddenSource && m.matches(&a) {
					want = append(want, a.ID)
				}
			}
			compared, matched = compared+len(stored), matched+len(want)
			after := rapid.Uint32Range(0, uint32(len(stored))).Draw(rt, "after")
			early, late := w.between(running, queries[i], 0, after), w.between(restarted, queries[i], after, uint32(len(stored)))
			for name, got := range map[string][]article.ID{
				"the live matcher":  live[i],
				"the running index": w.find(running, queries[i]),
				"a restarted index": w.find(restarted, queries[i]),
				"two ranges of ids": append(early, late...),
			} {
				if !slices.Equal(got, want) {
					rt.Fatalf("%s\n%s finds %v\nwant %v", m.text, name, got, want)
				}
			}
			slices.SortFunc(want, func(a, b article.ID) int {
				return cmp.Or(stored[b-1].Date().Compare(stored[a-1].Date()), cmp.Compare(b, a))
			})
			if got := pageThrough(t.Context(), restarted, queries[i], w.view); !slices.Equal(got, want) {
				rt.Fatalf("%s\npages hold %v\nwant %v", m.text, got, want)
			}
		}
	})
	if share := float64(matched) / float64(compared); share < 0.05 || share > 0.6 {
		t.Errorf("%.0f%% of the pairs match, which tests too little", 100*share)
	}
}

func pageThrough(ctx context.Context, ix *index.Index, q *query.Query, view *index.View) (ids []article.ID) {
	hits, _ := ix.Find(ctx, q, view)
	for page := hits.Latest(7, index.Top); len(page) > 0; page = hits.Latest(7, page[len(page)-1]) {
		for _, hit := range page {
			ids = append(ids, hit.ID)
		}
	}
	return ids
}
