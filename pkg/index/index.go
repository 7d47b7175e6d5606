// Package index answers queries over all stored articles. Sealed segments live
// in MongoDB, and the postings that searches ask for are kept in memory under a
// budget. Articles newer than the last segment are indexed in memory.
package index

import (
	"context"
	"errors"
	"slices"
	"sync"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/text"
	"github.com/newslett/newslett/pkg/wire"
)

// Listener is told each time the index's head advances, in order. It gets the
// new articles, or none if they came in a whole segment.
type Listener func(head article.ID, arrived []*article.Document)

// Index is one process's copy of the index. It is safe for concurrent use.
type Index struct {
	store    *store.Store
	articles denseLog
	cache    *cache
	listener Listener

	// advancing is held by the one goroutine that may change the fields below.
	advancing chan struct{}

	mu         sync.RWMutex
	generation int64
	segments   []*segment
	tail       *builder
	columns    columns
}

// columns holds what is known of each article by id. Like a posting, it only
// grows, so a copy is a snapshot.
type columns struct {
	dates   []int64
	sources []article.SourceID
	copyOf  []article.ID
	latest  []int64 // the latest date up to the end of each complete run of 64 ids

	restores store.Restores
	expiry   expiry
}

func (c *columns) head() article.ID { return article.ID(len(c.dates) - 1) }

// words is the length of a bitset of all the articles.
func (c *columns) words() int { return int(c.head()/64) + 1 }

func (c *columns) cursor() article.ID { return c.restores.Cursor(c.head()) }

func (c *columns) add(date int64, source article.SourceID, copyOf article.ID) {
	c.dates, c.sources, c.copyOf = append(c.dates, date), append(c.sources, source), append(c.copyOf, copyOf)
	if n := len(c.dates); n%64 == 0 {
		latest := slices.Max(c.dates[n-64:])
		if n > 64 {
			latest = max(latest, c.latest[len(c.latest)-1])
		}
		c.latest = append(c.latest, latest)
	}
}

// New returns an empty index that keeps up to budget bytes of sealed postings.
func New(s *store.Store, budget int, listener Listener) *Index {
	ix := &Index{
		store: s, articles: newDenseLog(s), cache: newCache(budget), listener: listener,
		advancing: make(chan struct{}, 1), tail: newBuilder(), columns: columns{restores: s.Restores},
	}
	ix.columns.add(0, 0, 0) // there is no article 0
	return ix
}

// Head returns the id of the last article in the index, or the end of the gap
// if a restore has left one after it.
func (ix *Index) Head() article.ID {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return ix.columns.cursor()
}

// Advance brings the index up to the counters, or further.
func (ix *Index) Advance(ctx context.Context, to store.Counters) error {
	head := ix.articles.placeOf(to, articlelog.Head)
	ix.mu.RLock()
	current := ix.columns.head() >= head && ix.generation >= to[generation] && ix.columns.expiry.version >= to[articlelog.Expiries]
	ix.mu.RUnlock()
	if current {
		return nil
	}
	return ix.exclusively(ctx, func() error {
		if err := ix.adoptExpiry(ctx, to); err != nil {
			return err
		}
		if ix.columns.head() == 0 && to[generation] > 0 {
			if err := ix.adoptSegments(ctx, to[generation]); err != nil {
				return err
			}
		}
		for { // events first, so that the listener meets articles one by one whenever it can
			err := ix.articles.Replay(ctx, ix.columns.head(), head, ix.apply)
			trimmed := errors.Is(err, articlelog.ErrTrimmed)
			if !trimmed && (err != nil || ix.generation >= to[generation]) {
				return err
			}
			before := ix.columns.head()
			if err := ix.adoptSegments(ctx, to[generation]); err != nil {
				return err
			}
			if trimmed && ix.columns.head() == before {
				return errors.New("the article log has a hole that no segment covers")
			}
		}
	})
}

func (ix *Index) exclusively(ctx context.Context, change func() error) error {
	select {
	case ix.advancing <- struct{}{}:
		defer func() { <-ix.advancing }()
		return change()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (ix *Index) apply(event articlelog.Event) error {
	ix.mu.Lock()
	ix.tail.add(event.Documents)
	for _, d := range event.Documents {
		ix.columns.add(d.Date, d.Source, d.CopyOf)
	}
	ix.mu.Unlock()
	renumber(event.Documents, ix.columns.restores.ID)
	ix.listener(ix.columns.cursor(), event.Documents)
	return nil
}

// adoptSegments switches to the segments now stored, and to a tail of only what
// lies beyond them.
func (ix *Index) adoptSegments(ctx context.Context, atLeast int64) error {
	before := ix.columns.head()
	segments, grown, err := ix.loadSegments(ctx)
	if err != nil {
		return err
	}
	tail := newBuilder()
	err = ix.articles.Replay(ctx, sealedThrough(segments), before, func(e articlelog.Event) error {
		tail.add(e.Documents)
		return nil
	})
	if err != nil {
		return err
	}
	ix.mu.Lock()
	if !slices.Equal(ix.segments, segments[:len(ix.segments)]) { // rebuilt, perhaps to mend them
		ix.cache.clear()
	}
	ix.segments, ix.tail, ix.columns, ix.generation = segments, tail, grown, max(ix.generation, atLeast)
	ix.mu.Unlock()
	if grown.head() > before {
		ix.listener(grown.cursor(), nil)
	}
	return nil
}

// loadSegments returns the stored segments, and the columns extended by them.
func (ix *Index) loadSegments(ctx context.Context) ([]*segment, columns, error) {
	segments, grown := slices.Clone(ix.segments), ix.columns
	known := make([]int64, len(segments))
	for i, s := range segments {
		known[i] = s.Build
	}
	err := store.Each(ctx, ix.store.Collection(Segments), bson.M{"build": bson.M{"$nin": known}}, func(s *segment) error {
		if s.Analyzer != text.Version {
			return problem.Unavailable.Errorf("the index is being rebuilt for this version of Newslett; try again soon")
		}
		r := wire.NewReader(s.Columns)
		for id := s.First; id <= s.Last; id++ {
			if date, source, copyOf := r.Int(), r.Uint(), r.Uint(); id > grown.head() {
				grown.add(date, article.SourceID(source), article.ID(copyOf))
			}
		}
		s.Columns, s.Sources = nil, nil
		if i := slices.IndexFunc(segments, func(old *segment) bool { return old.First == s.First }); i >= 0 {
			segments[i] = s
		} else {
			segments = append(segments, s)
		}
		return r.Err()
	}, store.ByID().SetBatchSize(16))
	return segments, grown, err
}

func sealedThrough(segments []*segment) article.ID {
	if len(segments) == 0 {
		return 0
	}
	return segments[len(segments)-1].Last
}
