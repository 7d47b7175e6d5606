// Package outbox is what lies between an alert's match and its delivery. An
// item is one story waiting on one route. The notifier folds due items into a
// delivery, which is one message under one id, and keeps it as the log.
//
// Neither holds an article's text. It is read at each attempt, so a purge or a
// change of who may see what holds for messages under way too.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/store"
)

const (
	// Items is the collection to watch for work. An item's id starts with its route.
	Items = "outbox"
	// Kept is how long a delivery stays in the log, and a sent item keeps its story from being sent again.
	Kept = 30 * 24 * time.Hour
)

// Outbox holds items, deliveries and outcomes.
type Outbox struct {
	items, deliveries, outcomes *mongo.Collection
}

// New returns the outbox in a store.
func New(s *store.Store) *Outbox {
	return &Outbox{s.Collection(Items), s.Collection("delivery"), s.Collection("delivery_outcome")}
}

// Prepare creates the indexes.
func (o *Outbox) Prepare(ctx context.Context) error {
	agenda := func(only bson.M) mongo.IndexModel {
		return mongo.IndexModel{Keys: store.Keys("route", "due"), Options: options.Index().SetPartialFilterExpression(only)}
	}
	return errors.Join(
		store.EnsureIndexes(ctx, o.items, agenda(waiting()), store.ExpiringIndex("taken", Kept)),
		store.EnsureIndexes(ctx, o.deliveries, agenda(pending()), store.Index("alerts", "_id"), store.ExpiringIndex("ended", Kept)),
		store.EnsureIndexes(ctx, o.outcomes, store.Index("alert")))
}

func waiting() bson.M { return bson.M{"waiting": true} }

// Item is a story, or a failed feed, that one or more alerts want sent down a route.
type Item struct {
	ID    string      `bson:"_id"`
	Route alert.Route `bson:"route"`
	Owner string      `bson:"owner"`
	// Due is when to look at it next. Its alerts say whether it may go then.
	Due time.Time `bson:"due"`
	// Claims has each alert's first match, by the alert's id.
	Claims map[string]Claim `bson:"claims"`
}

// Claim is what one alert has to tell. Of two, the store keeps the one with the lower article.
type Claim struct {
	Article article.ID       `bson:"article"`
	Source  article.SourceID `bson:"source"`
	Arrived time.Time        `bson:"arrived"`
	Failure *api.FailedFeed  `bson:"failure,omitempty"`
}

// Batch gathers items, to be put in together.
type Batch map[string]*Item

// Add has an alert claim a topic at each of its destinations. A topic is sent down a route only once.
func (b Batch) Add(a *alert.Alert, topic string, claim Claim) {
	for _, d := range a.To {
		id := string(d.Route) + topic
		if b[id] == nil {
			b[id] = &Item{ID: id, Route: d.Route, Owner: a.Owner, Claims: map[string]Claim{}}
		}
		if _, claimed := b[id].Claims[a.ID.Hex()]; !claimed {
			b[id].Claims[a.ID.Hex()] = claim
		}
	}
}

// Put stores a batch. It can be repeated.
func (o *Outbox) Put(ctx context.Context, b Batch) error {
	writes, now := make([]mongo.WriteModel, 0, len(b)), time.Now()
	for _, item := range b {
		least := bson.M{"due": now}
		for id, claim := range item.Claims {
			least["claims."+id] = claim
		}
		writes = append(writes, update(item.ID, bson.M{"$min": least, "$setOnInsert": bson.M{"route": item.Route, "owner": item.Owner, "waiting": true}}).SetUpsert(true))
	}
	return write(ctx, o.items, writes)
}

// Reconsider has the notifier look again at what waits on an alert's routes, since the alert has changed.
func (o *Outbox) Reconsider(ctx context.Context, a *alert.Alert) error {
	routes := []alert.Route{}
	for _, d := range a.To {
		routes = append(routes, d.Route)
	}
	// Those that are due already are written too, so that this conflicts with a decision to hold them.
	_, err := o.items.UpdateMany(ctx, bson.M{"waiting": true, "route": bson.M{"$in": routes}}, bson.M{"$set": bson.M{"due": time.Now()}})
	return err
}

// Reroute gives what an alert had yet to deliver on a route to the destination that replaces it. Call it in a transaction.
func (o *Outbox) Reroute(ctx context.Context, a *alert.Alert, from alert.Route, to *alert.Destination) error {
	moved, there := Batch{}, &alert.Alert{ID: a.ID, Owner: a.Owner, To: []alert.Destination{*to}}
	err := store.Each(ctx, o.items, bson.M{"waiting": true, "route": from, "claims." + a.ID.Hex(): bson.M{"$exists": true}}, func(item *Item) error {
		moved.Add(there, item.ID[alert.RouteLength:], item.Claims[a.ID.Hex()])
		return nil
	})
	if err == nil {
		err = o.Put(ctx, moved)
	}
	if err != nil {
		return err
	}
	undelivered := bson.M{"alerts": bson.A{a.ID}, "route": from, "state": bson.M{"$ne": api.DeliveryDelivered}, "kind": bson.M{"$in": bson.A{News, Digest}}}
	if _, err := o.deliveries.UpdateMany(ctx, undelivered, bson.M{"$set": bson.M{"route": to.Route, "to": to.String(), "due": time.Now(), "throttled": false}}); err != nil {
		return err
	}
	return o.ring(ctx, a.Owner, to.Route)
}

// DueItems returns up to limit of the items that are due on the routes, by route.
func (o *Outbox) DueItems(ctx context.Context, routes []alert.Route, now time.Time, limit int) ([]*Item, error) {
	return store.All[*Item](ctx, o.items, due(waiting(), routes, now), byAgenda(limit))
}

func due(filter bson.M, routes []alert.Route, now time.Time) bson.M {
	filter["route"], filter["due"] = bson.M{"$in": routes}, bson.M{"$lte": now}
	return filter
}

func byAgenda(limit int) *options.FindOptionsBuilder {
	return options.Find().SetSort(store.Keys("route", "due")).SetLimit(int64(limit)).SetBatchSize(int32(limit))
}

// Plan is what has been decided for some due items.
type Plan struct {
	Deliveries []*Delivery
	// Taken are in those deliveries. Dropped are wanted by nobody any more.
	Taken, Dropped []string
	// Held are to be looked at again, by when.
	Held map[time.Time][]string
	// Partial is set if more items are due, so that a digest is not complete.
	Partial bool
}

// Apply carries out a plan. Call it in the transaction that read the items.
func (o *Outbox) Apply(ctx context.Context, p *Plan, now time.Time) error {
	var items, outcomes []mongo.WriteModel
	among := func(ids []string) bson.M { return bson.M{"_id": bson.M{"$in": ids}} }
	if len(p.Taken) > 0 {
		items = append(items, mongo.NewUpdateManyModel().SetFilter(among(p.Taken)).SetUpdate(bson.M{"$set": bson.M{"taken": now}, "$unset": bson.M{"waiting": ""}}))
	}
	if len(p.Dropped) > 0 {
		items = append(items, mongo.NewDeleteManyModel().SetFilter(among(p.Dropped)))
	}
	for until, ids := range p.Held {
		items = append(items, mongo.NewUpdateManyModel().SetFilter(among(ids)).SetUpdate(bson.M{"$set": bson.M{"due": until}}))
	}
	deliveries := make([]mongo.WriteModel, len(p.Deliveries))
	for i, d := range p.Deliveries {
		deliveries[i] = mongo.NewInsertOneModel().SetDocument(d)
		if d.Kind == Digest && !p.Partial {
			outcomes = append(outcomes, d.outcomes(bson.M{"digested": now})...)
		}
	}
	if err := write(ctx, o.items, items); err != nil {
		return err
	}
	if err := write(ctx, o.deliveries, deliveries); err != nil {
		return err
	}
	return write(ctx, o.outcomes, outcomes)
}

// Erase deletes all that is an owner's.
func (o *Outbox) Erase(ctx context.Context, owner string) (err error) {
	for _, from := range []*mongo.Collection{o.items, o.deliveries, o.outcomes} {
		_, failed := from.DeleteMany(ctx, bson.M{"owner": owner})
		err = errors.Join(err, failed)
	}
	return err
}

func update(id, change any) *mongo.UpdateOneModel {
	return mongo.NewUpdateOneModel().SetFilter(bson.D{{Key: "_id", Value: id}}).SetUpdate(change)
}

func write(ctx context.Context, to *mongo.Collection, writes []mongo.WriteModel) error {
	if len(writes) == 0 {
		return nil
	}
	if _, err := to.BulkWrite(ctx, writes); err != nil {
		return fmt.Errorf("write %s: %w", to.Name(), err)
	}
	return nil
}
