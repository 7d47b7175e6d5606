package main

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// commitTimer times articles from when MongoDB reports their commit until they arrive somewhere.
type commitTimer struct {
	mu       sync.Mutex
	stored   map[uint32]time.Time
	arrivals map[uint32][]time.Time
}

func (l *lab) timeFromCommit(s stack) (*commitTimer, error) {
	client, err := mongo.Connect(options.Client().ApplyURI(s.uri))
	if err != nil {
		return nil, err
	}
	l.later(func() { _ = client.Disconnect(l.ctx) })
	changes, err := client.Database("newslett").Collection("event").Watch(l.ctx, bson.A{bson.M{"$project": bson.M{"fullDocument._id": 1, "fullDocument.last": 1}}})
	if err != nil {
		return nil, err
	}
	t := &commitTimer{stored: map[uint32]time.Time{}, arrivals: map[uint32][]time.Time{}}
	go func() {
		var change struct {
			Event struct {
				First uint32 `bson:"_id"`
				Last  uint32
			} `bson:"fullDocument"`
		}
		for changes.Next(l.ctx) && changes.Decode(&change) == nil {
			now := time.Now()
			t.mu.Lock()
			for id := change.Event.First; id <= change.Event.Last; id++ {
				t.stored[id] = now
			}
			t.mu.Unlock()
		}
	}()
	return t, nil
}

func (t *commitTimer) arrived(id uint32, at time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.arrivals[id] = append(t.arrivals[id], at)
}

// waits returns, in rising milliseconds, those of the articles after an id.
func (t *commitTimer) waits(after uint32) (waits []float64, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, arrivals := range t.arrivals {
		if t.stored[id].IsZero() {
			return nil, fmt.Errorf("no commit was seen for article %d", id)
		}
		for _, at := range arrivals {
			if id > after {
				waits = append(waits, at.Sub(t.stored[id]).Seconds()*1000)
			}
		}
	}
	if len(waits) < 100 {
		return nil, errors.New("too few articles arrived to tell")
	}
	slices.Sort(waits)
	return waits, nil
}
