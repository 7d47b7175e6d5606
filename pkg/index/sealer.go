package index

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/lease"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/text"

	"github.com/newslett/newslett/pkg/wake"
)

const (
	// Segments is the collection to watch for new and rebuilt segments.
	Segments = "segment"
	blocks   = "token"

	// generation rises with each segment written.
	generation store.Counter = "segments"
	builds     store.Counter = "builds"

	// segmentWords keeps the longest posting well inside one MongoDB document.
	segmentWords = 4 << 20
)

// Sealer folds the log's events into segments, and rebuilds the segments that
// hold a purged source or were made by another analyser. It is the only writer
// of the segment and token collections.
type Sealer struct {
	store    *store.Store
	articles *articlelog.Log
	size     int
	log      *slog.Logger
	nudged   wake.Signal
}

// NewSealer returns a sealer that closes a segment once it has size articles.
func NewSealer(s *store.Store, size int, log *slog.Logger) *Sealer {
	return &Sealer{store: s, articles: articlelog.New(s), size: size, log: log, nudged: wake.NewSignal()}
}

// Nudge says that there may be work.
func (s *Sealer) Nudge() { s.nudged.Raise() }

// Run works until ctx ends. A failed round loses nothing: events stay until
// their segment is stored.
func (s *Sealer) Run(ctx context.Context) {
	for {
		if err := s.Seal(ctx); err != nil && ctx.Err() == nil {
			if !errors.Is(err, lease.ErrHeld) {
				s.log.ErrorContext(ctx, "seal the index", "err", err)
			}
			s.Nudge()
		}
		// It looks each minute in any case, for what another replica left undone.
		if !wake.Sleep(ctx, time.Second) || !s.nudged.WaitAtMost(ctx, time.Minute) {
			return
		}
	}
}

// backlog is what the sealer has to do.
type backlog struct {
	last   segment // zero if there is none
	head   article.ID
	full   bool
	purged []article.SourceID
	stale  bool
}

// Seal does all the work there is.
func (s *Sealer) Seal(ctx context.Context) error {
	var held *lease.Lease
	for {
		work, err := s.backlog(ctx)
		if err != nil {
			return err
		}
		switch {
		case !work.full && !work.stale && len(work.purged) == 0:
			return nil
		case held == nil:
			if held, err = lease.Acquire(ctx, s.store, "sealer"); err == nil {
				defer held.Release()
			}
		case work.stale || len(work.purged) > 0:
			err = s.rebuild(ctx, work.purged)
		default:
			err = s.sealNext(ctx, work)
		}
		if err != nil {
			return err
		}
	}
}

func (s *Sealer) backlog(ctx context.Context) (work backlog, err error) {
	last, err := store.All[segment](ctx, s.store.Collection(Segments), bson.D{},
		options.Find().SetSort(bson.M{"_id": -1}).SetLimit(1).SetProjection(summary))
	if err != nil {
		return work, err
	}
	if len(last) > 0 { // segments are rebuilt in order, so the last speaks for all
		work.last, work.stale = last[0], last[0].Analyzer != text.Version
	}
	counters, err := s.store.Counters(ctx)
	if err != nil {
		return work, err
	}
	work.head = article.ID(counters[articlelog.Head])
	work.full = s.fills(work.last, work.head, counters[articlelog.Words])
	work.purged, err = s.articles.Unerased(ctx)
	return work, err
}

var summary = bson.M{"last": 1, "words": 1, "build": 1, "analyzer": 1}

// fills reports whether the log, from a segment's end to a later point, fills another.
func (s *Sealer) fills(after segment, head article.ID, words int64) bool {
	return int(head-after.Last) >= s.size || words-after.Words >= segmentWords
}

func (s *Sealer) sealNext(ctx context.Context, work backlog) error {
	errFull := errors.New("full")
	d := newDraft(work.last.Last + 1)
	err := s.articles.Replay(ctx, work.last.Last, work.head, func(e articlelog.Event) error {
		d.add(e.Documents)
		if d.Words = e.Words; s.fills(work.last, d.Last, d.Words) {
			return errFull
		}
		return nil
	})
	if err != nil && !errors.Is(err, errFull) {
		return err
	}
	if err := s.publish(ctx, d, 0); err != nil {
		return err
	}
	// This segment's events stay, so that a reader a little behind still meets each one.
	return s.articles.Trim(ctx, work.last.Last)
}

func (s *Sealer) rebuild(ctx context.Context, purged []article.SourceID) error {
	for _, source := range purged {
		if err := s.articles.Erase(ctx, source); err != nil {
			return err
		}
	}
	purged = append([]article.SourceID{}, purged...) // a nil slice would be sent as null
	outdated, err := store.All[segment](ctx, s.store.Collection(Segments), bson.M{"$or": bson.A{
		bson.M{"sources": bson.M{"$in": purged}},
		bson.M{"analyzer": bson.M{"$ne": text.Version}},
	}}, store.ByID().SetProjection(summary))
	if err != nil {
		return err
	}
	for _, old := range outdated {
		d := newDraft(old.First)
		d.Words = old.Words
		for first := old.First; first <= old.Last; first += 256 {
			documents, err := s.articles.Reanalyze(ctx, first, min(first+255, old.Last))
			if err != nil {
				return err
			}
			d.add(documents)
		}
		if err := s.publish(ctx, d, old.Build); err != nil {
			return err
		}
	}
	return s.articles.MarkErased(ctx, purged)
}

// publish stores a draft in place of the given build, which is zero for a new
// segment. The build number fences off a sealer that slept through its lease:
// only the latest may publish, so the blocks of any other are safe to drop.
func (s *Sealer) publish(ctx context.Context, d *draft, replaces int64) error {
	build, err := s.store.Raise(ctx, builds, 1)
	if err != nil {
		return err
	}
	if written := d.finish(build); len(written) > 0 {
		if _, err := s.store.Collection(blocks).InsertMany(ctx, written); err != nil {
			return fmt.Errorf("write blocks: %w", err)
		}
	}
	err = s.store.Transact(ctx, func(ctx context.Context) error {
		if next, err := s.store.Raise(ctx, builds, 1); err != nil {
			return err
		} else if next != build+1 {
			return lease.ErrHeld
		}
		if _, err := s.store.Raise(ctx, generation, 1); err != nil {
			return err
		}
		_, err := s.store.Collection(Segments).ReplaceOne(ctx, bson.M{"_id": d.First, "build": replaces}, &d.segment, options.Replace().SetUpsert(true))
		return err
	})
	if err != nil {
		return fmt.Errorf("publish segment %d: %w", d.First, err)
	}
	return s.dropOrphans(ctx, build)
}

// dropOrphans deletes the blocks of earlier builds that no segment uses.
func (s *Sealer) dropOrphans(ctx context.Context, latest int64) error {
	used, err := store.All[segment](ctx, s.store.Collection(Segments), bson.M{"build": bson.M{"$lte": latest}},
		options.Find().SetSort(bson.M{"build": 1}).SetProjection(summary))
	if err != nil {
		return err
	}
	var between bson.A
	var from int64
	for _, segment := range used {
		between = append(between, bson.M{"_id": bson.M{"$gte": from, "$lt": blockID(segment.Build, 0)}})
		from = blockID(segment.Build+1, 0)
	}
	if len(between) > 0 {
		_, err = s.store.Collection(blocks).DeleteMany(ctx, bson.M{"$or": between})
	}
	return err
}
