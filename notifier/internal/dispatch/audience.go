package dispatch

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
	"github.com/newslett/newslett/pkg/outbox"
)

// audience is some alerts as they are now, and whether their destinations may be sent to.
type audience struct {
	alerts    map[alert.ID]*listener
	addresses map[alert.Route]alert.Address
	disabled  []string
}

// listener is an alert with its timing read.
type listener struct {
	*alert.Alert
	clock alert.Clock
}

// awake returns when a retry may next go. One of a paused alert is looked at again each minute.
func (a *listener) awake(now time.Time) time.Time {
	if a.Paused {
		now = now.Add(time.Minute)
	}
	return a.clock.Awake(now)
}

func (s *shift) audienceOf(ctx context.Context, ids []alert.ID) (*audience, error) {
	slices.SortFunc(ids, compareIDs)
	found, err := s.alerts.ByID(ctx, slices.Compact(ids))
	if err != nil {
		return nil, err
	}
	au, members := &audience{alerts: make(map[alert.ID]*listener, len(found))}, map[string]bool{}
	for id, a := range found {
		clock, err := a.Clock()
		if err != nil { // it was readable when saved; better at the wrong hour than never
			s.log.WarnContext(ctx, "read an alert's timing", "alert", id.Hex(), "err", err)
			clock, _ = alert.Timing{}.Clock()
		}
		if au.alerts[id] = (&listener{a, clock}); a.Owner != auth.Operator {
			members[a.Owner] = true
		}
	}
	if au.addresses, err = s.alerts.Addresses(ctx, slices.Collect(maps.Values(found))...); err != nil {
		return nil, err
	}
	au.disabled, err = s.sender.Accounts.DisabledAmong(ctx, slices.Collect(maps.Keys(members)))
	return au, err
}

// destination returns where an alert, which may be nil, sends on a route, or else why it does not.
func (au *audience) destination(a *listener, route alert.Route, kind outbox.Kind) (to *alert.Destination, refusal string) {
	if a == nil || a.Destination(route) == nil {
		return nil, "the alert no longer has this destination"
	}
	if slices.Contains(au.disabled, a.Owner) {
		return nil, "the account was disabled"
	}
	to, needed := a.Destination(route), alert.Confirmed
	if kind == outbox.Consent {
		needed = alert.Asked
	}
	if to.Type == api.ToEmail && au.addresses[route].Consent != needed {
		return nil, "the address is not confirmed, or has unsubscribed"
	}
	return to, ""
}

func (au *audience) digests() (ids []alert.ID) {
	for id, a := range au.alerts {
		if a.clock.HasDigest() {
			ids = append(ids, id)
		}
	}
	return ids
}
