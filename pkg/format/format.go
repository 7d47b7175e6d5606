// Package format records which version of Newslett's data a store holds, brings
// an older one up to date, and refuses a newer one. It is the only writer of the
// format collection.
package format

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/lease"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/text"
	"github.com/newslett/newslett/pkg/wake"
)

// Collection holds one Record.
const Collection = "format"

// migration takes a store from one format to the next. It runs again after a
// crash, and beside a paused process that is at the same step, so it must be
// repeatable.
type migration func(context.Context, *store.Store) error

// migrations lists them in order: the first takes format 1 to 2.
var migrations []migration

// Current returns the format that this build writes.
func Current() int { return len(migrations) + 1 }

// Record describes a store. Its Version is zero if Newslett has never opened it.
type Record struct {
	Version int `bson:"version"`
	// Analyzer is the newest that may have written to the index.
	Analyzer int            `bson:"analyzer"`
	Restores store.Restores `bson:"restores,omitempty"`
	// Restoring is set from before a restore writes anything until it has written all.
	Restoring bool `bson:"restoring,omitempty"`
}

// ErrRestoring refuses a store that holds only part of a backup.
var ErrRestoring = errors.New("a restore into this store is under way or did not finish; wait for it, or run `newslett restore` again")

// Check says why this build must leave the data alone, if it must.
func (r Record) Check() error {
	const upgrade = "run the newer Newslett, or restore a backup from before the upgrade"
	switch {
	case r.Restoring:
		return ErrRestoring
	case r.Version > Current():
		return fmt.Errorf("the data is in format %d, and this Newslett knows only up to %d; %s", r.Version, Current(), upgrade)
	case r.Analyzer > text.Version:
		return fmt.Errorf("the index is from analyser %d, and this Newslett has %d; %s", r.Analyzer, text.Version, upgrade)
	}
	return nil
}

func only() bson.M { return bson.M{"_id": "store"} }

// Read returns a store's record.
func Read(ctx context.Context, s *store.Store) (r Record, err error) {
	if err := s.Collection(Collection).FindOne(ctx, only()).Decode(&r); err != nil && !errors.Is(err, mongo.ErrNoDocuments) {
		return r, fmt.Errorf("read the store's format: %w", err)
	}
	return r, nil
}

// Write replaces a store's record, for a restore.
func Write(ctx context.Context, s *store.Store, r Record) error {
	_, err := s.Collection(Collection).ReplaceOne(ctx, only(), r, options.Replace().SetUpsert(true))
	return err
}

// Lock takes the lease under which a store changes format.
func Lock(ctx context.Context, s *store.Store) (*lease.Lease, error) {
	return lease.Acquire(ctx, s, "format")
}

// Open makes a store fit for this build, and tells it of its restores. It comes
// before any other use of the data.
func Open(ctx context.Context, s *store.Store, log *slog.Logger) error {
	for waited := 0; ; waited++ {
		r, err := Read(ctx, s)
		if err = errors.Join(err, r.Check()); err != nil {
			return err
		}
		if r.Version == Current() && r.Analyzer == text.Version {
			s.Restores = r.Restores
			return nil
		}
		if r.Version == 0 || r.Version == Current() {
			err = stamp(ctx, s, Current())
		} else {
			err = migrate(ctx, s, log)
		}
		if errors.Is(err, lease.ErrHeld) {
			if waited%100 == 0 {
				log.InfoContext(ctx, "waiting for another process to migrate the data")
			}
			wake.Sleep(ctx, 100*time.Millisecond)
		} else if err != nil {
			return err
		}
	}
}

// stamp never lowers anything, whatever another process did meanwhile.
func stamp(ctx context.Context, s *store.Store, version int) error {
	_, err := s.Collection(Collection).UpdateOne(ctx, only(),
		bson.M{"$max": bson.M{"version": version, "analyzer": text.Version}}, options.UpdateOne().SetUpsert(true))
	return err
}

func migrate(ctx context.Context, s *store.Store, log *slog.Logger) error {
	held, err := Lock(ctx, s)
	if err != nil {
		return err
	}
	defer held.Release()
	for {
		r, err := Read(ctx, s) // afresh at each step, in case the lease has been another's
		if err != nil || r.Restoring || r.Version >= Current() {
			return err
		}
		log.InfoContext(ctx, "migrating the data", "from", r.Version, "to", r.Version+1)
		s.Restores = r.Restores
		if err := migrations[r.Version-1](ctx, s); err != nil {
			return fmt.Errorf("migrate the data from format %d: %w", r.Version, err)
		}
		if err := stamp(ctx, s, r.Version+1); err != nil {
			return err
		}
	}
}

// Watch calls stop if an open store becomes unfit, as when a newer replica
// upgrades it. It returns when ctx ends.
func Watch(ctx context.Context, s *store.Store, stop func(error)) {
	s.Follow(ctx, store.Follower{Collections: []string{Collection}, Patient: true, CatchUp: func(ctx context.Context, _ []bson.RawValue) error {
		r, err := Read(ctx, s)
		if unfit := r.Check(); unfit != nil {
			stop(unfit)
		} else if err == nil && r.Restores.MessageFloor() != s.Restores.MessageFloor() {
			stop(errors.New("the store has been restored from a backup; start this process again"))
		}
		return err
	}})
}
