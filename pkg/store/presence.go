package store

import (
	"context"
	"time"

	"github.com/newslett/newslett/pkg/wake"
)

const (
	pingEvery = time.Second
	pingTime  = 2 * time.Second
)

// Monitor pings the server until ctx ends, so that Attend knows when it is away.
func (s *Store) Monitor(ctx context.Context) {
	for {
		present, leave := context.WithCancel(context.Background())
		s.presence.Store(&present)
		// It takes two failures in a row, for one may only mean that we were paused.
		for wake.Sleep(ctx, pingEvery) && s.answers(ctx, 2) {
		}
		if leave(); ctx.Err() != nil {
			return
		}
		s.log.ErrorContext(ctx, "MongoDB is away; calls get 503 until it is back")
		for !s.answers(ctx, 1) {
			if !wake.Sleep(ctx, 100*time.Millisecond) {
				return
			}
		}
		s.log.InfoContext(ctx, "MongoDB is back")
	}
}

func (s *Store) answers(ctx context.Context, tries int) bool {
	for range tries {
		brief, cancel := context.WithTimeout(ctx, pingTime)
		err := s.Client().Ping(brief, nil)
		if cancel(); err == nil {
			return true
		}
	}
	return false
}

// Attend returns the context for work that somebody is waiting for. It ends, or
// has ended already, when the server is away, with a cause that IsAway knows.
// Background work does without, and so waits out a failover.
func (s *Store) Attend(ctx context.Context) (_ context.Context, done func()) {
	present := s.presence.Load()
	if present == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	giveUp := func() { cancel(errAway{"MongoDB does not answer"}) }
	if (*present).Err() != nil {
		giveUp()
	}
	stop := context.AfterFunc(*present, giveUp)
	return ctx, func() { stop(); cancel(nil) }
}
