package alert

import (
	"strings"
	"testing"
	"time"
)

func TestMessagesAreDueByTheClockOnTheWall(t *testing.T) {
	const york, paris = "America/New_York", "Europe/Paris"
	for _, tc := range []struct {
		name             string
		timing           Timing
		since, now, want string // in UTC
	}{
		{"at once", Timing{}, "01-10 12:00", "01-10 12:00", "01-10 12:00"},
		{"the next digest", Timing{Digest: "0 8 * * *", TimeZone: paris}, "01-10 12:00", "01-10 12:00", "01-11 07:00"},
		{"a missed digest", Timing{Digest: "0 8 * * *", TimeZone: paris}, "01-10 12:00", "01-14 15:00", "01-14 15:00"},
		{"after the clocks went forward", Timing{Digest: "0 8 * * *", TimeZone: paris}, "03-27 12:00", "03-27 12:00", "03-28 06:00"},
		{"a time that is skipped", Timing{Digest: "30 2 * * *", TimeZone: york}, "03-13 12:00", "03-13 12:00", "03-14 07:30"},
		{"a time that is skipped, eastwards", Timing{Digest: "30 2 * * *", TimeZone: paris}, "03-27 12:00", "03-27 12:00", "03-28 01:30"},
		{"a time that is repeated", Timing{Digest: "30 1 * * *", TimeZone: york}, "11-06 12:00", "11-06 12:00", "11-07 05:30"},
		{"comes only once", Timing{Digest: "30 1 * * *", TimeZone: york}, "11-07 06:10", "11-07 06:10", "11-08 06:30"},
		{"also eastwards", Timing{Digest: "30 2 * * *", TimeZone: paris}, "10-31 00:31", "10-31 00:31", "11-01 01:30"},
		{"before quiet hours", Timing{QuietHours: "22:00-07:00"}, "01-10 21:59", "01-10 21:59", "01-10 21:59"},
		{"in them, before midnight", Timing{QuietHours: "22:00-07:00"}, "01-10 22:00", "01-10 22:00", "01-11 07:00"},
		{"and after", Timing{QuietHours: "22 – 7"}, "01-10 03:00", "01-10 03:00", "01-10 07:00"},
		{"at their end", Timing{QuietHours: "22:00-07:00"}, "01-10 07:00", "01-10 07:00", "01-10 07:00"},
		{"within one day", Timing{QuietHours: "9:30-24:00"}, "01-10 10:00", "01-10 10:00", "01-11 00:00"},
		{"over a clock change", Timing{QuietHours: "22:00-07:00", TimeZone: york}, "03-14 04:00", "03-14 04:00", "03-14 11:00"},
		{"a digest in quiet hours", Timing{Digest: "@hourly", QuietHours: "22:00-07:30"}, "01-10 21:10", "01-10 21:10", "01-11 07:30"},
		{"a missed digest, on waking at night", Timing{Digest: "0 8 * * *", QuietHours: "22:00-07:00"}, "01-09 12:00", "01-10 23:00", "01-11 07:00"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			const layout = "2006-01-02 15:04"
			since, _ := time.Parse(layout, "2027-"+tc.since)
			now, _ := time.Parse(layout, "2027-"+tc.now)
			clock, err := tc.timing.Clock()
			if got := clock.Due(since, now).UTC().Format(layout); err != nil || got != "2027-"+tc.want {
				t.Errorf("due at %s, %v; want %s", got, err, tc.want)
			}
		})
	}
}

func TestABadTimingNamesItsField(t *testing.T) {
	for timing, field := range map[Timing]string{
		{TimeZone: "Mars"}: "timeZone", {TimeZone: "Local"}: "timeZone", {Digest: "daily"}: "digest", {Digest: "TZ=UTC"}: "digest",
		{Digest: "0 8 31 2 *"}: "never", {Digest: "@every 1h"}: "digest", {QuietHours: "10pm-7am"}: "quietHours", {QuietHours: "7-7"}: "differ",
	} {
		if _, err := timing.Clock(); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%+v: %v; want an error about %s", timing, err, field)
		}
	}
}
