// Package dispatch drains the outbox. One process does so at a time, and each
// route has one attempt under way at most, so a slow one delays no other.
//
// Nothing here rests on the lease. Items become a delivery in a transaction, so
// a process that has lost the lease can only repeat a message, under its own id.
package dispatch

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/notifier/internal/send"
	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/articlelog"
	"github.com/newslett/newslett/pkg/batch"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/lease"
	"github.com/newslett/newslett/pkg/outbox"
	"github.com/newslett/newslett/pkg/store"
	"github.com/newslett/newslett/pkg/wake"
)

// Config holds the settings of alerts' delivery.
type Config struct {
	AlertPace time.Duration `default:"1m" help:"After five quick messages to a person, the least time between further ones. What matches meanwhile is folded."`
	send.MailConfig
}

// Dispatcher sends what the outbox holds.
type Dispatcher struct {
	Outbox *outbox.Outbox

	store    *store.Store
	alerts   *alert.Store
	articles *articlelog.Log
	follows  *follow.Store
	sender   *send.Sender
	pace     time.Duration
	log      *slog.Logger
}

// New returns a dispatcher that does nothing until it runs.
func New(s *store.Store, sender *send.Sender, pace time.Duration) *Dispatcher {
	return &Dispatcher{outbox.New(s), s, alert.New(s), articlelog.New(s), follow.New(s), sender, pace, sender.Log}
}

// Run sends, whenever it is this process's turn, until ctx ends.
func (d *Dispatcher) Run(ctx context.Context) { lease.Lead(ctx, d.store, "dispatch", d.log, d.lead) }

// shift is one spell in the lead.
type shift struct {
	*Dispatcher
	lanes   *lanes
	records *batch.Queue[*outbox.Delivery]
	running sync.WaitGroup
}

func (d *Dispatcher) lead(ctx context.Context) {
	s := &shift{Dispatcher: d, lanes: newLanes(), records: batch.NewQueue(d.Outbox.Record, func(*outbox.Delivery) float64 { return 1.0 / 1000 })}
	// What has been sent is still recorded after a stop, so that a restart does not repeat it.
	recording, stopRecording := context.WithCancel(context.WithoutCancel(ctx))
	var recorder sync.WaitGroup
	recorder.Go(func() { s.records.Run(recording) })
	s.running.Go(func() {
		d.store.Follow(ctx, store.Follower{Collections: []string{outbox.Items}, CatchUp: func(_ context.Context, changed []bson.RawValue) error {
			s.lanes.touch(changed)
			return nil
		}})
	})
	for s.lanes.wait(ctx) {
		if err := s.round(ctx); err != nil && ctx.Err() == nil {
			if !store.IsAway(err) {
				d.log.ErrorContext(ctx, "send alerts", "err", err)
			}
			wake.Sleep(ctx, time.Second)
			s.lanes.touch(nil)
		}
	}
	defer time.AfterFunc(2*time.Second, stopRecording).Stop()
	s.running.Wait()
	stopRecording()
	recorder.Wait()
}

// round starts an attempt on each route that is ready for one. All routes share
// its reads and writes, so a thousand alerts cost little more than one.
func (s *shift) round(ctx context.Context) error {
	if stale, some := s.lanes.takeStale(); some {
		agenda, err := s.Outbox.Agenda(ctx, stale)
		if err != nil {
			return err
		}
		s.lanes.schedule(agenda)
	}
	now := time.Now()
	retry, fresh := s.lanes.ready(now)
	var deliveries []*outbox.Delivery
	if len(retry) > 0 {
		var err error
		if deliveries, err = s.Outbox.DueDeliveries(ctx, retry, now, roundSize); err != nil {
			return err
		}
		deliveries = s.choose(deliveries)
	}
	if len(fresh) > 0 {
		made, err := s.compose(ctx, fresh, now)
		if err != nil {
			return err
		}
		deliveries = append(deliveries, made...)
	}
	attempts, err := s.prepare(ctx, deliveries, now)
	if err != nil {
		return err
	}
	byRoute := map[alert.Route][]*attempt{}
	for _, a := range attempts {
		byRoute[a.Route] = append(byRoute[a.Route], a)
	}
	for route, attempts := range byRoute {
		pacing := s.lanes.claim(route)
		s.running.Go(func() { s.lanes.release(route, s.drive(ctx, pacing, attempts)) })
	}
	return nil
}

// choose puts tests first, and keeps one delivery for each failing route, which is unlikely to take more.
func (s *shift) choose(due []*outbox.Delivery) (chosen []*outbox.Delivery) {
	probed := map[alert.Route]bool{}
	for _, tests := range []bool{true, false} {
		for _, d := range due {
			if (d.Kind == outbox.Test) == tests && !probed[d.Route] {
				chosen, probed[d.Route] = append(chosen, d), s.lanes.isFailing(d.Route)
			}
		}
	}
	return chosen
}

// roundSize is the most routes, and the most retries, in one round.
const roundSize = 250
