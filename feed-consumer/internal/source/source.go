// Package source stores what to fetch and how its polls have gone. A source is
// fetched once, however many follow it. This is the only writer of rssmetadata.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/store"
)

// ID identifies a source. None is ever reused.
type ID = article.SourceID

// Source is a feed, or an import, which has no URL.
type Source struct {
	ID       ID       `bson:"_id"`
	Settings Settings `bson:"settings"`
	// Polled is set while anybody follows it and it has a URL.
	Polled bool `bson:"polled"`
	// Trusted is set while the operator follows it.
	Trusted bool `bson:"trusted"`
	// Kept is set while a member follows it, whose reader app may ask for its document.
	Kept bool `bson:"kept"`
	// Exclusive is set once a member has changed its settings. It then holds
	// articles that those would not yield, and nobody else may come to share it.
	Exclusive bool `bson:"exclusive,omitempty"`
	// Interval is the shortest that a follower asked for, or zero.
	Interval time.Duration `bson:"interval"`
	// Adaptive is set if a follower asked for none, and so must not have to wait for Interval.
	Adaptive bool  `bson:"adaptive"`
	State    State `bson:"state"`
	Push     Push  `bson:"push,omitempty"`
	// Claim names the lease of the round that is polling it.
	Claim string `bson:"claim,omitempty"`
}

// Settings decide what text a source yields.
type Settings struct {
	URL             string `bson:"url"` // as it was given
	ContentLocation string `bson:"contentLocation"`
	Selector        string `bson:"selector"`
	ExternalLink    string `bson:"externalLink"`
	Language        string `bson:"language"`
}

// State is what the polls have learnt.
type State struct {
	// MovedTo is where redirects or autodiscovery led.
	MovedTo      string `bson:"movedTo,omitempty"`
	ETag         string `bson:"etag,omitempty"`
	LastModified string `bson:"lastModified,omitempty"`
	Hash         []byte `bson:"hash,omitempty"`
	// TTL is how long the document asks to be left alone.
	TTL   time.Duration `bson:"ttl,omitempty"`
	Hub   string        `bson:"hub,omitempty"`
	Topic string        `bson:"topic,omitempty"`

	LastChecked time.Time `bson:"lastChecked,omitempty"`
	LastWorked  time.Time `bson:"lastWorked,omitempty"`
	LastChanged time.Time `bson:"lastChanged,omitempty"`
	NextCheck   time.Time `bson:"nextCheck"`
	Failures    int       `bson:"failures"`
	LastError   string    `bson:"lastError,omitempty"`
	// Offline is the error of a poll that failed through this machine's own fault.
	Offline string `bson:"offline,omitempty"`
	// TextError says why the latest articles lack the text that was asked for.
	TextError     string    `bson:"textError,omitempty"`
	Retired       bool      `bson:"retired"`
	SummariesOnly bool      `bson:"summariesOnly,omitempty"`
	PossibleGap   time.Time `bson:"possibleGap,omitempty"`

	// Followed is when its present run of polls began. Primed is set once one of them has read it through.
	Followed time.Time `bson:"followed,omitempty"`
	Primed   bool      `bson:"primed,omitempty"`
	// FailingSince is when its present run of failures began. Reported is set once its followers were told.
	FailingSince time.Time `bson:"failingSince,omitempty"`
	Reported     bool      `bson:"reported,omitempty"`
}

// Handover returns the state in which a source with new settings takes over from
// this one, so that what was published since its last good poll is still news.
func (s *Source) Handover() State {
	if !s.State.Primed {
		return State{Followed: s.State.Followed}
	}
	return State{Followed: cmp.Or(s.State.LastWorked, s.State.Followed)}
}

// IsBackfill reports whether an entry is of the back catalogue.
// What was published while the first poll was held up is news all the same,
// unless its date may be only the time of the request.
func (s *Source) IsBackfill(published, now time.Time) bool {
	return !s.State.Primed && !(published.After(s.State.Followed) && now.Sub(published) > time.Minute)
}

// Forget makes the next poll read the document even if it has not changed.
func (s *State) Forget() {
	if s.ETag, s.LastModified = "", ""; s.Hash != nil { // which also says that it has worked before
		s.Hash = []byte{0}
	}
}

// URL returns where the feed is now.
func (s *Source) URL() string { return cmp.Or(s.State.MovedTo, s.Settings.URL) }

// NamedHost returns the host that the operator typed, if any. Only it may be
// private: a redirect earns no trust for another.
func (s *Source) NamedHost() string {
	u, err := url.Parse(s.Settings.URL)
	if err != nil || !s.Trusted {
		return ""
	}
	return u.Hostname()
}

// Store holds the sources.
type Store struct {
	store   *store.Store
	sources *mongo.Collection
}

// Open prepares the collection.
func Open(ctx context.Context, s *store.Store) (*Store, error) {
	sources := s.Collection("rssmetadata")
	return &Store{s, sources}, store.EnsureIndexes(ctx, sources,
		store.Index("settings.url"),
		store.SparseIndex("state.movedTo"),
		store.SparseIndex("state.hub"),
		store.SparseIndex("push.callback"))
}

// ByID returns those of the sources that exist.
func (s *Store) ByID(ctx context.Context, ids []ID) ([]*Source, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return store.All[*Source](ctx, s.sources, bson.M{"_id": bson.M{"$in": ids}})
}

// At returns the sources that are or were at any of the URLs.
func (s *Store) At(ctx context.Context, urls []string) ([]*Source, error) {
	if len(urls) == 0 {
		return nil, nil
	}
	among := bson.M{"$in": urls}
	return store.All[*Source](ctx, s.sources, bson.M{"$or": bson.A{bson.M{"settings.url": among}, bson.M{"state.movedTo": among}}})
}

// Number gives ids to new sources.
func (s *Store) Number(ctx context.Context, sources []*Source) error {
	if len(sources) == 0 {
		return nil
	}
	last, err := s.store.Raise(ctx, "sources", len(sources))
	for i, source := range sources {
		source.ID = ID(int(last) - len(sources) + 1 + i)
	}
	return err
}

// Put stores sources whole. Call it in the transaction that read them.
func (s *Store) Put(ctx context.Context, sources []*Source) error {
	if len(sources) == 0 {
		return nil
	}
	writes := make([]mongo.WriteModel, len(sources))
	for i, source := range sources {
		if state := &source.State; !source.Polled {
			state.Followed, state.Primed, state.FailingSince, state.Reported = time.Time{}, false, time.Time{}, false
		} else if state.Followed.IsZero() {
			state.Followed = time.Now()
		}
		writes[i] = mongo.NewReplaceOneModel().SetFilter(bson.M{"_id": source.ID}).SetReplacement(source).SetUpsert(true)
	}
	if _, err := s.sources.BulkWrite(ctx, writes); err != nil {
		return fmt.Errorf("store sources: %w", err)
	}
	return nil
}

// Delete forgets a source.
func (s *Store) Delete(ctx context.Context, id ID) error {
	_, err := s.sources.DeleteOne(ctx, bson.M{"_id": id})
	return err
}

func (s *Store) one(ctx context.Context, filter bson.M) (*Source, error) {
	var source Source
	err := s.sources.FindOne(ctx, filter).Decode(&source)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return nil, nil
	}
	return &source, err
}
