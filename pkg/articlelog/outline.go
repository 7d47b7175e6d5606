package articlelog

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/article"
)

var outlineOnly = bson.M{"source": 1, "title": 1, "link": 1, "categories": 1, "published": 1, "arrived": 1, "copyOf": 1}

// Outlines is Visit for callers that list articles, and need none of their text.
func (l *Log) Outlines(ctx context.Context, ids []article.ID, visit func(*article.Article)) error {
	return l.visit(ctx, ids, outlineOnly, visit)
}
