// Package follow records who follows which source, and under what name. That
// decides who may see an article. It is the only writer of the follow collection.
package follow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/store"
)

const (
	// Collection is the one to watch for changes.
	Collection = "follow"
	// Version rises with each change.
	Version store.Counter = "follows"
)

// State is how far a follow still counts.
type State string

const (
	Active State = "active"
	// Removed is out of the list and not polled, but its articles stay searchable.
	Removed State = "removed"
	// Dropped counts for nothing. The record stays so that readers learn of it.
	Dropped State = "dropped"
)

// Follow is one feed in one owner's list.
type Follow struct {
	ID       bson.ObjectID    `bson:"_id"`
	Owner    string           `bson:"owner"`
	Name     string           `bson:"name"`
	Source   article.SourceID `bson:"source"`
	Category string           `bson:"category,omitempty"`
	Interval time.Duration    `bson:"interval,omitempty"`
	State    State            `bson:"state"`
	// Through is the last article that a removed follow sees, for others may keep its source polled.
	Through article.ID `bson:"through,omitempty"`
	Version int64      `bson:"version"`
}

// Categories returns those that the feed is in: for News/Europe, that and each of its parts.
func (f *Follow) Categories() []string {
	return slices.Compact(append(strings.Split(f.Category, "/"), f.Category))
}

// Store holds the follows.
type Store struct {
	store   *store.Store
	follows *mongo.Collection
}

// New returns the follows in a store.
func New(s *store.Store) *Store { return &Store{s, s.Collection(Collection)} }

// Prepare creates the indexes.
func (s *Store) Prepare(ctx context.Context) error {
	return store.EnsureIndexes(ctx, s.follows,
		store.Index("owner", "name"),
		store.Index("source"),
		store.Index("version"))
}

// Edit runs a transaction that stores the follows that decide returns. Edits
// take turns, so what decide reads, such as a name being free, stays true.
func (s *Store) Edit(ctx context.Context, decide func(context.Context) ([]*Follow, error)) error {
	return s.store.Transact(ctx, func(ctx context.Context) error {
		version, err := s.store.Raise(ctx, Version, 1)
		if err != nil {
			return err
		}
		changed, err := decide(ctx)
		if err != nil || len(changed) == 0 {
			return err
		}
		counters, err := s.store.Counters(ctx)
		if err != nil {
			return err
		}
		writes := make([]mongo.WriteModel, len(changed))
		for i, f := range changed {
			switch f.Version = version; f.State {
			case Removed:
				f.Through = article.ID(counters[articlelog.Head])
			case Dropped:
				f.Name, f.Category = "", ""
			}
			writes[i] = mongo.NewReplaceOneModel().SetFilter(bson.M{"_id": f.ID}).SetReplacement(f).SetUpsert(true)
		}
		if _, err := s.follows.BulkWrite(ctx, writes); err != nil {
			return fmt.Errorf("store follows: %w", err)
		}
		return nil
	})
}

var notDropped = bson.M{"$ne": Dropped}

// List returns an owner's active follows, by name.
func (s *Store) List(ctx context.Context, owner string) ([]*Follow, error) {
	return store.All[*Follow](ctx, s.follows, bson.M{"owner": owner, "state": Active}, options.Find().SetSort(store.Keys("name")))
}

// Count returns how many active follows an owner has.
func (s *Store) Count(ctx context.Context, owner string) (int, error) {
	n, err := s.follows.CountDocuments(ctx, bson.M{"owner": owner, "state": Active})
	return int(n), err
}

// All returns an owner's follows, removed ones too.
func (s *Store) All(ctx context.Context, owner string) ([]*Follow, error) {
	return store.All[*Follow](ctx, s.follows, bson.M{"owner": owner, "state": notDropped})
}

// Named returns an owner's follows that have any of the names, removed ones too.
func (s *Store) Named(ctx context.Context, owner string, names ...string) ([]*Follow, error) {
	if len(names) == 0 {
		return nil, nil
	}
	return store.All[*Follow](ctx, s.follows, bson.M{"owner": owner, "name": bson.M{"$in": names}, "state": notDropped})
}

// Of returns everybody's follows of the sources, removed ones too.
func (s *Store) Of(ctx context.Context, sources []article.SourceID) ([]*Follow, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	return store.All[*Follow](ctx, s.follows, bson.M{"source": bson.M{"$in": sources}, "state": notDropped})
}

// ChangedSince returns the follows that have changed since a version.
func (s *Store) ChangedSince(ctx context.Context, after int64) ([]*Follow, error) {
	return store.All[*Follow](ctx, s.follows, bson.M{"version": bson.M{"$gt": after}})
}
