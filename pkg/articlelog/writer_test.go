package articlelog_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func newWriter(t *testing.T, s *store.Store) *articlelog.Writer {
	w, err := articlelog.NewWriter(t.Context(), articlelog.New(s), func() {})
	storetest.Must(t, err)
	storetest.Go(t, w.Run)
	return w
}

func entries(n int, text string) []*articlelog.Entry {
	all := make([]*articlelog.Entry, n)
	for i := range all {
		all[i] = &articlelog.Entry{Article: article.Article{Text: text}}
	}
	return all
}

func TestIdsStayDenseUnderSeveralWriters(t *testing.T) {
	s := storetest.New(t)
	writers := []*articlelog.Writer{newWriter(t, s), newWriter(t, s)}
	var appending sync.WaitGroup
	for source := range article.SourceID(8) {
		appending.Go(func() {
			for round := range 5 {
				if _, err := writers[source%2].Append(t.Context(), source+1, 60*round, entries(60, "tide")); err != nil {
					t.Error(err)
				}
			}
		})
	}
	appending.Wait()

	var last article.ID
	storetest.Must(t, writers[0].Replay(t.Context(), 0, 8*5*60, func(e articlelog.Event) error {
		if len(e.Documents) > 256 {
			t.Errorf("a commit holds %d articles", len(e.Documents))
		}
		stored, err := writers[0].Articles(t.Context(), []article.ID{last + 1})
		if err == nil && stored[last+1].Source != e.Documents[0].Source {
			t.Errorf("article %d and its event disagree on the source", last+1)
		}
		last += article.ID(len(e.Documents))
		return err
	}))
	if last != 8*5*60 {
		t.Errorf("the events hold %d articles", last)
	}
}

func TestAppendRefusesACallerThatMissedArticles(t *testing.T) {
	w := newWriter(t, storetest.New(t))
	_, err := w.Append(t.Context(), 1, 0, entries(2, "tide"))
	storetest.Must(t, err)
	if stored, err := w.Append(t.Context(), 1, 0, entries(2, "tide")); stored != 0 || !errors.Is(err, articlelog.ErrStale) {
		t.Errorf("a second append of the same poll gave %d, %v", stored, err)
	}
	storetest.Must(t, w.Entomb(t.Context(), 1))
	if stored, err := w.Append(t.Context(), 1, 2, entries(1, "tide")); stored != 0 || !errors.Is(err, articlelog.ErrPurged) {
		t.Errorf("an append after a purge gave %d, %v", stored, err)
	}
}

func TestLargeArticlesAreSplitOverCommits(t *testing.T) {
	w := newWriter(t, storetest.New(t))
	if stored, err := w.Append(t.Context(), 1, 0, entries(30, strings.Repeat(strings.Repeat("x", 99)+" ", 10_000))); stored != 30 {
		t.Fatalf("stored %d of 30 MB: %v", stored, err)
	}
}

func TestAWriterThatDiedInItsTransactionDoesNotBlockTheNext(t *testing.T) {
	s := storetest.New(t)
	w := newWriter(t, s)
	_, err := w.Append(t.Context(), 1, 0, entries(1, "tide"))
	storetest.Must(t, err)

	dead, err := s.Client().StartSession()
	storetest.Must(t, err)
	storetest.Must(t, dead.StartTransaction())
	_, err = s.Raise(mongo.NewSessionContext(t.Context(), dead), articlelog.Head, 100)
	storetest.Must(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second) // MongoDB alone would take 60 to 90
	defer cancel()
	next := entries(1, "tide")
	if _, err := w.Append(ctx, 1, 1, next); err != nil || next[0].ID != 2 {
		t.Errorf("the next article got id %d, %v", next[0].ID, err)
	}
}
