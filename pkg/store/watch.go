package store

import (
	"bytes"
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/wake"
)

// Follower keeps a copy of something level with the store. The change stream
// only makes it prompt: it reads from its own position, so it misses nothing
// while the stream is down.
type Follower struct {
	Collections []string
	// CatchUp gets the _id of each changed document, or nil when the stream
	// has just opened and anything may have changed.
	CatchUp func(ctx context.Context, changed []bson.RawValue) error
	// Lost, if set, is called when changes stop being reported.
	Lost func()
}

// Follow reports changes until ctx ends.
func (s *Store) Follow(ctx context.Context, f Follower) {
	for {
		err := s.followStream(ctx, f)
		if f.Lost != nil {
			f.Lost()
		}
		if ctx.Err() != nil {
			return
		}
		s.log.WarnContext(ctx, "follow changes", "collections", f.Collections, "err", err)
		wake.Sleep(ctx, time.Second)
	}
}

func (s *Store) followStream(ctx context.Context, f Follower) error {
	stream, err := s.Watch(ctx, mongo.Pipeline{
		{{Key: "$match", Value: bson.M{"ns.coll": bson.M{"$in": f.Collections}, "operationType": bson.M{"$in": bson.A{"insert", "update", "replace"}}}}},
		{{Key: "$project", Value: bson.M{"documentKey": 1}}},
	}, options.ChangeStream().SetMaxAwaitTime(20*time.Second))
	if err != nil {
		return err
	}
	defer stream.Close(ctx)
	for err = f.CatchUp(ctx, nil); err == nil; {
		var changed []bson.RawValue
		for len(changed) == 0 || stream.RemainingBatchLength() > 0 {
			if !stream.Next(ctx) {
				return stream.Err()
			}
			id := stream.Current.Lookup("documentKey", "_id")
			changed = append(changed, bson.RawValue{Type: id.Type, Value: bytes.Clone(id.Value)})
		}
		err = f.CatchUp(ctx, changed)
	}
	return err
}
