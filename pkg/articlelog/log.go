// Package articlelog stores articles under dense, rising ids. Each commit also
// writes an event with the articles' words, which is what readers follow. It is
// the only writer of the feed, event and tally collections.
package articlelog

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/store"
)

const (
	// Head is the last id issued, or else the end of the gap that a restore left.
	Head store.Counter = "articles"
	// Words counts the words in them.
	Words store.Counter = "words"
	// Events is the collection to watch for new articles.
	Events = "event"
)

// Log reads and erases articles. A Writer adds them.
type Log struct {
	store                     *store.Store
	articles, events, tallies *mongo.Collection
}

// New returns the log in a store.
func New(s *store.Store) *Log {
	return &Log{store: s, articles: s.Collection("feed"), events: s.Collection(Events), tallies: s.Collection("tally")}
}

// Identity is how the feed reader knows an article when it meets it again.
type Identity struct {
	Keys  []int64 `bson:"keys"`  // indexed
	Marks []byte  `bson:"marks"` // opaque to the log
}

// Entry is an article to store.
type Entry struct {
	article.Article `bson:",inline"`
	Identity        `bson:",inline"`
}

var (
	wholeArticle = bson.M{"keys": 0, "marks": 0}
	linkOnly     = bson.M{"source": 1, "link": 1}
)

// Visit streams those of the given articles that still exist, in any order.
func (l *Log) Visit(ctx context.Context, ids []article.ID, visit func(*article.Article)) error {
	return l.visit(ctx, ids, wholeArticle, visit)
}

// Articles returns those of the given articles that still exist, by id.
func (l *Log) Articles(ctx context.Context, ids []article.ID) (map[article.ID]*article.Article, error) {
	return l.load(ctx, ids, wholeArticle)
}

// Links is Articles for callers that need only each one's source and link.
func (l *Log) Links(ctx context.Context, ids []article.ID) (map[article.ID]*article.Article, error) {
	return l.load(ctx, ids, linkOnly)
}

func (l *Log) load(ctx context.Context, ids []article.ID, fields bson.M) (map[article.ID]*article.Article, error) {
	found := make(map[article.ID]*article.Article, len(ids))
	return found, l.visit(ctx, ids, fields, func(a *article.Article) { found[a.ID] = a })
}

func (l *Log) visit(ctx context.Context, ids []article.ID, fields bson.M, visit func(*article.Article)) error {
	if len(ids) == 0 {
		return nil
	}
	return store.Each(ctx, l.articles, unexpired(bson.M{"$in": ids}), func(a *article.Article) error {
		visit(a)
		return nil
	}, options.Find().SetProjection(fields).SetBatchSize(int32(len(ids)+1)))
}

// Identities returns those of a source's articles that have any of the keys.
func (l *Log) Identities(ctx context.Context, source article.SourceID, keys []int64) ([]Identity, error) {
	return store.All[Identity](ctx, l.articles, bson.M{"keys": bson.M{"$in": keys}, "source": source},
		options.Find().SetProjection(bson.M{"_id": 0, "keys": 1, "marks": 1}).SetHint(store.Keys("keys")).SetBatchSize(1<<16))
}

// Reanalyze returns a document for every id issued from first to last, made
// afresh from the article. One that is erased or has expired gives an empty one.
func (l *Log) Reanalyze(ctx context.Context, first, last article.ID) ([]*article.Document, error) {
	articles, err := l.between(ctx, first, last)
	documents := make([]*article.Document, len(articles))
	for i, a := range articles {
		documents[i] = a.Analyze()
	}
	return documents, err
}

// between returns an article for every id issued from first to last, which is blank if it is gone.
func (l *Log) between(ctx context.Context, first, last article.ID) ([]*article.Article, error) {
	restores := l.store.Restores
	start := restores.Place(first)
	articles := make([]*article.Article, restores.Place(last)-start+1)
	for i := range articles {
		articles[i] = &article.Article{ID: restores.ID(start + article.ID(i)), Language: "und", Published: time.Unix(0, 0), Arrived: time.Unix(0, 0)}
	}
	return articles, store.Each(ctx, l.articles, unexpired(bson.M{"$gte": first, "$lte": last}), func(a *article.Article) error {
		articles[restores.Place(a.ID)-start] = a
		return nil
	})
}
