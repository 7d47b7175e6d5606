package alerts

import (
	"context"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/outbox"
	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/wake"
)

// Deliveries returns the page of an alert's log after a cursor, or else the first.
func (as *Alerts) Deliveries(ctx context.Context, a *alert.Alert, cursor string, limit int) (api.Deliveries, error) {
	before, err := bson.ObjectIDFromHex(cursor)
	if cursor != "" && err != nil {
		return api.Deliveries{}, problem.Invalid.Errorf("the cursor must be the value of next from an earlier page")
	}
	found, err := as.outbox.Log(ctx, a.ID, before, limit+1)
	page := logged(found[:min(len(found), limit)])
	if len(found) > limit {
		page.Next = &page.Deliveries[limit-1].ID
	}
	return page, err
}

func logged(deliveries []*outbox.Delivery) api.Deliveries {
	page := api.Deliveries{Deliveries: make([]api.Delivery, len(deliveries))}
	for i, d := range deliveries {
		page.Deliveries[i] = d.Logged()
	}
	return page
}

// Redeliver has one of an alert's deliveries sent again.
func (as *Alerts) Redeliver(ctx context.Context, a *alert.Alert, id string) (shown api.Delivery, err error) {
	err = as.store.Transact(ctx, func(ctx context.Context) error {
		d, err := as.outbox.Redeliver(ctx, a.ID, id)
		if err == nil {
			shown = d.Logged()
		}
		return err
	})
	return shown, err
}

// testPatience outlasts one attempt.
const testPatience = 25 * time.Second

// Test sends a test message, and waits a while for how it went.
func (as *Alerts) Test(ctx context.Context, a *alert.Alert, test api.AlertTest) (api.Deliveries, error) {
	to := a.To
	if at := test.Destination; at != nil && 0 <= *at && *at < len(to) {
		to = to[*at : *at+1]
	} else if at != nil || len(to) == 0 {
		return api.Deliveries{}, problem.Invalid.Errorf("the alert has %d destinations, so there is no such one to test", len(to))
	}
	deliveries, ids := make([]*outbox.Delivery, len(to)), make([]bson.ObjectID, len(to))
	for i := range to {
		deliveries[i] = outbox.NewDelivery(outbox.Test, a, &to[i], time.Now())
		ids[i] = deliveries[i].ID
	}
	err := as.store.Transact(ctx, func(ctx context.Context) error { return as.outbox.Send(ctx, deliveries...) })
	isPending := func(d *outbox.Delivery) bool { return d.State == api.DeliveryPending }
	for start := time.Now(); err == nil && time.Since(start) < testPatience && slices.ContainsFunc(deliveries, isPending); {
		wake.Sleep(ctx, 10*time.Millisecond+time.Since(start)/10)
		deliveries, err = as.outbox.Deliveries(ctx, ids)
	}
	return logged(deliveries), err
}
