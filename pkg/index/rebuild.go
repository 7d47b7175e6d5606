package index

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/lease"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/text"
	"github.com/newslett/newslett/pkg/wake"
)

func (s *Sealer) rebuildOutdated(ctx context.Context, work backlog) error {
	for _, source := range work.purged {
		if err := s.articles.Erase(ctx, source); err != nil {
			return err
		}
	}
	purged := append([]article.SourceID{}, work.purged...) // a nil slice would be sent as null
	outdated, err := store.All[segment](ctx, s.store.Collection(Segments), bson.M{"$or": bson.A{
		bson.M{"sources": bson.M{"$in": purged}},
		bson.M{"analyzer": bson.M{"$lt": text.Version}},
		bson.M{"last": bson.M{"$lte": work.horizon}, "swept": bson.M{"$ne": true}},
	}}, store.ByID().SetProjection(summary))
	if err != nil {
		return err
	}
	for _, old := range outdated {
		if _, err := s.rebuild(ctx, old, work.horizon); err != nil {
			return err
		}
	}
	return s.articles.MarkErased(ctx, purged)
}

// rebuild makes a segment again from its articles, and returns its last. One
// with no build stands for lost segments, and is made only until it is full.
func (s *Sealer) rebuild(ctx context.Context, old segment, horizon article.ID) (article.ID, error) {
	d, words := newDraft(old.First), 0
	d.Last, d.Words = old.First-1, old.Words
	for d.Last < old.Last && (old.Build != 0 || !s.fills(segment{Last: old.First - 1}, d.Last, int64(words))) {
		documents, err := s.articles.Reanalyze(ctx, d.Last+1, min(d.Last+256, old.Last))
		if err != nil {
			return 0, err
		}
		for _, document := range documents {
			words += len(document.Words[article.Text])
		}
		d.add(documents)
	}
	d.Swept = d.Last <= horizon
	return d.Last, s.publish(ctx, d, old.Build)
}

// Reindex makes the whole index again from the articles, lost parts too. Each
// segment takes the place of its old self at once, so searches go on meanwhile.
func (s *Sealer) Reindex(ctx context.Context, progress func(done, total int64)) error {
	held, err := lease.Acquire(ctx, s.store, leaseName)
	for errors.Is(err, lease.ErrHeld) && wake.Sleep(ctx, 100*time.Millisecond) {
		held, err = lease.Acquire(ctx, s.store, leaseName)
	}
	if err != nil {
		return err
	}
	defer held.Release()
	work, err := s.backlog(ctx)
	if err != nil {
		return err
	}
	all, err := s.plan(ctx, work)
	if err != nil {
		return err
	}
	for _, old := range all {
		for old.First <= old.Last {
			last, err := s.rebuild(ctx, old, work.horizon)
			if err != nil {
				return err
			}
			old.First = last + 1
			progress(int64(last), int64(work.head))
		}
	}
	if err := s.articles.RewriteEvents(ctx); err != nil {
		return err
	}
	progress(int64(work.head), int64(work.head))
	return nil
}

// plan lists the segments, each after one with no build for whatever is lost
// before it, and last one for whatever is lost before the events.
func (s *Sealer) plan(ctx context.Context, work backlog) (all []segment, err error) {
	stored, err := store.All[segment](ctx, s.store.Collection(Segments), bson.D{}, store.ByID().SetProjection(summary))
	if err != nil {
		return nil, err
	}
	next := article.ID(1)
	for _, old := range stored {
		all, next = append(all, segment{First: next, Last: old.First - 1, Words: old.Words}, old), old.Last+1
	}
	first, err := s.articles.FirstEvent(ctx)
	lost := segment{First: next, Last: work.head, Words: work.words}
	if first > 0 {
		lost.Last = s.store.Restores.Place(first) - 1
	}
	return append(all, lost), err
}
