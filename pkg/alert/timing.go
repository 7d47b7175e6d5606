package alert

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a container has no zones of its own

	"github.com/robfig/cron/v3"

	"github.com/newslett/newslett/pkg/problem"
	"github.com/newslett/newslett/pkg/schedule"
)

// Timing says when an alert's messages may go, as its owner wrote it.
type Timing struct {
	Digest     string `bson:"digest,omitempty"`
	QuietHours string `bson:"quietHours,omitempty"`
	TimeZone   string `bson:"timeZone,omitempty"`
}

// Clock is a Timing that has been read. It goes by the clock on the wall: a
// time that a clock change skips comes as much later, and one that it repeats comes once.
type Clock struct {
	Zone   *time.Location
	digest cron.Schedule // of wall-clock times, given as UTC
	// quietFrom and quietTo are times of day, and equal if there are no quiet hours.
	quietFrom, quietTo time.Duration
}

// Clock reads the timing.
func (t Timing) Clock() (c Clock, err error) {
	if c.Zone, err = time.LoadLocation(t.TimeZone); err != nil || c.Zone == time.Local {
		return c, problem.Invalid.Errorf("timeZone must be the name of a zone, such as Europe/Paris or UTC")
	}
	if t.Digest != "" {
		if c.digest, err = readDigest(t.Digest); err != nil {
			return c, problem.Invalid.Errorf("digest must be a cron schedule, such as 0 8 * * MON-FRI: %v", err)
		}
	}
	if t.QuietHours != "" {
		if c.quietFrom, c.quietTo, err = readHours(t.QuietHours); err != nil {
			return c, problem.Invalid.Errorf("quietHours must be two times of day, such as 22:00-07:00: %v", err)
		}
	}
	return c, nil
}

func readDigest(text string) (cron.Schedule, error) {
	parsed, err := schedule.Parse(text)
	if err != nil {
		return nil, err
	}
	times, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New("@every names no time of day")
	}
	if times.Location = time.UTC; times.Next(time.Now()).IsZero() {
		return nil, errors.New("that date never comes")
	}
	return times, nil
}

var hours = regexp.MustCompile(`^([01]?\d|2[0-4])(?:[:.]([0-5]\d))? *(?:-|–|to) *([01]?\d|2[0-4])(?:[:.]([0-5]\d))?$`)

func readHours(text string) (from, to time.Duration, err error) {
	found := hours.FindStringSubmatch(strings.TrimSpace(text))
	if found == nil {
		return 0, 0, fmt.Errorf("%.40q is not", text)
	}
	timeOfDay := func(hour, minute string) time.Duration {
		h, _ := strconv.Atoi(hour) // the pattern has seen to both
		m, _ := strconv.Atoi(minute)
		return time.Duration(h%24*60+m) * time.Minute
	}
	if from, to = timeOfDay(found[1], found[2]), timeOfDay(found[3], found[4]); from == to {
		err = errors.New("they must differ")
	}
	return from, to, err
}

// HasDigest reports whether matches wait for a schedule.
func (c Clock) HasDigest() bool { return c.digest != nil }

// Due returns when to send what has been waiting since some time. It is never before now.
func (c Clock) Due(since, now time.Time) time.Time {
	if c.digest != nil {
		wall := c.digest.Next(c.wall(since))
		for !wall.IsZero() && !c.Instant(wall).After(since) {
			wall = c.digest.Next(wall)
		}
		if next := c.Instant(wall); next.After(now) {
			now = next
		}
	}
	return c.Awake(now)
}

// Awake returns the first moment, from the given one on, that is outside the quiet hours.
func (c Clock) Awake(at time.Time) time.Time {
	const day = 24 * time.Hour
	wall := c.wall(at)
	sinceStart := (wall.Sub(wall.Truncate(day)) - c.quietFrom + day) % day
	if left := (c.quietTo-c.quietFrom+day)%day - sinceStart; left > 0 && c.Instant(wall.Add(left)).After(at) {
		return c.Instant(wall.Add(left))
	}
	return at
}

// wall returns what the clock shows at an instant, as a time in UTC.
func (c Clock) wall(at time.Time) time.Time {
	_, offset := at.In(c.Zone).Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// Instant returns when the clock first shows a time, given as UTC. Near a change, the offset from before it says so.
func (c Clock) Instant(wall time.Time) time.Time {
	shownAt := func(near time.Time) time.Time { return wall.Add(-c.wall(near).Sub(near)) }
	before, after := shownAt(wall.AddDate(0, 0, -1)), shownAt(wall.AddDate(0, 0, 1))
	if !c.wall(before).Equal(wall) && c.wall(after).Equal(wall) {
		return after
	}
	return before
}
