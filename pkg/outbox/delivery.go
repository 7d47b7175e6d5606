package outbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/store"
)

// Kind is why a delivery was made.
type Kind string

const (
	News   Kind = "news"
	Digest Kind = "digest"
	// Test is tried only once.
	Test Kind = "test"
	// Consent asks the holder of an e-mail address to confirm it.
	Consent Kind = "consent"
)

// Delivery is one message on one route. What it tells is fixed when it is made.
type Delivery struct {
	ID    bson.ObjectID `bson:"_id"`
	Route alert.Route   `bson:"route"`
	Owner string        `bson:"owner"`
	Kind  Kind          `bson:"kind"`
	// Type and To are for the log, which outlives the destination.
	Type string `bson:"type"`
	To   string `bson:"to"`
	// Alerts are all that it serves, also those whose every story is in another's section.
	Alerts   []alert.ID `bson:"alerts"`
	Sections []Section  `bson:"sections"`
	Created  time.Time  `bson:"created"`
	Progress `bson:",inline"`
}

// Section is what one alert has in a delivery.
type Section struct {
	Alert  alert.ID `bson:"alert"`
	Claims []Claim  `bson:"claims"`
}

// Progress is how the attempts have gone.
type Progress struct {
	State    string `bson:"state"`
	Attempts int    `bson:"attempts"`
	// Began is when the present run of attempts did.
	Began     time.Time `bson:"began"`
	Due       time.Time `bson:"due"`
	LastError string    `bson:"lastError"`
	// Throttled is set if Due is what the destination asked, which then holds for its whole route.
	Throttled bool `bson:"throttled"`
	// Ended is nil while it is pending.
	Ended *time.Time `bson:"ended"`
}

func pending() bson.M { return bson.M{"state": api.DeliveryPending} }

// NewDelivery returns one that tells nothing yet, and is due.
func NewDelivery(kind Kind, a *alert.Alert, to *alert.Destination, now time.Time) *Delivery {
	return &Delivery{
		ID: bson.NewObjectID(), Route: to.Route, Owner: a.Owner, Kind: kind, Type: to.Type, To: to.String(),
		Alerts: []alert.ID{a.ID}, Created: now, Progress: Progress{State: api.DeliveryPending, Began: now, Due: now},
	}
}

// Size counts what it tells of.
func (d *Delivery) Size() (claims int) {
	for _, section := range d.Sections {
		claims += len(section.Claims)
	}
	return claims
}

// Articles lists those that it tells of.
func (d *Delivery) Articles() []article.ID {
	ids := []article.ID{}
	for _, section := range d.Sections {
		for _, claim := range section.Claims {
			if claim.Failure == nil {
				ids = append(ids, claim.Article)
			}
		}
	}
	return ids
}

// Send stores deliveries that somebody asked for. Call it in a transaction.
func (o *Outbox) Send(ctx context.Context, deliveries ...*Delivery) error {
	for _, d := range deliveries {
		if _, err := o.deliveries.InsertOne(ctx, d); err != nil {
			return err
		}
		if err := o.ring(ctx, d.Owner, d.Route); err != nil {
			return err
		}
	}
	return nil
}

// Redeliver makes one of an alert's deliveries due again. Call it in a transaction.
func (o *Outbox) Redeliver(ctx context.Context, of alert.ID, id string) (*Delivery, error) {
	var d Delivery
	parsed, _ := bson.ObjectIDFromHex(id) // no delivery has the zero id
	now := time.Now()
	err := o.deliveries.FindOneAndUpdate(ctx, bson.M{"_id": parsed, "alerts": of, "kind": bson.M{"$ne": Consent}},
		bson.M{"$set": bson.M{"state": api.DeliveryPending, "began": now, "due": now, "ended": nil}},
		options.FindOneAndUpdate().SetReturnDocument(options.After)).Decode(&d)
	if errors.Is(err, mongo.ErrNoDocuments) {
		err = problem.NotFound.Errorf("the alert has no such delivery, or it is a request to confirm an address")
	}
	if err != nil {
		return nil, err
	}
	return &d, o.ring(ctx, d.Owner, d.Route)
}

// bell ends the id of an item that is only there to be seen changing.
const bell = "!"

func (o *Outbox) ring(ctx context.Context, owner string, route alert.Route) error {
	change := bson.M{"$set": bson.M{"owner": owner, "taken": time.Now()}, "$inc": bson.M{"rings": 1}}
	return write(ctx, o.items, []mongo.WriteModel{update(string(route)+bell, change).SetUpsert(true)})
}

// Changed returns the route of an item that has changed, and whether a person has asked for a delivery on it.
func Changed(id bson.RawValue) (route alert.Route, asked bool) {
	text := id.StringValue()
	return alert.Route(text[:alert.RouteLength]), strings.HasSuffix(text, bell)
}

// DueDeliveries returns up to limit of the deliveries that are due on the routes, by route.
func (o *Outbox) DueDeliveries(ctx context.Context, routes []alert.Route, now time.Time, limit int) ([]*Delivery, error) {
	return store.All[*Delivery](ctx, o.deliveries, due(pending(), routes, now), byAgenda(limit))
}

// Deliveries returns those with the ids, oldest first.
func (o *Outbox) Deliveries(ctx context.Context, ids []bson.ObjectID) ([]*Delivery, error) {
	return store.All[*Delivery](ctx, o.deliveries, bson.M{"_id": bson.M{"$in": ids}}, store.ByID())
}

// Log returns up to limit of an alert's deliveries, latest first. Unless before is zero, they are older than that one.
func (o *Outbox) Log(ctx context.Context, of alert.ID, before bson.ObjectID, limit int) ([]*Delivery, error) {
	filter := bson.M{"alerts": of}
	if !before.IsZero() {
		filter["_id"] = bson.M{"$lt": before}
	}
	return store.All[*Delivery](ctx, o.deliveries, filter, options.Find().SetSort(bson.M{"_id": -1}).SetLimit(int64(limit)))
}

// Record stores the progress of deliveries, and what it means for their alerts.
// A delivery that has ended meanwhile, in another process, stays as it is.
func (o *Outbox) Record(ctx context.Context, deliveries []*Delivery) error {
	var progress, outcomes []mongo.WriteModel
	for _, d := range deliveries {
		progress = append(progress, mongo.NewUpdateOneModel().SetFilter(bson.M{"_id": d.ID, "ended": nil}).SetUpdate(bson.M{"$set": d.Progress}))
		outcome := bson.M{"error": d.LastError}
		if d.State == api.DeliveryDelivered && d.Kind != Consent {
			outcome["delivered"] = d.Ended
		}
		outcomes = append(outcomes, d.outcomes(outcome)...)
	}
	if err := write(ctx, o.outcomes, outcomes); err != nil {
		return err
	}
	return write(ctx, o.deliveries, progress)
}

// Hasten makes the pending deliveries on a route due, since it works again.
// It does so only once for each, in case the fault is the message's.
func (o *Outbox) Hasten(ctx context.Context, route alert.Route, now time.Time) error {
	_, err := o.deliveries.UpdateMany(ctx, bson.M{"state": api.DeliveryPending, "route": route, "hastened": nil}, bson.M{"$min": bson.M{"due": now}, "$set": bson.M{"hastened": true}})
	return err
}

// Summary says how much a message of some kind tells, without quoting any of it.
func (k Kind) Summary(stories, failedFeeds int) string {
	var parts []string
	switch {
	case k == Test:
		return "test message"
	case k == Consent:
		return "request to confirm the address"
	case stories == 1:
		parts = append(parts, "1 new story")
	case stories > 1:
		parts = append(parts, fmt.Sprint(stories, " new stories"))
	}
	if failedFeeds == 1 {
		parts = append(parts, "1 failing feed")
	} else if failedFeeds > 1 {
		parts = append(parts, fmt.Sprint(failedFeeds, " failing feeds"))
	}
	if k == Digest {
		return "digest of " + strings.Join(parts, " and ")
	}
	return strings.Join(parts, " and ")
}

// Logged returns the delivery as its owner sees it.
func (d *Delivery) Logged() api.Delivery {
	logged := api.Delivery{
		ID: d.ID.Hex(), Type: d.Type, To: d.To, Articles: d.Articles(), State: d.State,
		Attempts: d.Attempts, Created: d.Created.UTC(), LastError: d.LastError,
	}
	logged.Subject = d.Kind.Summary(len(logged.Articles), d.Size()-len(logged.Articles))
	switch d.State {
	case api.DeliveryPending:
		logged.NextAttempt = d.Due.UTC()
	case api.DeliveryDelivered:
		logged.Delivered = d.Ended.UTC()
	}
	return logged
}
