package articlelog

import (
	"context"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/store"
)

// tally counts a source's articles, and becomes its tombstone when it is purged.
type tally struct {
	Source   article.SourceID `bson:"_id"`
	Articles int              `bson:"articles"`
	Expired  int              `bson:"expired"` // of those
	// Categories holds the first few hundred that its articles have had.
	Categories []string `bson:"categories"`
	Purged     bool     `bson:"purged"`
}

// Counts returns how many articles each of the sources has ever had.
func (l *Log) Counts(ctx context.Context, sources ...article.SourceID) (map[article.SourceID]int, error) {
	return l.counts(ctx, sources, func(t tally) int { return t.Articles })
}

// Remaining is Counts, less the articles that have expired.
func (l *Log) Remaining(ctx context.Context, sources ...article.SourceID) (map[article.SourceID]int, error) {
	return l.counts(ctx, sources, func(t tally) int { return t.Articles - t.Expired })
}

func (l *Log) counts(ctx context.Context, sources []article.SourceID, count func(tally) int) (map[article.SourceID]int, error) {
	tallies, err := l.talliesOf(ctx, sources)
	counts := make(map[article.SourceID]int, len(tallies))
	for source, t := range tallies {
		counts[source] = count(t)
	}
	return counts, err
}

const maxCategories = 256

func (t *tally) count(entries []*Entry) {
	t.Articles += len(entries)
	for _, e := range entries {
		for _, category := range e.Categories {
			if len(t.Categories) < maxCategories && !slices.Contains(t.Categories, category) {
				t.Categories = append(t.Categories, category)
			}
		}
	}
}

// Categories returns those that the sources' articles have. It can repeat some.
func (l *Log) Categories(ctx context.Context, sources []article.SourceID) (all []string, err error) {
	tallies, err := l.talliesOf(ctx, sources)
	for _, t := range tallies {
		all = append(all, t.Categories...)
	}
	return all, err
}

func (l *Log) talliesOf(ctx context.Context, sources []article.SourceID) (map[article.SourceID]tally, error) {
	tallies := make(map[article.SourceID]tally, len(sources))
	if len(sources) == 0 {
		return tallies, nil
	}
	err := store.Each(ctx, l.tallies, bson.M{"_id": bson.M{"$in": sources}}, func(t *tally) error {
		tallies[t.Source] = *t
		return nil
	})
	return tallies, err
}

// Entomb closes a source for good, and leaves its erasure to be done.
func (l *Log) Entomb(ctx context.Context, source article.SourceID) error {
	_, err := l.tallies.UpdateByID(ctx, source, bson.M{"$set": bson.M{"purged": true, "unerased": true, "categories": nil}}, options.UpdateOne().SetUpsert(true))
	return err
}

// Unerased lists the entombed sources that MarkErased has not been told of.
func (l *Log) Unerased(ctx context.Context) ([]article.SourceID, error) {
	return store.Distinct[article.SourceID](ctx, l.tallies, "_id", bson.M{"unerased": true})
}

// Erase deletes an entombed source's articles, and its words from the events.
// It can be repeated.
func (l *Log) Erase(ctx context.Context, source article.SourceID) error {
	if _, err := l.articles.DeleteMany(ctx, bson.M{"source": source}); err != nil {
		return fmt.Errorf("delete articles: %w", err)
	}
	return l.rewriteEvents(ctx, bson.M{"sources": source})
}

// MarkErased records that nothing of the sources is left, in the index either.
func (l *Log) MarkErased(ctx context.Context, sources []article.SourceID) error {
	_, err := l.tallies.UpdateMany(ctx, bson.M{"_id": bson.M{"$in": sources}}, bson.M{"$unset": bson.M{"unerased": ""}})
	return err
}
