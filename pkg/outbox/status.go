package outbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/store"
)

// Outcome is how one alert has fared on one route.
type Outcome struct {
	Alert     alert.ID    `bson:"alert"`
	Route     alert.Route `bson:"route"`
	Delivered time.Time   `bson:"delivered"`
	Error     string      `bson:"error"`
	// Digested is when its last digest was made.
	Digested time.Time `bson:"digested"`
}

func (d *Delivery) outcomes(change bson.M) []mongo.WriteModel {
	writes := make([]mongo.WriteModel, len(d.Alerts))
	for i, id := range d.Alerts {
		writes[i] = update(string(d.Route)+id.Hex(), bson.M{"$set": change, "$setOnInsert": bson.M{"alert": id, "route": d.Route, "owner": d.Owner}}).SetUpsert(true)
	}
	return writes
}

// Outcomes is those of some alerts.
type Outcomes map[alert.ID]map[alert.Route]Outcome

// Outcomes returns how the alerts have fared.
func (o *Outbox) Outcomes(ctx context.Context, alerts []alert.ID) (Outcomes, error) {
	found := Outcomes{}
	for ids := range slices.Chunk(alerts, 10_000) {
		err := store.Each(ctx, o.outcomes, bson.M{"alert": bson.M{"$in": ids}}, func(outcome *Outcome) error {
			if found[outcome.Alert] == nil {
				found[outcome.Alert] = map[alert.Route]Outcome{}
			}
			found[outcome.Alert][outcome.Route] = *outcome
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Forget deletes the outcomes of deleted alerts.
func (o *Outbox) Forget(ctx context.Context, alerts []alert.ID) error {
	_, err := o.outcomes.DeleteMany(ctx, bson.M{"alert": bson.M{"$in": alerts}})
	return err
}

// Appointment is when a route next needs looking at.
type Appointment struct {
	Route alert.Route `bson:"_id"`
	Due   time.Time   `bson:"due"`
	// Retry is set if it is for a delivery, and not for an item.
	Retry bool `bson:"retry"`
	// Throttled is the time before which its destination asked to be left alone, if any.
	Throttled time.Time `bson:"throttled"`
}

// Agenda lists the appointments of the routes, or with nil of all. A route can have two.
func (o *Outbox) Agenda(ctx context.Context, routes []alert.Route) ([]Appointment, error) {
	var all []Appointment
	for from, filter := range map[*mongo.Collection]bson.M{o.items: waiting(), o.deliveries: pending()} {
		if routes != nil {
			filter["route"] = bson.M{"$in": routes}
		}
		group := bson.M{"_id": "$route", "due": bson.M{"$first": "$due"}}
		if from == o.deliveries {
			group["retry"] = bson.M{"$first": true}
			group["throttled"] = bson.M{"$max": bson.M{"$cond": bson.A{"$throttled", "$due", nil}}}
		}
		var found []Appointment
		cursor, err := from.Aggregate(ctx, bson.A{bson.M{"$match": filter}, bson.M{"$sort": store.Keys("route", "due")}, bson.M{"$group": group}})
		if err == nil {
			err = cursor.All(ctx, &found)
		}
		if err != nil {
			return nil, fmt.Errorf("read the agenda of %s: %w", from.Name(), err)
		}
		all = append(all, found...)
	}
	return all, nil
}

// Age returns for how many seconds the oldest pending delivery has been tried.
func (o *Outbox) Age(ctx context.Context) (seconds float64, err error) {
	err = store.Each(ctx, o.deliveries, pending(), func(p *Progress) error {
		seconds = time.Since(p.Began).Seconds()
		return nil
	}, options.Find().SetSort(store.Keys("began")).SetHint(store.Keys("route", "due")).SetLimit(1))
	return seconds, err
}
