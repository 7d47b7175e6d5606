package poll

import (
	"testing"
	"time"

	"github.com/newslett/newslett/feed-consumer/internal/source"
)

var saturday = time.Date(2026, 1, 3, 12, 0, 30, 0, time.Local)

func TestScheduleReadsCronAndQuartz(t *testing.T) {
	for text, want := range map[string]string{
		"* * * * *": "Sat 12:01:00", "0 * * * * ?": "Sat 12:01:00", "*/5 * * * * ? *": "Sat 12:00:35",
		"0 9 * * 1": "Mon 09:00:00", "0 0 9 ? * 1": "Sun 09:00:00", "0 0 9 ? * 2-6": "Mon 09:00:00", "0 0 9 ? * TUE": "Tue 09:00:00",
	} {
		var s Schedule
		if err := s.UnmarshalText([]byte(text)); err != nil || s.Next(saturday).Format("Mon 15:04:05") != want {
			t.Errorf("%q: %v, want %s next", text, err, want)
		}
	}
}

func TestAFeedIsDueByTheAgeOfItsLastChange(t *testing.T) {
	for age, want := range map[time.Duration]time.Duration{
		30 * time.Minute: time.Minute, time.Hour: 5 * time.Minute, 6 * time.Hour: 15 * time.Minute,
		24 * time.Hour: time.Hour, 25 * time.Hour: 2 * time.Hour,
	} {
		waits := map[time.Duration]bool{}
		for range 20 {
			wait := afterSuccess(&source.Source{State: source.State{LastChanged: saturday.Add(-age)}}, saturday, 0).Sub(saturday)
			if waits[wait] = true; wait >= want || wait < want*9/10 {
				t.Fatalf("after %s it waits %s, want just under %s", age, wait, want)
			}
		}
		if len(waits) == 1 {
			t.Errorf("after %s there is no jitter", age)
		}
	}
}

func TestAFailingFeedIsNeverGivenUpOn(t *testing.T) {
	if wait := afterFailure(&source.Source{State: source.State{Failures: 10_000}}, saturday, 0).Sub(saturday); wait < 5*time.Hour || wait > maxBackoff {
		t.Errorf("it waits %s", wait)
	}
}
