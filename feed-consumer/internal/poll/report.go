package poll

import (
	"context"
	"fmt"
	"time"

	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/follow"
	"github.com/newslett/newslett/pkg/outbox"
)

// reportFailure tells a failing source's followers, once, when it has failed
// for a day. One that is retired will not be tried again, so they are told at once.
func (p *Poller) reportFailure(ctx context.Context, s *source.Source, now time.Time) error {
	state := &s.State
	if state.FailingSince.IsZero() {
		state.FailingSince = now
	}
	if state.Reported || !state.Retired && now.Sub(state.FailingSince) < 24*time.Hour {
		return nil
	}
	follows, err := follow.New(p.Store).Of(ctx, []source.ID{s.ID})
	if err != nil {
		return err
	}
	owners, names := []string{}, map[string]string{}
	for _, f := range follows {
		if f.State == follow.Active {
			owners, names[f.Owner] = append(owners, f.Owner), f.Name
		}
	}
	alerts, err := alert.New(p.Store).ForFailures(ctx, owners)
	if err != nil {
		return err
	}
	batch, topic := outbox.Batch{}, fmt.Sprintf("feed %d %d", s.ID, state.FailingSince.UnixMilli())
	for _, a := range alerts {
		batch.Add(a, topic, outbox.Claim{Arrived: now, Failure: &api.FailedFeed{Name: names[a.Owner], Since: state.FailingSince, LastError: state.LastError}})
	}
	state.Reported = true
	return outbox.New(p.Store).Put(ctx, batch)
}
