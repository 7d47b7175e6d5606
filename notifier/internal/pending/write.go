package pending

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

const (
	maxNameBytes = 128
	// commitWrites keeps a record within one document even if every device is full.
	commitWrites = 256
)

type write struct {
	device, service string
	add             bool
	refusal         error
}

// Add makes a notification pending. The service may be empty.
func (b *Board) Add(ctx context.Context, device, service string) error {
	return b.submit(ctx, &write{device: device, service: service, add: true})
}

// Remove clears one service's notification, or with no service all of the device's.
func (b *Board) Remove(ctx context.Context, device, service string) error {
	return b.submit(ctx, &write{device: device, service: service})
}

func (b *Board) submit(ctx context.Context, w *write) error {
	for _, name := range []string{w.device, w.service} {
		if len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) || w.device == "" {
			return problem.Invalid.Errorf("the name of a device or a service must be 1 to %d bytes of UTF-8, with no control characters", maxNameBytes)
		}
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
		devices[w.device] = &device{Name: w.device}
	}
	err := store.Each(ctx, b.devices, bson.M{"_id": bson.M{"$in": slices.Collect(maps.Keys(devices))}}, func(d *device) error {
		devices[d.Name] = d
		return nil
	})
	for _, w := range writes {
		d := devices[w.device]
		i, listed := slices.BinarySearch(d.Services, w.service)
		switch w.refusal = nil; {
		case w.service == "" && w.add:
			d.Serviceless = true
		case w.service == "":
			d.Serviceless, d.Services = false, nil
		case listed && !w.add:
			d.Services = slices.Delete(d.Services, i, i+1)
		case listed || !w.add:
		case len(d.Services) >= b.maxServices:
			w.refusal = problem.Conflict.Errorf("the device has reached the limit of %d services (max-device-services)", b.maxServices)
		default:
			d.Services = slices.Insert(d.Services, i, w.service)
		}
	}
	return slices.Collect(maps.Values(devices)), err
}
