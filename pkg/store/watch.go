package store

import (
	"context"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/wake"
)

// Follower keeps a copy of something level with the store. The change stream
// only makes it prompt: it reads from its own position, so it misses nothing
// while the stream is down.
type Follower struct {
	Collections []string
	// CatchUp gets the _id of each changed document, or nil when the stream
	// has just opened and anything may have changed.
	CatchUp func(ctx context.Context, changed []bson.RawValue) error
	// Lost, if set, is called when changes stop being reported.
	Lost func()
	// Patient is set if, until Hurry is called, it is enough to be told each second that anything may have changed.
	Patient bool
}

// Hurry has all the process's followers told of each change at once, from now on.
func (s *Store) Hurry() { s.stream.hurry() }

// Follow reports changes until ctx ends.
func (s *Store) Follow(ctx context.Context, f Follower) {
	if !f.Patient {
		s.Hurry()
	}
	in := &inbox{collections: f.Collections, news: wake.NewSignal()}
	s.stream.subscribe(s, in)
	defer s.stream.unsubscribe(s, in)
	for in.news.Wait(ctx) {
		changed, open := in.take()
		var err error
		if open && (changed == nil || len(changed) > 0) {
			err = f.CatchUp(ctx, changed)
		}
		if (!open || err != nil) && f.Lost != nil {
			f.Lost()
		}
		if err != nil && ctx.Err() == nil {
			s.log.WarnContext(ctx, "follow changes", "collections", f.Collections, "err", err)
			wake.Sleep(ctx, time.Second)
			in.lose()
		}
	}
}

// inbox holds what one follower has yet to be told.
type inbox struct {
	collections []string
	news        wake.Signal

	mu      sync.Mutex
	open    bool
	changed []bson.RawValue // nil means anything
}

// maxChanged is how many ids a slow follower is owed before it is told just that anything may have changed.
const maxChanged = 10_000

func (in *inbox) take() (changed []bson.RawValue, open bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	changed, in.changed = in.changed, []bson.RawValue{}
	return changed, in.open
}

func (in *inbox) update(change func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	change()
	in.news.Raise()
}

func (in *inbox) lose() { in.update(func() { in.changed = nil }) }

func (in *inbox) reset(open bool) { in.update(func() { in.changed, in.open = nil, open }) }

func (in *inbox) add(id bson.RawValue) {
	in.update(func() {
		if in.changed == nil || len(in.changed) == maxChanged {
			in.changed = nil
		} else {
			in.changed = append(in.changed, id)
		}
	})
}
