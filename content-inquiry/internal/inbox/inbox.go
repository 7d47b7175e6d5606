// Package inbox stores what each alert has matched, one record for each story,
// and how far the article log has been matched.
package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/content-inquiry/internal/archive"
	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/store"
)

// Inbox holds those of all alerts.
type Inbox struct{ stories, cursor *mongo.Collection }

// Open prepares the collections.
func Open(ctx context.Context, s *store.Store) (*Inbox, error) {
	in := &Inbox{s.Collection("inbox"), s.Collection("inbox_cursor")}
	return in, store.EnsureIndexes(ctx, in.stories, store.Index("alert", "first"))
}

// Story is the matches of one alert that tell one story.
type Story struct {
	Key   Key        `bson:"_id"`
	First article.ID `bson:"first"`
	// Matches starts with First. It can hold one twice.
	Matches []article.ID `bson:"matches"`
}

// Key names a story in an alert's inbox.
type Key struct {
	Story article.ID `bson:"s"`
	Alert alert.ID   `bson:"a"`
}

// Batch gathers matches, in order of id, to be put in together.
type Batch map[Key][]article.ID

// Put stores a batch. It can be repeated.
func (in *Inbox) Put(ctx context.Context, b Batch) error {
	if len(b) == 0 {
		return nil
	}
	writes := make([]mongo.WriteModel, 0, len(b))
	for key, ids := range b {
		writes = append(writes, mongo.NewUpdateOneModel().SetUpsert(true).SetFilter(bson.M{"_id": key}).SetUpdate(bson.M{
			"$setOnInsert": bson.M{"alert": key.Alert, "first": ids[0]},
			"$push":        bson.M{"matches": bson.M{"$each": ids, "$slice": archive.MaxCopies + 1}},
		}))
	}
	if _, err := in.stories.BulkWrite(ctx, writes); err != nil {
		return fmt.Errorf("store matches: %w", err)
	}
	return nil
}

// Page asks for some of an alert's stories, by the id of the first match of each.
type Page struct {
	// Before may be zero.
	After, Before article.ID
	LatestFirst   bool
	Limit         int
}

// Read returns the first match of each story on a page, its later copies, and whether there are more.
func (in *Inbox) Read(ctx context.Context, of alert.ID, p Page) (firsts []article.ID, copies map[article.ID][]article.ID, more bool, err error) {
	between, order := bson.M{"$gt": p.After}, 1
	if p.Before > 0 {
		between["$lt"] = p.Before
	}
	if p.LatestFirst {
		order = -1
	}
	stories, err := store.All[Story](ctx, in.stories, bson.M{"alert": of, "first": between}, options.Find().SetSort(bson.M{"first": order}).SetLimit(int64(p.Limit+1)))
	copies = map[article.ID][]article.ID{}
	for _, s := range stories[:min(len(stories), p.Limit)] {
		slices.Sort(s.Matches)
		firsts = append(firsts, s.First)
		copies[s.First] = slices.DeleteFunc(slices.Compact(s.Matches), func(id article.ID) bool { return id == s.First })
	}
	return firsts, copies, len(stories) > p.Limit, err
}

// Empty deletes what the alerts have matched.
func (in *Inbox) Empty(ctx context.Context, alerts []alert.ID) error {
	_, err := in.stories.DeleteMany(ctx, bson.M{"alert": bson.M{"$in": alerts}})
	return err
}

// Expire deletes the stories whose matches are all at or below the horizon, and none among spared, which is sorted.
func (in *Inbox) Expire(ctx context.Context, horizon article.ID, spared []article.ID) error {
	const batch = 1000
	isSpared := func(id article.ID) bool {
		_, found := slices.BinarySearch(spared, id)
		return found
	}
	// A key starts with its story, which is no later than any match, so the index of _id narrows this.
	keys, noLater := bson.M{"$lt": bson.M{"s": int64(horizon) + 1}}, bson.M{"$not": bson.M{"$gt": horizon}}
	for {
		old, err := store.All[Story](ctx, in.stories, bson.M{"_id": keys, "matches": noLater}, store.ByID().SetLimit(batch))
		if err != nil || len(old) == 0 {
			return err
		}
		doomed := []Key{}
		for _, s := range old {
			if keys["$gt"] = s.Key; !slices.ContainsFunc(s.Matches, isSpared) {
				doomed = append(doomed, s.Key)
			}
		}
		// A story may have gained a match since it was read.
		if _, err := in.stories.DeleteMany(ctx, bson.M{"_id": bson.M{"$in": doomed}, "matches": noLater}); err != nil {
			return fmt.Errorf("delete expired matches: %w", err)
		}
	}
}

// Cursor returns the last article that has been put to the alerts.
func (in *Inbox) Cursor(ctx context.Context) (article.ID, error) {
	var stored struct{ Through article.ID }
	err := in.cursor.FindOne(ctx, bson.M{"_id": 0}).Decode(&stored)
	if errors.Is(err, mongo.ErrNoDocuments) {
		err = nil
	}
	return stored.Through, err
}

// Advance moves the cursor, but never back.
func (in *Inbox) Advance(ctx context.Context, through article.ID) error {
	_, err := in.cursor.UpdateByID(ctx, 0, bson.M{"$max": bson.M{"through": through}}, options.UpdateOne().SetUpsert(true))
	return err
}
