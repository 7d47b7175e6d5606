// Package ingest turns the entries of a feed or an import into stored articles,
// each once.
package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/newslett/newslett/feed-consumer/internal/feed"
	"github.com/newslett/newslett/feed-consumer/internal/fetch"
	"github.com/newslett/newslett/feed-consumer/internal/identity"
	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/articlelog"
)

// Ingester is safe for concurrent use.
type Ingester struct {
	articles *articlelog.Writer
	pages    *fetch.Client
}

// New returns an ingester that fetches article pages with the client.
func New(articles *articlelog.Writer, pages *fetch.Client) *Ingester {
	return &Ingester{articles, pages}
}

// Result is what came of one document.
type Result struct {
	Added int
	// Gap is set if the source had articles, and the document has none of them.
	Gap bool
	// TextError says why some article has other text than the settings ask for.
	TextError error
	// ResumeAt is set if entries were left, because their pages' host is paused until then.
	ResumeAt time.Time
}

// item is an entry on its way into the log.
type item struct {
	*feed.Entry
	print identity.Print
	keys  []int64
}

// Feed stores a document's new entries, oldest first. It calls digested once it
// has only to wait for pages, if it must.
func (in *Ingester) Feed(ctx context.Context, s *source.Source, f *feed.Feed, digested func()) (result Result, err error) {
	all := distinct(f.Entries)
	prints := make([]identity.Print, len(all))
	for i, it := range all {
		prints[i] = it.print
	}
	identity.MarkShared(prints)
	for i, it := range all {
		it.print, it.keys = prints[i], prints[i].Keys(s.ID)
	}

	j := &job{Ingester: in, source: s, feed: f, same: identity.Same}
	fresh, err := j.unknown(ctx, all)
	if err != nil || len(fresh) == 0 {
		return result, err
	}
	result.Gap = j.seen > 0 && len(fresh) == len(all)
	slices.Reverse(fresh) // feeds list the latest first, so this orders those of one date, or of none
	if !slices.ContainsFunc(fresh, func(it *item) bool { return it.Published.IsZero() }) {
		slices.SortStableFunc(fresh, func(a, b *item) int { return a.Published.Compare(b.Published) })
	}
	err = j.fillText(ctx, fresh, digested)
	result.Added, result.TextError, result.ResumeAt = j.added, j.textError, j.resumeAt
	return result, err
}

// Import stores, in order, those entries that are not stored exactly so already.
// Lines of a file have no document around them to judge looser likeness by.
func (in *Ingester) Import(ctx context.Context, s *source.Source, entries []*feed.Entry) (added int, err error) {
	all := distinct(entries)
	for _, it := range all {
		it.keys = it.print.Keys(s.ID)[:1]
	}
	j := &job{Ingester: in, source: s, feed: &feed.Feed{}, imported: true, same: func(a, b identity.Print) bool { return a.Exact() == b.Exact() }}
	fresh, err := j.unknown(ctx, all)
	if err == nil {
		err = j.store(ctx, fresh)
	}
	return j.added, err
}

func distinct(entries []*feed.Entry) []*item {
	items := make([]*item, 0, len(entries))
	met := make(map[identity.Key]bool, len(entries))
	for _, e := range entries {
		if print := identity.Of(e); !met[print.Exact()] && print.Exact() != (identity.Key{}) {
			met[print.Exact()], items = true, append(items, &item{Entry: e, print: print})
		}
	}
	return items
}

// job is the storing of one document.
type job struct {
	*Ingester
	source   *source.Source
	feed     *feed.Feed
	same     func(a, b identity.Print) bool
	imported bool

	seen      int  // the source's articles when it was last looked at, and ours since
	raced     bool // somebody else has stored articles of the source meanwhile
	added     int
	textError error
	resumeAt  time.Time
}

// unknown returns the items that are not stored.
func (j *job) unknown(ctx context.Context, items []*item) ([]*item, error) {
	counts, err := j.articles.Counts(ctx, j.source.ID)
	if j.seen = counts[j.source.ID]; err != nil || j.seen == 0 {
		return items, err
	}
	var fresh []*item
	for chunk := range slices.Chunk(items, 2048) {
		var keys []int64
		for _, it := range chunk {
			keys = append(keys, it.keys...)
		}
		stored, err := j.articles.Identities(ctx, j.source.ID, keys)
		if err != nil {
			return nil, err
		}
		byKey := make(map[int64][]identity.Print, len(keys))
		for _, s := range stored {
			for _, key := range s.Keys {
				byKey[key] = append(byKey[key], identity.Read(s))
			}
		}
		for _, it := range chunk {
			if !slices.ContainsFunc(it.keys, func(key int64) bool {
				return slices.ContainsFunc(byKey[key], func(p identity.Print) bool { return j.same(it.print, p) })
			}) {
				fresh = append(fresh, it)
			}
		}
	}
	return fresh, nil
}

// store appends the items, less any that somebody else stores first.
func (j *job) store(ctx context.Context, items []*item) (err error) {
	for len(items) > 0 {
		if j.raced {
			if items, err = j.unknown(ctx, items); err != nil {
				return err
			}
		}
		entries := make([]*articlelog.Entry, len(items))
		for i, it := range items {
			entries[i] = &articlelog.Entry{Article: j.article(it), Identity: it.print.Identity(it.keys)}
		}
		stored, err := j.articles.Append(ctx, j.source.ID, j.seen, entries)
		j.seen, j.added, items = j.seen+stored, j.added+stored, items[stored:]
		if errors.Is(err, articlelog.ErrStale) {
			j.raced = true
		} else if err != nil {
			return err
		}
	}
	return nil
}
