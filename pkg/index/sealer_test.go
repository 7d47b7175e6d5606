package index_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/storetest"
)

func (w *world) expect(ix *index.Index, text string, want ...article.ID) {
	w.t.Helper()
	q, err := query.Parse(text, query.DefaultLimits)
	storetest.Must(w.t, err)
	if got := w.find(ix, q); !slices.Equal(got, want) {
		w.t.Errorf("%s finds %v, want %v", text, got, want)
	}
}

func TestAnIndexThatFellBehindTrimmedEventsCatchesUpFromSegments(t *testing.T) {
	w := newWorld(t, 2)
	w.append(1, article.Article{Text: "tide"})
	var heads []article.ID
	ix := index.New(w.store, 1<<20, func(head article.ID, _ []*article.Document) { heads = append(heads, head) })
	w.advance(ix)
	for range 6 {
		w.append(1, article.Article{Text: "tides"})
	}
	storetest.Must(t, w.sealer.Seal(t.Context()))
	w.advance(ix)
	w.expect(ix, "tide", 1, 2, 3, 4, 5, 6, 7)
	if want := []article.ID{1, 6, 7}; !slices.Equal(heads, want) {
		t.Errorf("the listener heard of heads %v, want %v", heads, want)
	}
}

func TestWordsAreFoundAcrossManyBlocks(t *testing.T) {
	w := newWorld(t, 3000)
	articles := make([]article.Article, 3000)
	for i := range articles {
		articles[i].Text = fmt.Sprintf("common word%04d", i+1)
	}
	w.append(1, articles...)
	storetest.Must(t, w.sealer.Seal(t.Context()))
	ix := w.openIndex()
	var all []article.ID
	for i := range article.ID(3000) {
		all = append(all, i+1)
		if i%7 == 0 {
			w.expect(ix, fmt.Sprintf(`"common word%04d" =word%04[1]d`, i+1), i+1)
		}
	}
	w.expect(ix, "word*", all...)
	w.expect(ix, "word1*", all[999:1999]...)
}

func TestPurgeLeavesNoWordOfTheSourceInTheStore(t *testing.T) {
	w := newWorld(t, 4)
	for range 5 {
		w.append(1, article.Article{Text: "harbour"})
		w.append(hiddenSource, article.Article{Title: "zanzibar", Text: "harbour zanzibar"})
	}
	storetest.Must(t, w.sealer.Seal(t.Context()))
	unaware := w.openIndex()
	holders := func() (names []string) {
		collections, err := w.store.ListCollectionNames(t.Context(), bson.D{})
		storetest.Must(t, err)
		for _, name := range collections {
			documents, err := store.All[bson.Raw](t.Context(), w.store.Collection(name), bson.D{})
			storetest.Must(t, err)
			if slices.ContainsFunc(documents, func(d bson.Raw) bool { return bytes.Contains(d, []byte("zanzibar")) }) {
				names = append(names, name)
			}
		}
		return slices.Sorted(slices.Values(names))
	}
	if got := holders(); !slices.Equal(got, []string{"event", "feed", "token"}) {
		t.Fatalf("before the purge the word is in %v", got)
	}

	storetest.Must(t, w.writer.Entomb(t.Context(), hiddenSource))
	storetest.Must(t, w.sealer.Seal(t.Context()))
	if got := holders(); len(got) > 0 {
		t.Errorf("after the purge the word is still in %v", got)
	}
	w.expect(unaware, "harbour", 1, 3, 5, 7, 9)
	w.expect(w.openIndex(), "harbour", 1, 3, 5, 7, 9)
}

func TestAnIndexFromAnotherAnalyserIsRebuiltFromTheArticles(t *testing.T) {
	w := newWorld(t, 2)
	for range 3 {
		w.append(1, article.Article{Text: "harbours"})
	}
	storetest.Must(t, w.sealer.Seal(t.Context()))
	for _, name := range []string{"segment", "event"} {
		_, err := w.store.Collection(name).UpdateMany(t.Context(), bson.D{}, bson.M{"$set": bson.M{"analyzer": 0, "tokens": []byte{}}})
		storetest.Must(t, err)
	}
	counters, err := w.store.Counters(t.Context())
	storetest.Must(t, err)
	if err := index.New(w.store, 0, nil).Advance(t.Context(), counters); err == nil {
		t.Error("an outdated index was opened")
	}
	storetest.Must(t, w.sealer.Seal(t.Context()))
	w.expect(w.openIndex(), "harbour", 1, 2, 3)
}
