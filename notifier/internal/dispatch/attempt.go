package dispatch

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/newslett/newslett/notifier/internal/send"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/outbox"
)

// attempt is a delivery that is due. Without a message it is not to be sent now, and its progress says why.
type attempt struct {
	*outbox.Delivery
	message *send.Message
}

// drive makes a route's attempts in order, for as long as it takes them, and records how they went.
func (s *shift) drive(ctx context.Context, p pacing, attempts []*attempt) pacing {
	var recording errgroup.Group
	recovered, spent := false, false
	for _, a := range attempts {
		if a.message != nil {
			if spent && a.message.To.IsForPeople() || latest(p.resting, p.throttled).After(time.Now()) {
				break
			}
			err := s.sender.Send(ctx, a.message)
			if err != nil && ctx.Err() != nil {
				break
			}
			if err == nil && !spent || a.Kind == outbox.Test { // retries have their own waits
				p.spend(a.message.To, s.pace, time.Now())
			}
			recovered, spent = recovered || err == nil && p.failures > 0, true
			settle(a.Delivery, &p, err, time.Now())
			if err != nil && a.Attempts == 1 {
				s.log.WarnContext(ctx, "a delivery failed", "id", a.ID.Hex(), "type", a.Type, "err", err)
			}
		}
		recording.Go(func() error { return s.records.Submit(context.WithoutCancel(ctx), a.Delivery) })
	}
	err := recording.Wait()
	if err == nil && recovered && p.failures == 0 {
		err = s.Outbox.Hasten(ctx, attempts[0].Route, time.Now())
	}
	if err != nil && ctx.Err() == nil {
		s.log.WarnContext(ctx, "record deliveries; they may be sent again", "err", err)
		p.resting = latest(p.resting, time.Now().Add(5*time.Second))
	}
	return p
}

// settle applies the outcome of an attempt to a delivery and its route.
func settle(d *outbox.Delivery, p *pacing, err error, now time.Time) {
	d.Attempts, d.Throttled = d.Attempts+1, false
	if err == nil {
		d.State, d.LastError, d.Ended, p.failures = api.DeliveryDelivered, "", &now, 0
		return
	}
	refusal, answered := errors.AsType[*send.Refusal](err)
	if !answered {
		refusal = &send.Refusal{}
	}
	d.LastError, d.Due = err.Error(), now.Add(backoff(d.Attempts, maxBackoff))
	if !refusal.OfMessage {
		p.failures++
		p.resting = now.Add(backoff(p.failures, maxRest))
	}
	if refusal.RetryAfter > 0 {
		d.Due, d.Throttled = now.Add(min(refusal.RetryAfter, maxThrottle)), true
		p.throttled = d.Due
	}
	if refusal.Final || d.Kind == outbox.Test || now.Sub(d.Began) > retryFor && d.Attempts >= minAttempts {
		fail(d, d.LastError, now)
	}
}

func fail(d *outbox.Delivery, reason string, now time.Time) {
	d.State, d.LastError, d.Ended = api.DeliveryFailed, reason, &now
}
