package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/format"
	"github.com/newslett/newslett/pkg/lease"
	"github.com/newslett/newslett/pkg/roster"
	"github.com/newslett/newslett/pkg/store"
)

// Restore fills a store that is empty, or holds only a restore that failed. Until
// it has succeeded, the store is marked so that nothing else opens it.
func (a *Archive) Restore(ctx context.Context, s *store.Store, progress Progress) error {
	held, err := format.Lock(ctx, s)
	if errors.Is(err, lease.ErrHeld) {
		return fmt.Errorf("another restore or a migration is under way, or was killed within the last %v", lease.Term)
	} else if err != nil {
		return err
	}
	defer held.Release()
	if err := claim(ctx, s); err != nil {
		return err
	}
	if err := a.load(ctx, s, progress); err != nil {
		return fmt.Errorf("%w\nNewslett will refuse this store until a restore into it succeeds", err)
	}
	restore, err := skipLostIDs(ctx, s)
	if err != nil {
		return err
	}
	record := a.Format
	record.Restores = append(record.Restores, restore)
	return format.Write(ctx, s, record)
}

// skipLostIDs raises the counters whose values clients hold. Channels
// have none, and go by the restore itself.
func skipLostIDs(ctx context.Context, s *store.Store) (store.Restore, error) {
	counters, err := s.Counters(ctx)
	restore := store.NewRestore(uint32(counters[articlelog.Head]), time.Now())
	floor := store.Restores{restore}.MessageFloor()
	for name, to := range (store.Counters{articlelog.Head: int64(restore.Through), "chat_messages": floor}) {
		if err == nil {
			_, err = s.Raise(ctx, name, int(max(0, to-counters[name])))
		}
	}
	return restore, err
}

// claim marks the store and clears it, if nothing would be lost.
func claim(ctx context.Context, s *store.Store) error {
	record, err := format.Read(ctx, s)
	if err != nil {
		return err
	}
	names, err := s.ListCollectionNames(ctx, bson.D{})
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !isData(name) })
	if !record.Restoring {
		if err := checkUnused(ctx, s, names); err != nil {
			return err
		}
	}
	if err := format.Write(ctx, s, format.Record{Restoring: true}); err != nil {
		return err
	}
	for _, name := range names {
		if err := s.Collection(name).Drop(ctx); err != nil {
			return fmt.Errorf("clear %s: %w", name, err)
		}
	}
	return nil
}

func checkUnused(ctx context.Context, s *store.Store, collections []string) error {
	for _, name := range collections {
		if n, err := s.Collection(name).CountDocuments(ctx, bson.D{}, options.Count().SetLimit(1)); err != nil {
			return err
		} else if n > 0 && name != store.CounterCollection { // which an idle server may raise
			return fmt.Errorf("the store is not empty (its collection %q has data), so nothing was restored; "+
				"set NEWSLETT_DATA to a new folder, or NEWSLETT_MONGO_DB to a new name", name)
		}
	}
	serving, err := roster.Living(ctx, s)
	if len(serving) > 0 {
		return fmt.Errorf("%s is serving this store; stop it first, or if it was killed, wait %v", serving[0].Name, roster.Lapse)
	}
	return err
}

// load reads the next step while the store does the last.
func (a *Archive) load(ctx context.Context, s *store.Store, progress Progress) error {
	writes, ctx := errgroup.WithContext(ctx)
	writes.SetLimit(1)
	err := a.each(progress, func(next step, documents []bson.Raw) error {
		writes.Go(func() error {
			if err := apply(ctx, s, next, documents); err != nil {
				return fmt.Errorf("restore %s: %w", next.Collection, err)
			}
			return nil
		})
		return ctx.Err()
	})
	return cmp.Or(writes.Wait(), err)
}

func apply(ctx context.Context, s *store.Store, next step, documents []bson.Raw) (err error) {
	if !isData(next.Collection) || len(documents) == 0 {
		return damaged(errors.New("a step has nothing to do"))
	}
	switch collection := s.Collection(next.Collection); next.Action {
	case create:
		var settings bson.D
		if err = bson.Unmarshal(documents[0], &settings); err == nil {
			err = s.RunCommand(ctx, slices.Concat(bson.D{{Key: "create", Value: next.Collection}}, settings)).Err()
		}
	case insert:
		_, err = collection.InsertMany(ctx, documents)
	case remove:
		_, err = collection.DeleteMany(ctx, withKeys(documents))
	case index:
		err = s.RunCommand(ctx, bson.D{{Key: "createIndexes", Value: next.Collection}, {Key: "indexes", Value: documents}}).Err()
	default:
		err = damaged(fmt.Errorf("there is no step called %q", next.Action))
	}
	return err
}
