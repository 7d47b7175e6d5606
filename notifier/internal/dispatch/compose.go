package dispatch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/notifier/internal/send"
	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/outbox"
)

// maxItems keeps a transaction small, and is so the most that one message can cover.
const maxItems = 10_000

// compose folds the routes' due items into deliveries, and holds back those whose time has not come.
func (s *shift) compose(ctx context.Context, routes []alert.Route, now time.Time) (made []*outbox.Delivery, err error) {
	err = s.store.Transact(ctx, func(ctx context.Context) error {
		made = nil
		items, err := s.Outbox.DueItems(ctx, routes, now, maxItems)
		if err != nil || len(items) == 0 {
			return err
		}
		c := composer{now: now, plan: outbox.Plan{Held: map[time.Time][]string{}}, drafts: map[draftKey]*outbox.Delivery{}}
		if last := items[len(items)-1].Route; len(items) == maxItems && items[0].Route != last { // that route gets a round of its own
			items = slices.DeleteFunc(items, func(item *outbox.Item) bool { return item.Route == last })
		}
		c.plan.Partial = len(items) == maxItems
		var ids []alert.ID
		for _, item := range items {
			ids = append(ids, claimants(item)...)
		}
		if c.audience, err = s.audienceOf(ctx, ids); err != nil {
			return err
		}
		if c.outcomes, err = s.Outbox.Outcomes(ctx, c.digests()); err != nil {
			return err
		}
		for route, until := range c.placeAll(items) {
			s.lanes.gather(route, until)
		}
		made = c.plan.Deliveries
		return s.Outbox.Apply(ctx, &c.plan, now)
	})
	return made, err
}

// claimants returns the alerts that want an item sent, oldest first.
func claimants(item *outbox.Item) (ids []alert.ID) {
	for _, hex := range slices.Sorted(maps.Keys(item.Claims)) {
		id, _ := bson.ObjectIDFromHex(hex) // we wrote it
		ids = append(ids, id)
	}
	return ids
}

type composer struct {
	*audience
	now      time.Time
	outcomes outbox.Outcomes
	plan     outbox.Plan
	drafts   map[draftKey]*outbox.Delivery
}

// draftKey says which items share a message.
type draftKey struct {
	route alert.Route
	kind  outbox.Kind
	alert alert.ID // a program gets each alert's news apart, so that the body's alert is true of all its articles
}

// placeAll decides on each item, which come by route and then by due time. It
// returns the routes that are left to gather some more, and until when.
func (c *composer) placeAll(items []*outbox.Item) (gathering map[alert.Route]time.Time) {
	gathering = map[alert.Route]time.Time{}
	first := map[alert.Route]time.Time{}
	for _, item := range slices.Backward(items) {
		first[item.Route] = item.Due
	}
	order := func(item *outbox.Item) (id uint32) {
		for _, claim := range item.Claims {
			id = max(id, claim.Article)
		}
		return id
	}
	slices.SortFunc(items, func(a, b *outbox.Item) int { return cmp.Compare(order(a), order(b)) })
	for _, item := range items {
		ready, later := c.weigh(item)
		switch until := first[item.Route].Add(gatherTime); {
		case len(ready) > 0 && ready[0].Destination(item.Route).IsForPeople() && until.After(c.now):
			gathering[item.Route] = until
		case len(ready) > 0:
			c.take(item, ready)
		case !later.IsZero():
			c.plan.Held[later] = append(c.plan.Held[later], item.ID)
		default:
			c.plan.Dropped = append(c.plan.Dropped, item.ID)
		}
	}
	return gathering
}

// weigh returns the alerts that want the item sent now, and the earliest time that any other does.
func (c *composer) weigh(item *outbox.Item) (ready []*listener, later time.Time) {
	for _, id := range claimants(item) {
		a := c.alerts[id]
		if _, refusal := c.destination(a, item.Route, outbox.News); refusal != "" {
			continue
		}
		// What missed a digest by a moment waits for the next, and does not get one of its own.
		due := a.clock.Due(latest(item.Claims[id.Hex()].Arrived, c.outcomes[id][item.Route].Digested), c.now)
		if a.Paused { // resuming brings it back sooner
			due = c.now.Add(outbox.Kept)
		}
		if !due.After(c.now) {
			ready = append(ready, a)
		} else if later.IsZero() || due.Before(later) {
			later = due.UTC()
		}
	}
	return ready, later
}

// take puts the item in the section of the first of the alerts.
func (c *composer) take(item *outbox.Item, ready []*listener) {
	a := ready[0]
	to, key := a.Destination(item.Route), draftKey{route: item.Route, kind: outbox.News}
	if a.clock.HasDigest() {
		key.kind = outbox.Digest
	} else if !to.IsForPeople() {
		key.alert = a.ID
	}
	d := c.drafts[key]
	if d == nil || !to.IsForPeople() && d.Size() == send.Room(api.ToWebhook) {
		d = outbox.NewDelivery(key.kind, a.Alert, to, c.now)
		c.drafts[key], c.plan.Deliveries = d, append(c.plan.Deliveries, d)
	}
	for _, served := range ready {
		if at, found := slices.BinarySearchFunc(d.Alerts, served.ID, compareIDs); !found {
			d.Alerts = slices.Insert(d.Alerts, at, served.ID)
		}
	}
	at, found := slices.BinarySearchFunc(d.Sections, a.ID, func(s outbox.Section, id alert.ID) int { return compareIDs(s.Alert, id) })
	if !found {
		d.Sections = slices.Insert(d.Sections, at, outbox.Section{Alert: a.ID})
	}
	d.Sections[at].Claims = append(d.Sections[at].Claims, item.Claims[a.ID.Hex()])
	c.plan.Taken = append(c.plan.Taken, item.ID)
}

func compareIDs(a, b alert.ID) int { return slices.Compare(a[:], b[:]) }
