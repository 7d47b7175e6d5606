package source

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/store"
)

// Push is a source's WebSub subscription.
type Push struct {
	Hub      string `bson:"hub"`
	Topic    string `bson:"topic"`
	Callback string `bson:"callback"` // the unguessable end of our address
	Secret   string `bson:"secret"`
	// Until is when the lease that the hub granted ends.
	Until time.Time `bson:"until"`
	// Renew is when to ask the hub again.
	Renew time.Time `bson:"renew"`
	// Unanswered counts the requests since the hub last verified one.
	Unanswered int `bson:"unanswered"`
}

// IsZero reports whether there has never been a subscription.
func (p Push) IsZero() bool { return p.Callback == "" }

// WithHub returns the polled sources that name a hub.
func (s *Store) WithHub(ctx context.Context) ([]*Source, error) {
	return store.All[*Source](ctx, s.sources, bson.M{"polled": true, "state.retired": false, "state.hub": bson.M{"$exists": true}})
}

// ByCallback returns the polled source with that callback, or nil.
func (s *Store) ByCallback(ctx context.Context, callback string) (*Source, error) {
	return s.one(ctx, bson.M{"polled": true, "push.callback": callback})
}

// SetPush replaces a subscription, and reports false if another process has
// changed it since the source was read.
func (s *Store) SetPush(ctx context.Context, source *Source, push Push) (bool, error) {
	filter := bson.M{"_id": source.ID, "push.renew": source.Push.Renew}
	if source.Push.IsZero() {
		filter["push.renew"] = nil
	}
	result, err := s.sources.UpdateOne(ctx, filter, bson.M{"$set": bson.M{"push": push}})
	return err == nil && result.MatchedCount == 1, err
}
