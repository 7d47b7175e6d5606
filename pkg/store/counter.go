package store

import (
	"context"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// CounterCollection holds the counters.
const CounterCollection = "counter"

// Counter names a number that only rises. Counters issue ids, and tell a
// reader in one round trip whether its copy of anything is behind.
type Counter string

// Counters holds their values; one that was never raised is zero.
type Counters map[Counter]int64

type counter struct {
	Name  Counter `bson:"_id"`
	Value int64   `bson:"value"`
}

// Raise adds to a counter and returns its new value. Inside a transaction it
// also makes every other transaction that raises the counter wait its turn.
func (s *Store) Raise(ctx context.Context, name Counter, by int) (int64, error) {
	var raised counter
	err := s.Collection(CounterCollection).FindOneAndUpdate(ctx, bson.M{"_id": name}, bson.M{"$inc": bson.M{"value": int64(by)}},
		options.FindOneAndUpdate().SetUpsert(true).SetReturnDocument(options.After)).Decode(&raised)
	if err != nil {
		return 0, fmt.Errorf("raise the %s counter: %w", name, err)
	}
	return raised.Value, nil
}

// Counters reads them all, in order of name: none is older than one before it.
func (s *Store) Counters(ctx context.Context) (Counters, error) {
	values := Counters{}
	err := Each(ctx, s.Collection(CounterCollection), bson.D{}, func(c *counter) error {
		values[c.Name] = c.Value
		return nil
	}, ByID())
	return values, err
}
