package store

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
)

// abandonedAfter is how long one of our transactions may sit idle before its
// owner is taken for dead. MongoDB itself would let it block others for 90 s.
const abandonedAfter = 2 * time.Second

// Transact runs work in a transaction, again after each conflict. Work must use
// the context that it is given, and start from scratch each time.
func (s *Store) Transact(ctx context.Context, work func(context.Context) error) error {
	session, err := s.Client().StartSession()
	if err != nil {
		return err
	}
	defer session.EndSession(ctx)
	blockedSince := time.Now()
	_, err = session.WithTransaction(ctx, func(inside context.Context) (any, error) {
		if time.Since(blockedSince) > abandonedAfter/2 {
			if err := s.killAbandoned(ctx); IsAway(err) {
				return nil, errAway{err.Error()} // unlabelled, or the driver would retry for two minutes
			} else if err != nil {
				s.log.WarnContext(ctx, "look for abandoned transactions", "err", err)
			}
			blockedSince = time.Now()
		}
		return nil, work(inside)
	})
	return err
}

type errAway struct{ cause string }

func (e errAway) Error() string { return e.cause }

func (s *Store) killAbandoned(ctx context.Context) error {
	admin := s.Client().Database("admin", options.Database().SetReadConcern(readconcern.Local()))
	cursor, err := admin.Aggregate(ctx, mongo.Pipeline{
		{{Key: "$currentOp", Value: bson.M{"allUsers": false, "idleSessions": true}}},
		{{Key: "$match", Value: bson.M{
			"type":                           "idleSession",
			"appName":                        appName(s.Name()),
			"transaction.timeInactiveMicros": bson.M{"$gt": abandonedAfter.Microseconds()},
		}}},
		{{Key: "$project", Value: bson.M{"id": "$lsid.id"}}},
	})
	if err != nil {
		return err
	}
	var sessions []bson.Raw
	if err := cursor.All(ctx, &sessions); err != nil || len(sessions) == 0 {
		return err
	}
	s.log.WarnContext(ctx, "ending abandoned transactions", "count", len(sessions))
	return admin.RunCommand(ctx, bson.M{"killSessions": sessions}).Err()
}
