package articlelog

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/batch"
	"github.com/newslett/newslett/pkg/store"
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
}

// parcel is one caller's share of a commit.
type parcel struct {
	source    article.SourceID
	seen      int
	entries   []*Entry
	documents []*article.Document
	bytes     int
	refusal   error
}

// NewWriter prepares the collections. The writer calls committed after each commit.
func NewWriter(ctx context.Context, log *Log, committed func()) (*Writer, error) {
	w := &Writer{Log: log, committed: committed}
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
			size := e.size()
			if p.bytes > 0 && p.bytes+size > commitBytes {
				break
			}
			e.Source = source
			p.entries, p.documents, p.bytes = append(p.entries, e), append(p.documents, e.Analyze()), p.bytes+size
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

func (e *Entry) size() int {
	size := len(e.Title) + len(e.Link) + len(e.Text)
	for _, names := range [][]string{e.Authors, e.Categories} {
		for _, name := range names {
			size += len(name)
		}
	}
	return size
}

func (w *Writer) commit(ctx context.Context, parcels []*parcel) error {
	defer w.committed()
	return w.store.Transact(ctx, func(ctx context.Context) error {
		admitted, err := w.admit(ctx, parcels)
		if err != nil || len(admitted) == 0 {
			return err
		}
		var entries []*Entry
		var documents []*article.Document
		words := 0
		for _, p := range admitted {
			entries, documents = append(entries, p.entries...), append(documents, p.documents...)
		}
		for _, d := range documents {
			words += len(d.Words[article.Text]) + len(d.Words[article.Title])
		}

		var event storedEvent
		event.setDocuments(documents)
		last, err := w.store.Raise(ctx, Head, len(entries))
		if err != nil {
			return err
		}
		event.First, event.Last = article.ID(int(last)-len(entries)+1), article.ID(last)
		if event.Words, err = w.store.Raise(ctx, Words, words); err != nil {
			return err
		}
		for i, e := range entries {
			e.ID = event.First + article.ID(i)
		}
		if _, err := w.articles.InsertMany(ctx, entries); err != nil {
			return err
		}
		_, err = w.events.InsertOne(ctx, &event)
		return err
	})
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
