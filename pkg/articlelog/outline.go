package articlelog

import (
	"context"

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

// LatestOutlines is Outlines for up to so many of the articles after an id, the last to arrive first.
func (l *Log) LatestOutlines(ctx context.Context, after article.ID, limit int, visit func(*article.Article)) error {
	return store.Each(ctx, l.articles, bson.M{"_id": bson.M{"$gt": after}}, func(a *article.Article) error {
		visit(a)
		return nil
	}, options.Find().SetProjection(outlineOnly).SetSort(bson.M{"_id": -1}).SetLimit(int64(limit)))
}
