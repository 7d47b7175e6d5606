// Package store connects to MongoDB, which is Newslett's only store and only
// bus. It holds what every collection needs: transactions, counters and
// notice of changes.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"
)

// failoverTime outlasts the election of a new primary, which takes about 11 s.
const failoverTime = 15 * time.Second

// silenceTime is how long a member that freezes, or drops off the network, holds
// up the calls under way. The driver waits for a heartbeat and a connect timeout,
// which is 40 s by default; this has it ready when the next primary is.
const silenceTime = 10 * time.Second

// Patience is how long a read that a caller waits for may take before the store counts as away.
const Patience = 5 * time.Second

// Store is one database on a replica set.
type Store struct {
	*mongo.Database
	// Restores is set as the store's format is checked, and not changed after.
	Restores Restores

	log    *slog.Logger
	stream *sharedStream
	// presence holds a context that has ended while the server is away.
	presence atomic.Pointer[context.Context]
}

// Open connects, and waits until the server takes writes or ctx ends.
func Open(ctx context.Context, uri, database string, log *slog.Logger) (*Store, error) {
	// An id that is read before a majority has it can be rolled back and reused.
	settings := options.Client().SetServerSelectionTimeout(failoverTime).
		SetHeartbeatInterval(silenceTime / 2).SetConnectTimeout(silenceTime / 2).ApplyURI(uri).
		SetAppName(appName(database)).
		SetReadConcern(readconcern.Majority()).
		SetWriteConcern(writeconcern.Majority())
	client, err := mongo.Connect(settings)
	if err != nil {
		return nil, fmt.Errorf("read the MongoDB address: %w", err)
	}
	s := &Store{Database: client.Database(database), log: log, stream: newSharedStream()}
	for {
		err := AwaitPrimary(ctx, client, settings)
		if err == nil {
			return s, nil
		}
		if ctx.Err() != nil || !IsAway(err) {
			s.Close()
			return nil, fmt.Errorf("connect to MongoDB: %w", err)
		}
		log.WarnContext(ctx, "waiting for MongoDB", "hosts", settings.Hosts, "err", err)
	}
}

// Close drops the connections.
func (s *Store) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.Client().Disconnect(ctx) // nothing is buffered, so nothing can be lost
}

// Ping says soon if the server does not answer.
func (s *Store) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	return s.Client().Ping(ctx, nil)
}

func appName(database string) string { return "newslett/" + database }

// IsAway reports whether err means that MongoDB cannot be reached, or cannot write, just now.
func IsAway(err error) bool {
	if server, ok := errors.AsType[mongo.ServerError](err); ok {
		const shuttingDown, steppedDown, notPrimary, interrupted, changedState, notReadable = 91, 189, 10107, 11600, 11602, 13436
		const diskFull = 14031
		for _, code := range []int{shuttingDown, steppedDown, notPrimary, interrupted, changedState, notReadable, diskFull} {
			if server.HasErrorCode(code) {
				return true
			}
		}
	}
	_, noServer := errors.AsType[topology.ServerSelectionError](err)
	_, gaveUp := errors.AsType[errAway](err)
	_, noConnection := errors.AsType[topology.ConnectionError](err)
	_, poolCleared := errors.AsType[poolError](err)
	return noServer || gaveUp || noConnection || poolCleared || mongo.IsNetworkError(err) || mongo.IsTimeout(err)
}

// All decodes every document that a filter finds.
func All[T any](ctx context.Context, from *mongo.Collection, filter any, opts ...options.Lister[options.FindOptions]) ([]T, error) {
	var found []T
	cursor, err := from.Find(ctx, filter, opts...)
	if err == nil {
		err = cursor.All(ctx, &found)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", from.Name(), err)
	}
	return found, nil
}

// Each streams the documents that a filter finds, until visit fails.
func Each[T any](ctx context.Context, from *mongo.Collection, filter any, visit func(*T) error, opts ...options.Lister[options.FindOptions]) error {
	cursor, err := from.Find(ctx, filter, opts...)
	if err != nil {
		return fmt.Errorf("read %s: %w", from.Name(), err)
	}
	defer cursor.Close(ctx)
	for cursor.Next(ctx) {
		var document T
		if err := cursor.Decode(&document); err != nil {
			return fmt.Errorf("decode %s: %w", from.Name(), err)
		}
		if err := visit(&document); err != nil {
			return err
		}
	}
	if err := cursor.Err(); err != nil {
		return fmt.Errorf("read %s: %w", from.Name(), err)
	}
	return nil
}

// Distinct returns the values that a field has in the documents that a filter
// finds. The driver's own Decode would hide why the read failed.
func Distinct[T any](ctx context.Context, from *mongo.Collection, field string, filter any) ([]T, error) {
	values, result := []T{}, from.Distinct(ctx, field, filter)
	if err := cmp.Or(result.Err(), result.Decode(&values)); err != nil {
		return nil, fmt.Errorf("read %s: %w", from.Name(), err)
	}
	return values, nil
}

// ByID returns options that order documents by rising _id.
func ByID() *options.FindOptionsBuilder { return options.Find().SetSort(bson.M{"_id": 1}) }

// Keys orders by the fields, rising.
func Keys(fields ...string) bson.D {
	keys := make(bson.D, len(fields))
	for i, field := range fields {
		keys[i] = bson.E{Key: field, Value: 1}
	}
	return keys
}

// Index describes an index over the fields.
func Index(fields ...string) mongo.IndexModel { return mongo.IndexModel{Keys: Keys(fields...)} }

// SparseIndex describes an index of only the documents that have the field.
func SparseIndex(field string) mongo.IndexModel {
	return mongo.IndexModel{Keys: Keys(field), Options: options.Index().SetSparse(true)}
}

// ExpiringIndex has MongoDB delete a document some time after the date in a field.
func ExpiringIndex(field string, after time.Duration) mongo.IndexModel {
	return mongo.IndexModel{Keys: Keys(field), Options: options.Index().SetExpireAfterSeconds(int32(after.Seconds()))}
}

// EnsureIndexes creates the indexes that a collection lacks.
func EnsureIndexes(ctx context.Context, on *mongo.Collection, indexes ...mongo.IndexModel) error {
	if _, err := on.Indexes().CreateMany(ctx, indexes); err != nil {
		return fmt.Errorf("index %s: %w", on.Name(), err)
	}
	return nil
}

type poolError interface {
	error
	driver.RetryablePoolError
}
