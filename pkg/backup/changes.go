package backup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/format"
	"github.com/newslett/newslett/pkg/store"
)

// marks has a document for each backup under way.
const marks = "backup_mark"

// changes collects the ids of the documents that are written during a backup.
type changes struct {
	store  *store.Store
	stream *mongo.ChangeStream
	mark   bson.ObjectID
	readAt time.Time
	// keys holds, for each collection, documents of only an _id.
	keys map[string]map[string]struct{}
}

// watchChanges returns once every write is either to be seen by a read, or to be collected.
func watchChanges(ctx context.Context, s *store.Store) (*changes, error) {
	stream, err := s.Watch(ctx, mongo.Pipeline{{{Key: "$project", Value: bson.M{"documentKey._id": 1, "ns": 1, "clusterTime": 1}}}})
	if err != nil {
		return nil, fmt.Errorf("watch for changes: %w", err)
	}
	c := &changes{store: s, stream: stream, mark: bson.NewObjectID(), keys: map[string]map[string]struct{}{}}
	if _, err := c.catchUp(ctx); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *changes) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// Neither does harm if it is left.
	_ = c.stream.Close(ctx)
	_, _ = c.store.Collection(marks).DeleteOne(ctx, bson.M{"_id": c.mark})
}

// catchUp collects exactly the changes up to a moment, which it returns. It
// writes a mark and reads up to that, as a stream has no other end.
func (c *changes) catchUp(ctx context.Context) (bson.Timestamp, error) {
	_, err := c.store.Collection(marks).UpdateByID(ctx, c.mark, bson.M{"$inc": bson.M{"count": 1}}, options.UpdateOne().SetUpsert(true))
	if err != nil {
		return bson.Timestamp{}, fmt.Errorf("mark the backup's place: %w", err)
	}
	for c.stream.Next(ctx) {
		event := c.stream.Current
		collection, _ := event.Lookup("ns", "coll").StringValueOK()
		key, isDocument := event.Lookup("documentKey").DocumentOK()
		switch {
		case !isDocument || collection == format.Collection:
			return bson.Timestamp{}, errors.New("the store was migrated, or lost a collection, during the backup; try again")
		case collection == marks && key.Lookup("_id").ObjectID() == c.mark:
			seconds, order := event.Lookup("clusterTime").Timestamp()
			c.readAt = time.Now()
			return bson.Timestamp{T: seconds, I: order}, nil
		case isData(collection):
			if c.keys[collection] == nil {
				c.keys[collection] = map[string]struct{}{}
			}
			c.keys[collection][string(key)] = struct{}{}
		}
	}
	return bson.Timestamp{}, fmt.Errorf("follow the changes made during the backup: %w", c.stream.Err())
}

// keepUp reads the stream often enough to stay within the oplog.
func (c *changes) keepUp(ctx context.Context) (err error) {
	if time.Since(c.readAt) > time.Second {
		_, err = c.catchUp(ctx)
	}
	return err
}
