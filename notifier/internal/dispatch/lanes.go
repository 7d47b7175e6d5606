package dispatch

import (
	"context"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/outbox"
	"github.com/newslett/newslett/pkg/wake"
)

// lanes knows when each route that has work may next be looked at, so that an
// idle server reads nothing and a dead route's backlog is never scanned.
type lanes struct {
	changed wake.Signal

	mu       sync.Mutex
	byRoute  map[alert.Route]*lane
	allStale bool
}

type lane struct {
	pacing
	// items and retries are when the first of each is due, or zero.
	items, retries time.Time
	// stale is set if those must be read again.
	stale, busy bool
	// asked is set if a person waits for a delivery, and may have just mended the destination.
	asked bool
	// retried is set if the last turn went to retries, so that the next goes to what is new.
	retried bool
}

func newLanes() *lanes { return &lanes{changed: wake.NewSignal(), byRoute: map[alert.Route]*lane{}} }

func (l *lanes) of(route alert.Route) *lane {
	if l.byRoute[route] == nil {
		l.byRoute[route] = &lane{}
	}
	return l.byRoute[route]
}

// next returns when the lane needs attention, or zero for never.
func (l *lane) next() time.Time {
	due := l.items
	if due.IsZero() || !l.retries.IsZero() && l.retries.Before(due) {
		due = l.retries
	}
	if due.IsZero() {
		return due
	}
	if l.asked {
		return latest(due, l.throttled, l.paidUntil.Add(-overdraft))
	}
	return latest(due, l.notBefore())
}

// touch takes the ids of changed items, or nil if anything may have changed.
func (l *lanes) touch(changed []bson.RawValue) {
	defer l.changed.Raise()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.allStale = l.allStale || changed == nil
	for _, id := range changed {
		route, asked := outbox.Changed(id)
		lane := l.of(route)
		lane.stale, lane.asked = true, lane.asked || asked
	}
}

// wait returns when some lane may need attention, and false once ctx has ended.
func (l *lanes) wait(ctx context.Context) bool {
	// Timers stop while a laptop sleeps, so look at the clock now and then.
	now, pause := time.Now(), 15*time.Second
	l.mu.Lock()
	for route, lane := range l.byRoute {
		switch next := lane.next(); {
		case lane.busy:
		case lane.stale:
			pause = 0
		case !next.IsZero():
			pause = min(pause, next.Sub(now))
		case latest(lane.notBefore(), lane.paidUntil).Before(now):
			delete(l.byRoute, route)
		}
	}
	l.mu.Unlock()
	return l.changed.WaitAtMost(ctx, pause) && ctx.Err() == nil
}

// takeStale returns the routes whose times must be read again: nil for all.
func (l *lanes) takeStale() (routes []alert.Route, some bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := l.allStale
	for route, lane := range l.byRoute {
		if (lane.stale || all) && !lane.busy {
			routes = append(routes, route)
			lane.stale, lane.items, lane.retries = false, time.Time{}, time.Time{}
		}
	}
	l.allStale = false
	if all {
		return nil, true
	}
	return routes, len(routes) > 0
}

func (l *lanes) schedule(agenda []outbox.Appointment) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, a := range agenda {
		if lane := l.of(a.Route); a.Retry {
			lane.retries, lane.throttled = a.Due, latest(lane.throttled, a.Throttled)
		} else {
			lane.items = a.Due
		}
	}
}

// ready returns some routes that have a delivery due, and some that have only items due.
func (l *lanes) ready(now time.Time) (retry, fresh []alert.Route) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for route, lane := range l.byRoute {
		if next := lane.next(); lane.busy || next.IsZero() || next.After(now) || len(retry)+len(fresh) == roundSize {
			continue
		}
		isDue := func(at time.Time) bool { return !at.IsZero() && !at.After(now) }
		lane.stale = true
		lane.retried = isDue(lane.retries) && (lane.asked || !lane.retried || !isDue(lane.items))
		if lane.asked {
			lane.asked, lane.resting = false, time.Time{}
		}
		if lane.retried {
			retry = append(retry, route)
		} else {
			fresh = append(fresh, route)
		}
	}
	return retry, fresh
}

// gather leaves a route alone until a time.
func (l *lanes) gather(route alert.Route, until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.of(route).spaced = latest(l.of(route).spaced, until)
}

func (l *lanes) isFailing(route alert.Route) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.of(route).failures > 0
}

func (l *lanes) claim(route alert.Route) pacing {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.of(route).busy = true
	return l.of(route).pacing
}

func (l *lanes) release(route alert.Route, p pacing) {
	defer l.changed.Raise()
	l.mu.Lock()
	defer l.mu.Unlock()
	lane := l.of(route)
	lane.pacing, lane.stale, lane.busy = p, true, false
}
