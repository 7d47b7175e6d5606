// Package pending keeps the notifications that devices poll for. Writes go to
// MongoDB, each commit with a numbered record of what it changed. Polls are
// answered from memory, which applies those records in order.
package pending

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/batch"
	"github.com/newslett/newslett/pkg/store"
)

const (
	commits store.Counter = "pending"
	// A replica that has been away for longer than this reads every device again.
	recordLife = time.Hour
)

// Limits bound what can be pending.
type Limits struct {
	MaxDeviceServices int `default:"256" help:"Most services that can be pending for one device."`
	MaxMemberDevices  int `default:"1000" help:"Most devices of one member that can have a notification pending."`
}

// Board is safe for concurrent use.
type Board struct {
	store            *store.Store
	devices, records *mongo.Collection
	writes           *batch.Queue[*write]
	limits           Limits

	// current is set while the change stream keeps the table so.
	current   atomic.Bool
	advancing sync.Mutex

	mu      sync.RWMutex
	table   *table // nil until loaded
	applied int64
}

type device struct {
	Name string `bson:"_id"`
	// Member is whose it is, unless it is the operator's.
	Member string `bson:"member,omitempty"`
	// Serviceless is set by a notification that names no service.
	Serviceless bool     `bson:"serviceless,omitempty"`
	Services    []string `bson:"services,omitempty"` // sorted
}

func (d *device) isClear() bool { return !d.Serviceless && len(d.Services) == 0 }

// record holds the new state of each device that one commit changed.
type record struct {
	Number  int64     `bson:"_id"`
	At      time.Time `bson:"at"`
	Devices []*device `bson:"devices"`
}

// Open prepares the collections. Until it runs, the board answers from the store.
func Open(ctx context.Context, s *store.Store, limits Limits) (*Board, error) {
	b := &Board{store: s, devices: s.Collection("pending"), records: s.Collection("pending_change"), limits: limits}
	b.writes = batch.NewQueue(b.commit, func(*write) float64 { return 1.0 / commitWrites })
	return b, errors.Join(
		store.EnsureIndexes(ctx, b.records, store.ExpiringIndex("at", recordLife)),
		store.EnsureIndexes(ctx, b.devices, store.SparseIndex("member")))
}

// Run commits writes, and keeps memory current, until ctx ends.
func (b *Board) Run(ctx context.Context) {
	var committing sync.WaitGroup
	defer committing.Wait()
	committing.Go(func() { b.writes.Run(ctx) })
	b.store.Follow(ctx, store.Follower{
		Collections: []string{b.records.Name()},
		CatchUp:     b.follow,
		Lost:        func() { b.current.Store(false) },
	})
}

// InMemory reports whether polls are being answered from memory.
func (b *Board) InMemory() bool { return b.current.Load() }

// Get reports whether a device has anything pending, and what.
func (b *Board) Get(ctx context.Context, name string) (Pending, bool, error) {
	if b.current.Load() {
		b.mu.RLock()
		defer b.mu.RUnlock()
		pending, ok := b.table.get(name)
		return pending, ok, nil
	}
	ctx, done := b.store.Attend(ctx)
	defer done()
	var d device
	err := b.devices.FindOne(ctx, bson.M{"_id": name}).Decode(&d)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return Pending{}, false, nil
	}
	return newPending(d.Services), err == nil, err
}

// List returns a page of a member's devices, or with no member of all, in
// order. A negative offset counts from the end.
func (b *Board) List(ctx context.Context, member string, offset, count int) (api.Devices, error) {
	page := api.Devices{IDs: []string{}}
	var err error
	if page.Total, err = b.total(ctx, member); err != nil {
		return page, err
	}
	if offset < 0 {
		offset = max(0, page.Total+offset)
	}
	if count = min(count, page.Total-offset); count <= 0 {
		return page, nil
	}
	order, skip := 1, offset
	if fromEnd := page.Total - offset - count; fromEnd < offset { // skipping takes time
		order, skip = -1, fromEnd
	}
	err = store.Each(ctx, b.devices, ownedBy(member), func(d *device) error {
		page.IDs = append(page.IDs, d.Name)
		return nil
	}, options.Find().SetSort(bson.M{"_id": order}).SetProjection(bson.M{"_id": 1}).SetSkip(int64(skip)).SetLimit(int64(count)))
	slices.Sort(page.IDs)
	return page, err
}

func ownedBy(member string) bson.M {
	if member == "" {
		return bson.M{}
	}
	return bson.M{"member": member}
}

func (b *Board) total(ctx context.Context, member string) (int, error) {
	if !b.current.Load() || member != "" {
		total, err := b.devices.CountDocuments(ctx, ownedBy(member))
		return int(total), err
	}
	err := b.catchUp(ctx)
	b.mu.RLock()
	defer b.mu.RUnlock()
	return len(b.table.devices), err
}
