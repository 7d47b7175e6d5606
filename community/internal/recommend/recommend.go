// Package recommend keeps a few articles ready for each member. A change marks
// members as due, and whichever replica leases them walks the graph for them.
package recommend

import (
	"context"
	"errors"
	"hash/crc32"
	"log/slog"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/community/internal/likes"
	"github.com/newslett/newslett/community/internal/people"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/catalog"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/store"
)

// Settings are those of recommendations.
type Settings struct {
	RecommendEvery    time.Duration `default:"15m" help:"How often members' recommendations are made again, if articles have arrived."`
	RecommendArticles int           `default:"50000" help:"How many of the latest articles can be recommended, besides all that are liked: so many each of the operator's, of members' news, and of members' imports and back catalogues."`
}

const (
	// maxPicks is how many articles a run keeps.
	maxPicks = 20
	// maxEarlier is how many of the articles that a member was shown are remembered.
	maxEarlier = 10_000
	// shards is how many replicas can work at once.
	shards = 16
)

// Recommender is the only writer of the recommendation collection.
type Recommender struct {
	store    *store.Store
	records  *mongo.Collection
	people   *people.People
	likes    *likes.Likes
	model    *model
	settings Settings
	log      *slog.Logger
}

// record is a member's latest run, and whether another is due.
type record struct {
	Owner string `bson:"_id"`
	Due   bool   `bson:"due,omitempty"`
	// Asked counts the times that it was made due, so that a run answers only those before it.
	Asked int64 `bson:"asked"`
	// Because names the members whose changes the next run must have read.
	Because []string `bson:"because"`
	// Run counts the runs, which fences off a holder that slept through its lease.
	Run int64 `bson:"run"`
	// News is what newsOf gave when the run was made.
	News  int64  `bson:"news"`
	Picks []pick `bson:"picks"`
	// Served is the picks that the member was shown, and Earlier those of earlier runs.
	Served  []article.ID `bson:"served"`
	Earlier []article.ID `bson:"earlier"`
}

// pick is an article and how it was reached: via a friend, or via the key of a category.
type pick struct {
	Article article.ID `bson:"article"`
	Reason  string     `bson:"reason"`
	Via     string     `bson:"via,omitempty"`
}

// newsOf returns a number that rises whenever members may have more to read, or their picks may have expired.
func newsOf(counters store.Counters) int64 {
	return counters[articlelog.Head] + counters[follow.Version] + counters[articlelog.Horizon]
}

// Open prepares the collection.
func Open(ctx context.Context, s *store.Store, p *people.People, l *likes.Likes, sources *catalog.Catalog, settings Settings, log *slog.Logger) (*Recommender, error) {
	r := &Recommender{store: s, records: s.Collection("recommendation"), people: p, likes: l, settings: settings, log: log,
		model: &model{store: s, people: p, likes: l, catalog: sources, settings: settings}}
	due := mongo.IndexModel{Keys: store.Keys("due", "shard"), Options: options.Index().SetPartialFilterExpression(bson.M{"due": true})}
	return r, errors.Join(store.EnsureIndexes(ctx, r.records, due, store.Index("news", "ran")), articlelog.New(s).IndexKinds(ctx))
}

// Announce makes due the members whom an event concerns.
func (r *Recommender) Announce(ctx context.Context, e people.Event) error {
	owner := e.Member.Owner
	switch e.Kind {
	case people.Joined:
		_, err := r.records.InsertOne(ctx, bson.M{"_id": owner, "shard": crc32.ChecksumIEEE([]byte(owner)) % shards,
			"due": true, "asked": 1, "because": bson.A{owner}, "run": 0, "served": bson.A{}, "earlier": bson.A{}})
		return err
	case people.ChangedInterests:
		return r.ask(ctx, []string{owner}, owner)
	case people.Befriended, people.Unfriended:
		return r.ask(ctx, []string{owner, e.Other.Owner}, owner, e.Other.Owner)
	case people.Left:
		if _, err := r.records.DeleteOne(ctx, bson.M{"_id": owner}); err != nil {
			return err
		}
		return r.Liked(ctx, e.Member) // all their likes go
	}
	return nil
}

// Liked makes due a member whose likes have changed, and their friends.
func (r *Recommender) Liked(ctx context.Context, m *people.Member) error {
	return r.ask(ctx, append([]string{m.Owner}, m.Friends...), m.Owner)
}

func (r *Recommender) ask(ctx context.Context, owners []string, because ...string) error {
	_, err := r.records.UpdateMany(ctx, people.Among(owners),
		bson.M{"$set": bson.M{"due": true}, "$inc": bson.M{"asked": 1}, "$addToSet": bson.M{"because": bson.M{"$each": because}}})
	return err
}
