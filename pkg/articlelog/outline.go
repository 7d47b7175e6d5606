package articlelog

import (
	"context"
	"maps"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/store"
)

var outlineOnly = bson.M{"source": 1, "title": 1, "link": 1, "categories": 1, "published": 1, "arrived": 1, "copyOf": 1}

// Outlines is Visit for callers that list articles, and need none of their text.
func (l *Log) Outlines(ctx context.Context, ids []article.ID, visit func(*article.Article)) error {
	return l.visit(ctx, ids, outlineOnly, visit)
}

// Kind sorts articles so that a flood of one kind need not hide the others.
type Kind int

// Each article is of one kind, and Kinds counts them.
const (
	Public Kind = iota
	PrivateNews
	PrivateBackfill
	Kinds
)

// A flag that is not set is not stored, and so matches nil.
var ofKind = [Kinds]bson.M{
	Public:          {"public": true, "backfill": bson.M{"$in": bson.A{nil, true}}},
	PrivateNews:     {"public": nil, "backfill": nil},
	PrivateBackfill: {"public": nil, "backfill": true},
}

// IndexKinds spares LatestOutlines from reading the whole log for a kind that is rare.
func (l *Log) IndexKinds(ctx context.Context) error {
	return store.EnsureIndexes(ctx, l.articles, store.Index("public", "backfill", "_id"))
}

// LatestOutlines is Outlines for up to so many articles of a kind after an id, the last to arrive first.
func (l *Log) LatestOutlines(ctx context.Context, kind Kind, after article.ID, limit int, visit func(*article.Article)) error {
	filter := bson.M{"_id": bson.M{"$gt": after}}
	maps.Copy(filter, ofKind[kind])
	return store.Each(ctx, l.articles, filter, func(a *article.Article) error {
		visit(a)
		return nil
	}, options.Find().SetProjection(outlineOnly).SetSort(bson.M{"_id": -1}).SetLimit(int64(limit)))
}
