package store

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/wake"
)

// Follow calls catchUp whenever the collections may have changed, until ctx
// ends. The change stream only makes that prompt: catchUp reads from its own
// position, so nothing is missed while the stream is down.
func (s *Store) Follow(ctx context.Context, catchUp func(context.Context) error, collections ...string) {
	for {
		err := s.followStream(ctx, catchUp, collections)
		if ctx.Err() != nil {
			return
		}
		s.log.WarnContext(ctx, "follow changes", "collections", collections, "err", err)
		wake.Sleep(ctx, time.Second)
	}
}

func (s *Store) followStream(ctx context.Context, catchUp func(context.Context) error, collections []string) error {
	stream, err := s.Watch(ctx, mongo.Pipeline{
		{{Key: "$match", Value: bson.M{"ns.coll": bson.M{"$in": collections}}}},
		{{Key: "$project", Value: bson.M{"_id": 1}}},
	}, options.ChangeStream().SetMaxAwaitTime(20*time.Second))
	if err != nil {
		return err
	}
	defer stream.Close(ctx)
	for {
		if stream.RemainingBatchLength() == 0 {
			if err := catchUp(ctx); err != nil {
				return err
			}
		}
		if !stream.Next(ctx) {
			return stream.Err()
		}
	}
}
