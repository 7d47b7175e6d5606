package pending

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/pkg/names"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// commitWrites keeps a record within one document even if every device is full.
const commitWrites = 256

// Notification names what to add or remove.
type Notification struct {
	Device string
	// Service may be empty. Removing that clears the device.
	Service string
	// Member is whose the device's name is, if not the operator's.
	Member string
	// ByMember is set if that member asks, and not the operator.
	ByMember bool
}

type write struct {
	Notification
	add     bool
	refusal error
}

// Add makes a notification pending.
func (b *Board) Add(ctx context.Context, n Notification) error {
	if n.ByMember {
		others, err := b.devices.CountDocuments(ctx, bson.M{"member": n.Member, "_id": bson.M{"$ne": n.Device}})
		if err != nil || others >= int64(b.limits.MaxMemberDevices) {
			return cmp.Or(err, problem.Conflict.Errorf("you have reached the limit of %d devices with a notification (max-member-devices)", b.limits.MaxMemberDevices))
		}
	}
	return b.submit(ctx, &write{Notification: n, add: true})
}

// Remove clears a notification.
func (b *Board) Remove(ctx context.Context, n Notification) error {
	return b.submit(ctx, &write{Notification: n})
}

// Erase clears all of a member's devices.
func (b *Board) Erase(ctx context.Context, member string) error {
	devices, err := store.All[device](ctx, b.devices, ownedBy(member))
	for _, d := range devices {
		if err := b.Remove(ctx, Notification{Device: d.Name}); err != nil {
			return err
		}
	}
	return err
}

func (b *Board) submit(ctx context.Context, w *write) error {
	if err := cmp.Or(names.CheckDevice(w.Device), names.CheckDevice(cmp.Or(w.Service, w.Device))); err != nil {
		return err
	}
	if err := b.writes.Submit(ctx, w); err != nil {
		return err
	}
	return w.refusal
}

func (b *Board) commit(ctx context.Context, writes []*write) error {
	var r record
	err := b.store.Transact(ctx, func(ctx context.Context) (err error) {
		if r.Number, err = b.store.Raise(ctx, commits, 1); err != nil {
			return err
		}
		if r.Devices, err = b.decide(ctx, writes); err != nil {
			return err
		}
		changes := make([]mongo.WriteModel, len(r.Devices))
		for i, d := range r.Devices {
			if changes[i] = mongo.NewDeleteOneModel().SetFilter(bson.M{"_id": d.Name}); !d.isClear() {
				changes[i] = mongo.NewReplaceOneModel().SetFilter(bson.M{"_id": d.Name}).SetReplacement(d).SetUpsert(true)
			}
		}
		if _, err := b.devices.BulkWrite(ctx, changes); err != nil {
			return err
		}
		r.At = time.Now()
		_, err = b.records.InsertOne(ctx, &r)
		return err
	})
	// A poll that follows the acknowledgement must see the write.
	if err == nil && !b.apply(&r) && b.loaded() {
		err = b.catchUp(ctx)
	}
	return err
}

func (b *Board) loaded() bool {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.table != nil
}

// decide returns the state of each device after the writes.
func (b *Board) decide(ctx context.Context, writes []*write) ([]*device, error) {
	devices := make(map[string]*device, len(writes))
	for _, w := range writes {
		devices[w.Device] = &device{Name: w.Device}
	}
	err := store.Each(ctx, b.devices, bson.M{"_id": bson.M{"$in": slices.Collect(maps.Keys(devices))}}, func(d *device) error {
		devices[d.Name] = d
		return nil
	})
	for _, w := range writes {
		d := devices[w.Device]
		i, listed := slices.BinarySearch(d.Services, w.Service)
		if d.isClear() {
			d.Member = w.Member
		}
		switch w.refusal = nil; {
		case w.ByMember && d.Member != w.Member: // it had the name before the member did
			w.refusal = problem.Forbidden.Errorf("that device is the operator's")
		case w.Service == "" && w.add:
			d.Serviceless = true
		case w.Service == "":
			d.Serviceless, d.Services = false, nil
		case listed && !w.add:
			d.Services = slices.Delete(d.Services, i, i+1)
		case listed || !w.add:
		case len(d.Services) >= b.limits.MaxDeviceServices:
			w.refusal = problem.Conflict.Errorf("the device has reached the limit of %d services (max-device-services)", b.limits.MaxDeviceServices)
		default:
			d.Services = slices.Insert(d.Services, i, w.Service)
		}
	}
	return slices.Collect(maps.Values(devices)), err
}
