package pending

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/store"
)

func (b *Board) follow(ctx context.Context, changed []bson.RawValue) error {
	if changed != nil && b.current.Load() && changed[len(changed)-1].AsInt64() <= b.position() {
		return nil // our own commits
	}
	err := b.catchUp(ctx)
	b.current.Store(err == nil)
	return err
}

func (b *Board) position() int64 {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.applied
}

// catchUp brings the table up to everything acknowledged before the call.
func (b *Board) catchUp(ctx context.Context) error {
	b.advancing.Lock()
	defer b.advancing.Unlock()
	counters, err := b.store.Counters(ctx)
	if err != nil {
		return err
	}
	if b.table != nil {
		if err := b.replay(ctx); err != nil || b.position() >= counters[commits] {
			return err
		}
	}
	// There is no table yet, or the records that it lacks have expired.
	b.current.Store(false)
	loaded := newTable()
	err = store.Each(ctx, b.devices, bson.D{}, func(d *device) error {
		loaded.set(d)
		return nil
	}, options.Find().SetBatchSize(1<<14))
	if err != nil {
		return err
	}
	b.mu.Lock()
	b.table, b.applied = loaded, counters[commits]
	b.mu.Unlock()
	return b.replay(ctx) // what changed during the scan, which may have seen some of it
}

func (b *Board) replay(ctx context.Context) error {
	return store.Each(ctx, b.records, bson.M{"_id": bson.M{"$gt": b.position()}}, func(r *record) error {
		b.apply(r)
		return nil
	}, store.ByID())
}

// apply takes in a record if it is the next, and reports whether the table now has it.
func (b *Board) apply(r *record) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.table != nil && r.Number == b.applied+1 {
		for _, d := range r.Devices {
			b.table.set(d)
		}
		b.applied++
	}
	return b.applied >= r.Number
}
