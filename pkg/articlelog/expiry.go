package articlelog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/store"
)

// Articles expire in order of id, which is that of arrival. So all that a reader
// must know is how far expiry has come, and which articles it has spared.
const (
	// Expiries rises with each change to either. Its name sorts first, so it is never read ahead of them.
	Expiries store.Counter = "expiries"
	// Horizon is the last id that expiry has come to. It is absent until expiry first runs.
	Horizon store.Counter = "horizon"

	expiryBatch = 512
)

// Spare returns those of the articles that must not expire.
type Spare func(context.Context, []article.ID) ([]article.ID, error)

// An article that has expired leaves its source and Identity behind, so that it
// is not taken for new while its feed still lists it.
var strip = mongo.Pipeline{{{Key: "$project", Value: bson.M{"source": 1, "keys": 1, "marks": 1, "expired": bson.M{"$literal": true}}}}}

func unexpired(ids bson.M) bson.M { return bson.M{"_id": ids, "expired": bson.M{"$exists": false}} }

type aging struct {
	ID      article.ID       `bson:"_id"`
	Source  article.SourceID `bson:"source"`
	Arrived time.Time        `bson:"arrived"`
}

func agingOnly() *options.FindOptionsBuilder {
	return store.ByID().SetProjection(bson.M{"source": 1, "arrived": 1})
}

// Spared lists the articles that have outlived the horizon.
func (l *Log) Spared(ctx context.Context) (ids []article.ID, err error) {
	err = store.Each(ctx, l.articles, bson.M{"spared": true}, func(a *aging) error {
		ids = append(ids, a.ID)
		return nil
	}, options.Find().SetProjection(bson.M{"_id": 1}))
	return ids, err
}

// Claim is for a caller who has just stored a reason to spare an article. An expiry
// under way cannot see that reason, so Claim writes to the article: the expiry then
// conflicts and starts again, or else it came first, and Claim reports false.
func (l *Log) Claim(ctx context.Context, id article.ID) (kept bool, err error) {
	counters, err := l.store.Counters(ctx)
	if _, expiring := counters[Horizon]; err != nil || !expiring { // one that starts later sees the reason
		return err == nil, err
	}
	result, err := l.articles.UpdateOne(ctx, unexpired(bson.M{"$eq": id}), bson.M{"$inc": bson.M{"claims": 1}})
	return err == nil && result.MatchedCount > 0, err
}

// Expire removes the articles that arrived before a time, except those to spare,
// and returns how many. Any number of processes can do it at once.
func (l *Log) Expire(ctx context.Context, before time.Time, spare Spare) (total int, err error) {
	if err := store.EnsureIndexes(ctx, l.articles, sparedIndex); err != nil {
		return 0, err
	}
	if _, err := l.store.Raise(ctx, Horizon, 0); err != nil { // which tells Claim, ahead of any snapshot
		return 0, err
	}
	spared, err := l.Spared(ctx)
	if err != nil {
		return 0, err
	}
	for ids := range slices.Chunk(spared, expiryBatch) { // the reason to spare them may have gone
		_, n, err := l.expireBatch(ctx, before, spare, func(article.ID) bson.M { return bson.M{"$in": ids} })
		if total += n; err != nil {
			return total, err
		}
	}
	for {
		old, n, err := l.expireBatch(ctx, before, spare, func(horizon article.ID) bson.M { return bson.M{"$gt": horizon} })
		if total += n; err != nil || old < expiryBatch {
			return total, err
		}
	}
}

// The index holds the ids too, so listing them reads no article.
var sparedIndex = mongo.IndexModel{Keys: store.Keys("spared", "_id"), Options: options.Index().SetPartialFilterExpression(bson.M{"spared": true})}

// expireBatch looks at the first of some ids, and counts those that were old and those that it removed.
func (l *Log) expireBatch(ctx context.Context, before time.Time, spare Spare, among func(horizon article.ID) bson.M) (old, removed int, err error) {
	err = l.store.Transact(ctx, func(ctx context.Context) error {
		old, removed = 0, 0
		counters, err := l.store.Counters(ctx)
		if err != nil {
			return err
		}
		horizon := article.ID(counters[Horizon])
		found, err := store.All[aging](ctx, l.articles, unexpired(among(horizon)), agingOnly().SetLimit(expiryBatch))
		var ids []article.ID
		for _, a := range found {
			if !a.Arrived.Before(before) {
				break
			}
			ids = append(ids, a.ID)
		}
		if old = len(ids); old == 0 {
			return err
		}
		spared, err := spare(ctx, ids)
		if err != nil {
			return err
		}
		doomed := slices.DeleteFunc(found[:old], func(a aging) bool { return slices.Contains(spared, a.ID) })
		advance := max(0, int(ids[old-1])-int(horizon))
		if removed = len(doomed); removed == 0 && advance == 0 {
			return nil
		}
		return l.writeExpiry(ctx, doomed, spared, advance)
	})
	if err != nil {
		return 0, 0, fmt.Errorf("expire articles: %w", err)
	}
	return old, removed, nil
}

func (l *Log) writeExpiry(ctx context.Context, doomed []aging, spared []article.ID, advance int) error {
	if _, err := l.store.Raise(ctx, Expiries, 1); err != nil {
		return err
	}
	if _, err := l.store.Raise(ctx, Horizon, advance); err != nil {
		return err
	}
	if len(spared) > 0 {
		if _, err := l.articles.UpdateMany(ctx, bson.M{"_id": bson.M{"$in": spared}}, bson.M{"$set": bson.M{"spared": true}}); err != nil {
			return err
		}
	}
	if len(doomed) == 0 {
		return nil
	}
	ids, bySource := make([]article.ID, len(doomed)), map[article.SourceID]int{}
	for i, a := range doomed {
		ids[i] = a.ID
		bySource[a.Source]++
	}
	if _, err := l.articles.UpdateMany(ctx, bson.M{"_id": bson.M{"$in": ids}}, strip); err != nil {
		return err
	}
	var tallies []mongo.WriteModel
	for source, n := range bySource {
		tallies = append(tallies, mongo.NewUpdateOneModel().SetFilter(bson.M{"_id": source}).SetUpdate(bson.M{"$inc": bson.M{"expired": n}}))
	}
	_, err := l.tallies.BulkWrite(ctx, tallies)
	return err
}
