package source

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/lease"
	"github.com/newslett/newslett/pkg/store"
)

// Due lists the sources whose next check has come. Those never checked are due at the zero time.
func (s *Store) Due(ctx context.Context, now time.Time) ([]ID, error) {
	return store.Distinct[ID](ctx, s.sources, "_id", due(now))
}

func due(now time.Time) bson.M {
	return bson.M{"polled": true, "state.retired": false, "state.nextCheck": bson.M{"$lte": now}}
}

// Claim takes, under a lease, those of the sources that nobody is polling, and
// lists those that somebody is. Unless forced, it looks only at those due.
// Claims end with Finish, or with their lease.
func (s *Store) Claim(ctx context.Context, ids []ID, under string, force bool) (claimed []*Source, busy []ID, err error) {
	wanted := due(time.Now())
	if force {
		wanted = bson.M{"polled": true}
	}
	wanted["_id"] = bson.M{"$in": ids}
	free := bson.A{nil}
	for {
		if _, err := s.sources.UpdateMany(ctx, bson.M{"$and": bson.A{wanted, bson.M{"claim": bson.M{"$in": free}}}},
			bson.M{"$set": bson.M{"claim": under}}); err != nil {
			return nil, nil, fmt.Errorf("claim feeds: %w", err)
		}
		found, err := store.All[*Source](ctx, s.sources, wanted, store.ByID().SetBatchSize(int32(len(ids)+1)))
		if err != nil {
			return nil, nil, err
		}
		claimed, busy = nil, nil
		var others []string
		for _, source := range found {
			if source.Claim == under {
				claimed = append(claimed, source)
			} else if busy = append(busy, source.ID); source.Claim != "" && !slices.Contains(others, source.Claim) {
				others = append(others, source.Claim)
			}
		}
		if len(others) == 0 || len(free) > 1 {
			return claimed, busy, nil
		}
		// Read after the claims, so that a lease missing here has really ended.
		held, err := lease.Held(ctx, s.store)
		for _, claim := range others {
			if !slices.Contains(held, claim) {
				free = append(free, claim)
			}
		}
		if err != nil || len(free) == 1 {
			return claimed, busy, err
		}
	}
}

// Finish stores the state of claimed sources and frees them. The state is
// dropped if the claim has passed to another, or a change of settings voided it.
func (s *Store) Finish(ctx context.Context, sources []*Source) error {
	writes := make([]mongo.WriteModel, len(sources))
	for i, source := range sources {
		writes[i] = mongo.NewUpdateOneModel().
			SetFilter(bson.M{"_id": source.ID, "claim": source.Claim}).
			SetUpdate(bson.M{"$set": bson.M{"state": source.State}, "$unset": bson.M{"claim": ""}})
	}
	if _, err := s.sources.BulkWrite(ctx, writes, options.BulkWrite().SetOrdered(false)); err != nil {
		return fmt.Errorf("store the outcome of polls: %w", err)
	}
	return nil
}

// Postpone holds back every source of a host, port included, until a time.
func (s *Store) Postpone(ctx context.Context, host string, until time.Time) error {
	at := bson.Regex{Pattern: `^https?://([^/]*@)?` + regexp.QuoteMeta(host) + `([/?#]|$)`, Options: "i"}
	_, err := s.sources.UpdateMany(ctx, bson.M{"$or": bson.A{bson.M{"settings.url": at}, bson.M{"state.movedTo": at}}},
		bson.M{"$max": bson.M{"state.nextCheck": until}})
	return err
}

// Healthy returns some sources whose last poll worked, the latest first.
func (s *Store) Healthy(ctx context.Context) ([]*Source, error) {
	return store.All[*Source](ctx, s.sources, bson.M{"polled": true, "state.failures": 0, "state.hash": bson.M{"$exists": true}},
		options.Find().SetSort(bson.M{"state.lastChecked": -1}).SetLimit(200))
}
