package dispatch

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
)

const (
	// gatherTime lets the feeds of one round of polls share a message to a person.
	gatherTime = time.Second
	// retryFor is how long a delivery is tried, and minAttempts how often, in case the server was off for most of that.
	retryFor    = 4 * 24 * time.Hour
	minAttempts = 20
	maxBackoff  = time.Hour
	// maxRest is the longest that new messages wait for a route that has been failing.
	maxRest     = 5 * time.Minute
	maxThrottle = 24 * time.Hour
	// overdraft is how far tests and redeliveries can run ahead of the pace.
	overdraft = 15 * time.Minute
)

// pacing is what holds one route back. While it does, matches gather into the next message.
type pacing struct {
	// spaced follows from our own pace, resting from failures, and throttled from what the destination asked.
	spaced, resting, throttled time.Time
	// paidUntil is when the whole burst is there to be spent again.
	paidUntil time.Time
	failures  int
}

func (p *pacing) notBefore() time.Time { return latest(p.spaced, p.resting, p.throttled) }

// spend counts a message. A burst may go at the service's own least interval, and the rest at the pace.
func (p *pacing) spend(to *alert.Destination, peoplesPace time.Duration, now time.Time) {
	burst, pace, least := 10, 100*time.Millisecond, time.Duration(0)
	if to.IsForPeople() {
		burst, pace, least = 5, peoplesPace, time.Second
	}
	if to.Type == api.ToTelegram && strings.ContainsAny(to.ChatID, "-@") { // a group takes 20 a minute
		least = 3 * time.Second
	}
	p.paidUntil = latest(p.paidUntil, now).Add(pace)
	p.spaced = latest(now.Add(least), p.paidUntil.Add(-time.Duration(burst-1)*pace))
}

// backoff doubles from a second, with up to a quarter added so that routes to one server drift apart.
func backoff(failures int, limit time.Duration) time.Duration {
	wait := min(time.Second<<min(failures-1, 20), limit)
	return wait + rand.N(wait/4)
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
