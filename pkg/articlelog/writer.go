package articlelog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/batch"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/story"
)

// A commit stays under 4 MB with its event, which is no larger than its text.
// Much more than that overflows the cache of a small MongoDB.
const (
	commitArticles = 256
	commitBytes    = 2 << 20
)

var (
	// ErrStale means that the source has gained articles since the caller
	// counted them, so the caller must look again for those already stored.
	ErrStale = errors.New("the source has articles that the caller has not seen")
	// ErrPurged means that the source takes no more articles.
	ErrPurged = errors.New("the source was purged")
)

// Writer appends to the log. It gathers what its callers hand it into shared
// transactions, which is what makes many small feeds cheap.
type Writer struct {
	*Log
	queue     *batch.Queue[*parcel]
	committed func()

	// These are for commit alone.
	stories     stories
	committedAt time.Time
}

// parcel is one caller's share of a commit.
type parcel struct {
	source  article.SourceID
	seen    int
	entries []*Entry
	prints  []*story.Print
	bytes   int
	refusal error
}

// NewWriter prepares the collections. The writer calls committed after each commit.
func NewWriter(ctx context.Context, log *Log, committed func()) (*Writer, error) {
	w := &Writer{Log: log, committed: committed, stories: stories{articles: log.articles}}
	w.queue = batch.NewQueue(w.commit, func(p *parcel) float64 {
		return max(float64(len(p.entries))/commitArticles, float64(p.bytes)/commitBytes)
	})
	return w, errors.Join(
		store.EnsureIndexes(ctx, log.articles, store.Index("keys"), store.Index("source")),
		store.EnsureIndexes(ctx, log.tallies, store.SparseIndex("unerased")))
}

// Run commits until ctx ends.
func (w *Writer) Run(ctx context.Context) { w.queue.Run(ctx) }

// Append stores the entries of one source in order, and returns how many it
// stored, which after an error may be some. seen is the source's count from
// before the caller checked that the entries are new. So two processes that
// read the same feed cannot both store an article, whatever their leases say.
func (w *Writer) Append(ctx context.Context, source article.SourceID, seen int, entries []*Entry) (stored int, err error) {
	for stored < len(entries) {
		p := &parcel{source: source, seen: seen + stored}
		for _, e := range entries[stored:min(len(entries), stored+commitArticles)] {
			size := e.Size()
			if p.bytes > 0 && p.bytes+size > commitBytes {
				break
			}
			e.Source = source
			p.entries, p.prints, p.bytes = append(p.entries, e), append(p.prints, story.PrintOf(&e.Article)), p.bytes+size
		}
		if err := w.queue.Submit(ctx, p); err != nil {
			return stored, fmt.Errorf("store articles: %w", err)
		}
		if p.refusal != nil {
			return stored, p.refusal
		}
		stored += len(p.entries)
	}
	return stored, nil
}

func (w *Writer) commit(ctx context.Context, parcels []*parcel) error {
	defer w.committed()
	if time.Since(w.committedAt) > time.Second { // there may be too much to read inside a transaction
		w.stories.undo()
		counters, err := w.store.Counters(ctx)
		if err == nil {
			err = w.stories.catchUp(ctx, article.ID(counters[Head]))
		}
		if err != nil {
			return err
		}
	}
	err := w.store.Transact(ctx, func(ctx context.Context) error {
		w.stories.undo()
		admitted, err := w.admit(ctx, parcels)
		if err != nil || len(admitted) == 0 {
			return err
		}
		var all parcel
		for _, p := range admitted {
			all.entries, all.prints = append(all.entries, p.entries...), append(all.prints, p.prints...)
		}
		return w.insert(ctx, &all)
	})
	if err == nil {
		w.stories.unsure, w.committedAt = 0, time.Now()
	}
	return err
}

// insert gives the entries the next ids, and stores them with their event.
func (w *Writer) insert(ctx context.Context, p *parcel) error {
	last, err := w.store.Raise(ctx, Head, len(p.entries))
	if err != nil {
		return err
	}
	event := storedEvent{First: article.ID(int(last) - len(p.entries) + 1), Last: article.ID(last)}
	if err := w.stories.catchUp(ctx, event.First-1); err != nil {
		return err
	}
	articles := make([]*article.Article, len(p.entries))
	for i, e := range p.entries {
		articles[i], e.ID = &e.Article, event.First+article.ID(i)
		if e.CopyOf = w.stories.memory.Add(&e.Article, p.prints[i]); e.CopyOf != 0 {
			event.Copies = append(event.Copies, e.ID, e.CopyOf)
		}
	}
	w.stories.through, w.stories.unsure = event.Last, len(p.entries)

	counted := make(chan int)
	go func() { counted <- event.setArticles(articles) }() // while MongoDB is busy with them
	_, err = w.articles.InsertMany(ctx, p.entries)
	words := <-counted
	if err != nil {
		return err
	}
	if event.Words, err = w.store.Raise(ctx, Words, words); err != nil {
		return err
	}
	_, err = w.events.InsertOne(ctx, &event)
	return err
}

// admit refuses the parcels whose source has moved on, and counts the rest.
func (w *Writer) admit(ctx context.Context, parcels []*parcel) ([]*parcel, error) {
	sources := make([]article.SourceID, len(parcels))
	for i, p := range parcels {
		sources[i] = p.source
	}
	tallies, err := w.talliesOf(ctx, sources)
	if err != nil {
		return nil, err
	}
	var admitted []*parcel
	var updates []mongo.WriteModel
	for _, p := range parcels {
		switch t := tallies[p.source]; {
		case t.Purged:
			p.refusal = ErrPurged
		case t.Articles != p.seen:
			p.refusal = ErrStale
		default:
			p.refusal = nil
			t.count(p.entries)
			tallies[p.source] = t
			admitted = append(admitted, p)
			updates = append(updates, mongo.NewUpdateOneModel().SetUpsert(true).
				SetFilter(bson.M{"_id": p.source}).SetUpdate(bson.M{"$set": bson.M{"articles": t.Articles, "categories": t.Categories}}))
		}
	}
	if len(updates) > 0 {
		_, err = w.tallies.BulkWrite(ctx, updates)
	}
	return admitted, err
}
