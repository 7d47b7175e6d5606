package index_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/match"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/storetest"
)

// The agreement test's articles are few and short. These fill several windows
// of a search, and some have words too often or too far in for a spot's lanes.
func TestManyAndLongArticlesAgreeWithTheMatcher(t *testing.T) {
	random, w := rand.New(rand.NewPCG(1, 2)), newWorld(t, 3000)
	words, zipf := strings.Fields("oil oils gas coal tin wheat corn rice tea salt zinc lead"), rand.NewZipf(rand.New(rand.NewPCG(3, 4)), 2.5, 1, 11)
	texts := []string{`"oil gas"`, `"gas oil oil"`, `"oil oil" -tea`, `"zinc oil"`, `"coal tin" OR lead`, `rice NEAR/2 gas`, `"oi* wheat"`, "salt zinc", "-oil"}
	matcher, queries, want := match.New[int](), make([]*query.Query, len(texts)), make([][]article.ID, len(texts))
	for i, text := range texts {
		queries[i], _ = query.Parse(text, query.DefaultLimits)
		matcher.Add(queries[i], i)
	}
	ix := w.openIndex()
	for round := range 4 {
		articles := make([]article.Article, 2777)
		for i := range articles {
			date := time.Unix(int64(1e9+60*(round*len(articles)+i-random.IntN(2)*random.IntN(5000))), 0)
			articles[i] = article.Article{Published: date, Arrived: date}
			if i%500 == 0 {
				articles[i].Text = strings.Repeat("x ", 32_760)
			}
			for range 1 + random.IntN(14) {
				articles[i].Text += words[zipf.Uint64()] + " "
			}
		}
		for _, a := range w.append(1, articles...) {
			for _, i := range matcher.Match(nil, a.Analyze()) {
				want[i] = append(want[i], a.ID)
			}
		}
		storetest.Must(t, w.sealer.Seal(t.Context()))
		w.advance(ix)
		for i, q := range queries {
			if got := w.find(ix, q); len(got) == 0 || !slices.Equal(got, want[i]) {
				t.Fatalf("round %d: %s finds %d articles, want %d", round, texts[i], len(got), len(want[i]))
			}
			hits, _ := ix.Find(t.Context(), q, w.view)
			for page, after := 0, index.Top; page < 3; page++ {
				counted := hits.Latest(20, after)
				if uncounted, _, err := ix.FindLatest(t.Context(), q, w.view, 20, after); err != nil || !slices.Equal(uncounted, counted) {
					t.Fatalf("round %d: page %d of %s is %v, %v; want %v", round, page, texts[i], uncounted, err, counted)
				}
				if len(counted) > 0 {
					after = counted[len(counted)-1]
				}
			}
		}
	}
}

func TestASearchIgnoresWhatALaterOneHasAddedToTheView(t *testing.T) {
	w := newWorld(t, 100)
	w.append(1, article.Article{Text: "oil"})
	behind := w.openIndex()
	w.append(1, article.Article{Text: "oil"})
	q, _ := query.Parse("before:2100-01-01", query.DefaultLimits)
	if later, earlier := w.find(w.openIndex(), q), w.find(behind, q); len(later) != 2 || len(earlier) != 1 {
		t.Errorf("they find %v and %v, want two articles and one", later, earlier)
	}
}
