package poll

import (
	"math/rand/v2"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/newslett/newslett/feed-consumer/internal/fetch"
	"github.com/newslett/newslett/feed-consumer/internal/source"
	"github.com/newslett/newslett/pkg/schedule"
)

// Schedule is when to look for feeds that are due. The zero value is never.
type Schedule struct{ cron.Schedule }

// UnmarshalText reads five cron fields, Quartz's six, or "off".
func (s *Schedule) UnmarshalText(text []byte) (err error) {
	if strings.TrimSpace(string(text)) != "off" {
		s.Schedule, err = schedule.Parse(string(text))
	}
	return err
}

const (
	// pushedInterval is the least time between polls of a feed that a hub pushes.
	pushedInterval = time.Hour
	maxBackoff     = 6 * time.Hour
)

// intervalFor returns the time between polls of a feed that last changed so long ago.
func intervalFor(age time.Duration) time.Duration {
	switch {
	case age <= 30*time.Minute:
		return time.Minute
	case age <= time.Hour:
		return 5 * time.Minute
	case age <= 6*time.Hour:
		return 15 * time.Minute
	case age <= 24*time.Hour:
		return time.Hour
	}
	return 2 * time.Hour
}

// afterSuccess returns when to poll next. freshFor is what the answer's headers asked.
func afterSuccess(s *source.Source, round time.Time, freshFor time.Duration) time.Time {
	if s.Interval > 0 && !s.Adaptive {
		return round.Add(early(s.Interval))
	}
	wait := early(intervalFor(round.Sub(s.State.LastChanged)))
	if s.Push.Until.After(round) {
		wait = max(wait, early(pushedInterval))
	}
	if asked := min(max(freshFor, s.State.TTL), fetch.MaxWait); asked > time.Minute {
		wait = max(wait, late(asked))
	}
	if s.Interval > 0 {
		wait = min(wait, early(s.Interval))
	}
	return round.Add(wait)
}

// afterFailure doubles the wait with each failure in a row, up to a limit.
func afterFailure(s *source.Source, now time.Time, retryAfter time.Duration) time.Time {
	base := time.Minute
	if s.Interval > 0 && (!s.Adaptive || s.Interval < base) {
		base = s.Interval
	}
	wait := min(base<<min(s.State.Failures-1, 9), max(maxBackoff, base))
	return now.Add(max(early(wait), late(retryAfter)))
}

// early takes 2 to 10% off. That spreads the feeds out, and lets one that is
// polled every minute be due at the next tick, not just after it.
func early(d time.Duration) time.Duration { return d - d/50 - rand.N(d*8/100+1) }

// late adds up to 10%, for a wait that a server asked for.
func late(d time.Duration) time.Duration { return d + rand.N(d/10+1) }
