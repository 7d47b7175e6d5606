// Package alert stores saved alerts and the e-mail addresses that they may use.
// content-inquiry edits and evaluates alerts; the notifier reads them as it sends.
package alert

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/query"
	"github.com/newslett/newslett/pkg/store"
)

const (
	// Collection is the one to watch for changes.
	Collection = "alert"
	// Version rises with each change. Its name sorts after the article log's
	// head, so a reader of both knows every alert that is older than an article.
	Version store.Counter = "saved-alerts"
)

// ID identifies an alert.
type ID = bson.ObjectID

// Alert is a saved query, and where its matches go.
type Alert struct {
	ID           ID            `bson:"_id"`
	Owner        string        `bson:"owner"`
	Name         string        `bson:"name"`
	Query        string        `bson:"query"`
	To           []Destination `bson:"to"`
	Timing       `bson:",inline"`
	Paused       bool `bson:"paused,omitempty"`
	Backfill     bool `bson:"backfill,omitempty"`
	FeedFailures bool `bson:"feedFailures,omitempty"`
	// Atom is the secret in the address of its feed.
	Atom    string    `bson:"atom,omitempty"`
	Created time.Time `bson:"created"`
	// After is the last article that is older than the alert, or than its last pause.
	After   article.ID `bson:"after"`
	Version int64      `bson:"version"`
	// Deleted is set on the empty record that tells the evaluator of a deletion.
	Deleted time.Time `bson:"deleted,omitempty"`
}

// Parse returns the alert's query. It was within the limits when it was saved, and they may have changed since.
func (a *Alert) Parse() (*query.Query, error) {
	const none = 1 << 30
	return query.Parse(a.Query, query.Limits{MaxQueryBytes: none, MaxQueryTerms: none, MaxQueryDepth: none})
}

// Highlighted returns the query that chooses and marks the passage of each match. It is
// everything if the alert has none any more, being deleted or only for failed feeds.
func (a *Alert) Highlighted() *query.Query {
	q, err := a.Parse()
	if err != nil {
		return query.Everything()
	}
	return q
}

// Named says which alert this is, in a message.
func (a *Alert) Named() api.AlertName {
	return api.AlertName{ID: a.ID.Hex(), Name: a.Name, Query: a.Query}
}

// Destination returns the one on a route, or nil.
func (a *Alert) Destination(route Route) *Destination {
	for i := range a.To {
		if a.To[i].Route == route {
			return &a.To[i]
		}
	}
	return nil
}

// Store holds the alerts.
type Store struct {
	store             *store.Store
	alerts, addresses *mongo.Collection
}

// New returns the alerts in a store.
func New(s *store.Store) *Store {
	return &Store{s, s.Collection(Collection), s.Collection("mail_address")}
}

// Prepare creates the indexes.
func (s *Store) Prepare(ctx context.Context) error {
	return errors.Join(
		store.EnsureIndexes(ctx, s.alerts, store.Index("owner", "_id"), store.Index("version"), store.SparseIndex("atom"),
			store.Index("to.route"), store.SparseIndex("feedFailures"), store.ExpiringIndex("deleted", 30*24*time.Hour)),
		store.EnsureIndexes(ctx, s.addresses, store.Index("secret"), store.Index("owner")))
}

// ErrMissing is for an alert that does not exist, or is somebody else's.
var ErrMissing = problem.NotFound.Errorf("there is no such alert")

// Edit runs a transaction that stores the alerts that decide returns. Edits take
// turns, so what decide reads stays true. It is told the last article stored.
func (s *Store) Edit(ctx context.Context, decide func(ctx context.Context, head article.ID) ([]*Alert, error)) error {
	return s.store.Transact(ctx, func(ctx context.Context) error {
		version, err := s.store.Raise(ctx, Version, 1)
		if err != nil {
			return err
		}
		counters, err := s.store.Counters(ctx)
		if err != nil {
			return err
		}
		changed, err := decide(ctx, article.ID(counters[articlelog.Head]))
		if err != nil || len(changed) == 0 {
			return err
		}
		writes := make([]mongo.WriteModel, len(changed))
		for i, a := range changed {
			a.Version = version
			writes[i] = mongo.NewReplaceOneModel().SetFilter(bson.M{"_id": a.ID}).SetReplacement(a).SetUpsert(true)
		}
		if _, err := s.alerts.BulkWrite(ctx, writes); err != nil {
			return fmt.Errorf("store alerts: %w", err)
		}
		return nil
	})
}

// Tombstone returns what is stored in place of a deleted alert.
func Tombstone(id ID) *Alert { return &Alert{ID: id, Deleted: time.Now()} }

// Get returns one of an owner's alerts.
func (s *Store) Get(ctx context.Context, owner, id string) (*Alert, error) {
	parsed, _ := bson.ObjectIDFromHex(id) // no alert has the zero id
	return s.one(ctx, bson.M{"_id": parsed, "owner": owner})
}

// WithAtom returns the alert whose feed has the secret.
func (s *Store) WithAtom(ctx context.Context, secret string) (*Alert, error) {
	return s.one(ctx, bson.M{"atom": secret})
}

// On returns any one alert that has a destination on the route.
func (s *Store) On(ctx context.Context, route Route) (*Alert, error) {
	return s.one(ctx, bson.M{"to.route": route})
}

func (s *Store) one(ctx context.Context, filter bson.M) (*Alert, error) {
	var a Alert
	err := s.alerts.FindOne(ctx, filter).Decode(&a)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return nil, ErrMissing
	}
	return &a, err
}

// List returns an owner's alerts, oldest first.
func (s *Store) List(ctx context.Context, owner string) ([]*Alert, error) {
	return store.All[*Alert](ctx, s.alerts, bson.M{"owner": owner}, store.ByID())
}

// Count returns how many alerts an owner has.
func (s *Store) Count(ctx context.Context, owner string) (int, error) {
	n, err := s.alerts.CountDocuments(ctx, bson.M{"owner": owner})
	return int(n), err
}

// ByID returns those of the alerts that exist.
func (s *Store) ByID(ctx context.Context, ids []ID) (map[ID]*Alert, error) {
	found := make(map[ID]*Alert, len(ids))
	if len(ids) == 0 {
		return found, nil
	}
	return found, store.Each(ctx, s.alerts, bson.M{"_id": bson.M{"$in": ids}, "deleted": nil}, func(a *Alert) error {
		found[a.ID] = a
		return nil
	}, options.Find().SetBatchSize(int32(len(ids)+1)))
}

// ForFailures returns the owners' alerts that tell of failed feeds.
func (s *Store) ForFailures(ctx context.Context, owners []string) ([]*Alert, error) {
	return store.All[*Alert](ctx, s.alerts, bson.M{"feedFailures": true, "paused": nil, "owner": bson.M{"$in": owners}})
}

// ChangedSince visits the alerts that have changed since a version, and the tombstones.
func (s *Store) ChangedSince(ctx context.Context, version int64, visit func(*Alert) error) error {
	return store.Each(ctx, s.alerts, bson.M{"version": bson.M{"$gt": version}}, visit)
}
