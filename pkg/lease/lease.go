// Package lease lets one process at a time hold a name, and lets the name go
// when that process dies. A paused holder can wake after its lease has passed
// on, so the work under a lease must stay correct without it.
package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

// Collection has a document for each lease.
const Collection = "lease"

// Term is how long a lease outlives its holder.
const Term = 10 * time.Second

// ErrHeld means that another process has the lease.
var ErrHeld = errors.New("the lease is held by another process")

// Lease is a name that this process holds until Release.
type Lease struct {
	leases       *mongo.Collection
	name, holder string
	stop         context.CancelFunc
	stopped      chan struct{}
}

// Times are the server's, so the holders' clocks need not agree.
var running = bson.M{"$gt": bson.A{"$until", "$$NOW"}}

// Acquire takes the name, and keeps renewing it.
func Acquire(ctx context.Context, s *store.Store, name string) (*Lease, error) {
	l := &Lease{leases: s.Collection(Collection), name: name, holder: rand.Text(), stopped: make(chan struct{})}
	if _, err := l.leases.DeleteMany(ctx, bson.M{"$expr": bson.M{"$not": running}}); err != nil {
		return nil, fmt.Errorf("clear lapsed leases: %w", err)
	}
	if err := l.renew(ctx); mongo.IsDuplicateKeyError(err) {
		return nil, ErrHeld
	} else if err != nil {
		return nil, fmt.Errorf("take lease %s: %w", name, err)
	}
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer close(l.stopped)
		for wake.Sleep(ctx, Term/3) {
			_ = l.renew(ctx) // the next round tries again
		}
	}()
	return l, nil
}

func (l *Lease) renew(ctx context.Context) error {
	until := bson.M{"$add": bson.A{"$$NOW", Term.Milliseconds()}}
	_, err := l.leases.UpdateOne(ctx, bson.M{"_id": l.name, "holder": l.holder},
		bson.A{bson.M{"$set": bson.M{"until": until}}}, options.UpdateOne().SetUpsert(true))
	return err
}

// Release frees the name.
func (l *Lease) Release() {
	l.stop()
	<-l.stopped
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = l.leases.DeleteOne(ctx, bson.M{"_id": l.name, "holder": l.holder}) // or it lapses by itself
}

// Held lists the names that living processes hold.
func Held(ctx context.Context, s *store.Store) ([]string, error) {
	type named struct {
		Name string `bson:"_id"`
	}
	names := []string{}
	// Not by distinct, which on MongoDB 8.0 does not know $$NOW.
	err := store.Each(ctx, s.Collection(Collection), bson.M{"$expr": running}, func(l *named) error {
		names = append(names, l.Name)
		return nil
	})
	return names, err
}
