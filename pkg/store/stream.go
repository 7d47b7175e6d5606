package store

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/wake"
)

// sharedStream is the one change stream of all a process's followers. MongoDB
// reads every write for each open stream, wanted or not, so more would slow it.
// For the same reason it is opened only once somebody is in a hurry.
type sharedStream struct {
	hurried chan struct{} // closed by hurry
	hurry   func()

	mu      sync.Mutex
	inboxes []*inbox
	stop    func() // ends the stream and waits for it
}

func newSharedStream() *sharedStream {
	hurried := make(chan struct{})
	return &sharedStream{hurried: hurried, hurry: sync.OnceFunc(func() { close(hurried) })}
}

func (s *sharedStream) subscribe(store *Store, in *inbox) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reopen(store, append(slices.Clone(s.inboxes), in))
}

func (s *sharedStream) unsubscribe(store *Store, in *inbox) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reopen(store, slices.DeleteFunc(slices.Clone(s.inboxes), func(other *inbox) bool { return other == in }))
}

// reopen starts afresh for another set of followers, which changes only as a process starts and stops.
func (s *sharedStream) reopen(store *Store, inboxes []*inbox) {
	if s.stop != nil {
		s.stop()
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	s.inboxes, s.stop = inboxes, func() { cancel(); running.Wait() }
	if len(inboxes) == 0 {
		return
	}
	running.Go(func() {
		s.remind(ctx, inboxes)
		for pause := 10 * time.Millisecond; wake.Sleep(ctx, pause); pause = time.Second { // followers start together
			err := store.relay(ctx, inboxes)
			for _, in := range inboxes {
				in.reset(false)
			}
			if ctx.Err() == nil {
				store.log.WarnContext(ctx, "the change stream ended", "err", err)
			}
		}
	})
}

// remind has the followers look for themselves every second, until somebody is in a hurry.
func (s *sharedStream) remind(ctx context.Context, inboxes []*inbox) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.hurried:
			return
		case <-time.After(time.Second):
			for _, in := range inboxes {
				in.reset(true)
			}
		}
	}
}

func (s *Store) relay(ctx context.Context, inboxes []*inbox) error {
	var collections []string
	for _, in := range inboxes {
		collections = append(collections, in.collections...)
	}
	stream, err := s.Watch(ctx, mongo.Pipeline{
		{{Key: "$match", Value: bson.M{"ns.coll": bson.M{"$in": collections}, "operationType": bson.M{"$in": bson.A{"insert", "update", "replace"}}}}},
		{{Key: "$project", Value: bson.M{"documentKey": 1, "ns": 1}}},
	}, options.ChangeStream().SetMaxAwaitTime(20*time.Second))
	if err != nil {
		return err
	}
	defer stream.Close(ctx)
	for _, in := range inboxes {
		in.reset(true)
	}
	for stream.Next(ctx) {
		collection, id := stream.Current.Lookup("ns", "coll").StringValue(), stream.Current.Lookup("documentKey", "_id")
		for _, in := range inboxes {
			if slices.Contains(in.collections, collection) {
				in.add(bson.RawValue{Type: id.Type, Value: bytes.Clone(id.Value)})
			}
		}
	}
	return stream.Err()
}
