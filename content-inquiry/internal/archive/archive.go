// Package archive keeps this process's index and list of feeds level with the
// store, and searches them.
package archive

import (
	"context"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/batch"
	"github.com/newslett/newslett/pkg/catalog"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/index"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// Archive is all stored articles, as one process knows them.
type Archive struct {
	Index    *index.Index
	Articles *articlelog.Log
	Shelf    *Shelf
	store    *store.Store
	catalog  *catalog.Catalog
	// readings lets all who wait for the counters share one read, which began after they asked.
	readings *batch.Queue[*store.Counters]
}

// New returns an archive that has read nothing yet.
func New(s *store.Store, budget int, listener func(article.ID, []*article.Document)) *Archive {
	a := &Archive{Index: index.New(s, budget, listener), Articles: articlelog.New(s), store: s, catalog: catalog.New(follow.New(s))}
	a.Shelf = newShelf(a.Articles)
	a.readings = batch.NewQueue(a.readCounters, func(*store.Counters) float64 { return 0 })
	return a
}

// Run keeps the archive current until ctx ends.
func (a *Archive) Run(ctx context.Context) {
	var reading sync.WaitGroup
	defer reading.Wait()
	reading.Go(func() { a.readings.Run(ctx) })
	a.store.Follow(ctx, store.Follower{
		Collections: []string{articlelog.Events, follow.Collection, index.Segments},
		CatchUp:     func(ctx context.Context, _ []bson.RawValue) error { return a.CatchUp(ctx) },
	})
}

// CatchUp takes in all that was acknowledged before the call. Every answer
// starts with it, so that a search after a refresh finds the new articles.
func (a *Archive) CatchUp(ctx context.Context) error {
	_, err := a.Level(ctx)
	return err
}

// Level is CatchUp that also returns the counters that it caught up with.
func (a *Archive) Level(ctx context.Context) (store.Counters, error) {
	var counters store.Counters
	if err := a.readings.Submit(ctx, &counters); err != nil {
		return nil, err
	}
	// Follows first: an article must never arrive from a source that is not known yet.
	if err := a.catalog.Advance(ctx, counters[follow.Version]); err != nil {
		return nil, err
	}
	return counters, a.Index.Advance(ctx, counters)
}

func (a *Archive) readCounters(ctx context.Context, waiting []*store.Counters) error {
	ctx, cancel := context.WithTimeout(ctx, store.Patience)
	defer cancel()
	counters, err := a.store.Counters(ctx)
	for _, into := range waiting {
		*into = counters
	}
	return err
}

// Lag counts the stored articles that the index does not have yet.
func (a *Archive) Lag(ctx context.Context) (float64, error) {
	counters, err := a.store.Counters(ctx)
	place := a.store.Restores.Place
	return max(0, float64(place(article.ID(counters[articlelog.Head])))-float64(place(a.Index.Head()))), err
}

// CheckCursor refuses an id that was never issued, or that a restore has lost. The holder of
// such a one may have had some of the articles that were fetched again since, so it is theirs to decide.
func (a *Archive) CheckCursor(id article.ID) error {
	if head := a.Index.Head(); id > head {
		return problem.Invalid.Errorf("since is %d, but this store has issued no id above %d", id, head)
	}
	if r, lost := a.store.Restores.Lost(id); lost {
		return problem.Invalid.Errorf("since is %d, but this store was restored on %s from a backup that ends at %d; "+
			"resume with since=%[3]d, and expect some articles again under new ids", id, r.At.UTC().Format(time.DateOnly), r.Last)
	}
	return nil
}

// View returns what an owner may see just now.
func (a *Archive) View(owner string) *index.View { return a.catalog.View(owner) }
