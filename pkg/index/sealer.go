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

	leaseName = "sealer"

	// generation rises with each segment written.
	generation store.Counter = "segments"
	builds     store.Counter = "builds"

	// segmentWords keeps the longest posting well inside one MongoDB document.
	segmentWords = 4 << 20
)

// Sealer folds the log's events into segments, and rebuilds the segments that
// hold a purged source, have expired or were made by an older analyser. It is the
// only writer of the segment and token collections.
type Sealer struct {
	store    *store.Store
	articles denseLog
	size     int
	log      *slog.Logger
	nudged   wake.Signal
}

// SegmentSize is the setting of whatever makes a sealer.
type SegmentSize struct {
	SegmentArticles int `default:"8192" help:"Articles in a segment of the index."`
}

// NewSealer returns a sealer that closes a segment once it has size articles.
func NewSealer(s *store.Store, size int, log *slog.Logger) *Sealer {
	return &Sealer{store: s, articles: newDenseLog(s), size: size, log: log, nudged: wake.NewSignal()}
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
	words  int64
	full   bool
	purged []article.SourceID
	stale  bool
	// horizon is the last article that retention has come to.
	horizon article.ID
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
			if held, err = lease.Acquire(ctx, s.store, leaseName); err == nil {
				defer held.Release()
			}
		case work.stale || len(work.purged) > 0:
			err = s.rebuildOutdated(ctx, work)
		default:
			err = s.sealNext(ctx, work)
		}
		if err != nil {
			return err
		}
	}
}

func (s *Sealer) backlog(ctx context.Context) (work backlog, err error) {
	if work.last, err = s.lastSegment(ctx, bson.M{}); err != nil {
		return work, err
	}
	if work.last.Analyzer > text.Version {
		return work, errors.New("a newer Newslett has written to the index")
	}
	counters, err := s.store.Counters(ctx)
	if err != nil {
		return work, err
	}
	work.head, work.horizon = s.articles.placeOf(counters, articlelog.Head), s.articles.placeOf(counters, articlelog.Horizon)
	work.words = counters[articlelog.Words]
	work.full = s.fills(work.last, work.head, work.words)
	// Segments are rebuilt in order, so the last speaks for all.
	if work.stale = work.last.Last > 0 && work.last.Analyzer < text.Version; !work.stale && work.horizon > 0 {
		expired, err := s.lastSegment(ctx, bson.M{"_id": bson.M{"$lte": work.horizon}, "last": bson.M{"$lte": work.horizon}})
		if err != nil {
			return work, err
		}
		work.stale = expired.Last > 0 && !expired.Swept
	}
	work.purged, err = s.articles.Unerased(ctx)
	return work, err
}

var summary = bson.M{"last": 1, "words": 1, "build": 1, "analyzer": 1, "swept": 1}

// lastSegment returns the zero segment if the filter finds none.
func (s *Sealer) lastSegment(ctx context.Context, filter bson.M) (segment, error) {
	last, err := store.All[segment](ctx, s.store.Collection(Segments), filter,
		options.Find().SetSort(bson.M{"_id": -1}).SetLimit(1).SetProjection(summary))
	if len(last) == 0 {
		return segment{}, err
	}
	return last[0], nil
}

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
