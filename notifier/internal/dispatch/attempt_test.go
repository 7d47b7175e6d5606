package dispatch

import (
	"errors"
	"testing"
	"time"

	"github.com/newslett/newslett/pkg/alert"
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/outbox"
)

func TestADeliveryIsTriedForOverThreeDaysEvenAfterALongSleep(t *testing.T) {
	for _, asleep := range []time.Duration{0, 10 * 24 * time.Hour} {
		start := time.Now()
		d, p := outbox.NewDelivery(outbox.News, &alert.Alert{}, &alert.Destination{}, start), pacing{}
		for now := start.Add(asleep); d.State == api.DeliveryPending; now = d.Due {
			if settle(d, &p, errors.New("no answer"), now); d.Due.Sub(now) > 75*time.Minute || d.Attempts > 200 {
				t.Fatalf("attempt %d is followed by a wait of %v", d.Attempts, d.Due.Sub(now))
			}
		}
		if tried := d.Ended.Sub(start); tried < 72*time.Hour || d.Attempts < 20 {
			t.Errorf("after a sleep of %v, it was given up after %v and %d attempts", asleep, tried, d.Attempts)
		}
	}
}

func TestAPersonGetsABurstOfFiveAndThenOneAtThePace(t *testing.T) {
	var p pacing
	var at []time.Duration
	start := time.Now()
	for now := start; len(at) < 8; now = p.notBefore() {
		at = append(at, now.Sub(start)/time.Second)
		p.spend(&alert.Destination{Type: api.ToSlack}, time.Minute, now)
	}
	if got, want := [8]time.Duration(at), [8]time.Duration{0, 1, 2, 3, 4, 60, 120, 180}; got != want {
		t.Errorf("messages at the seconds %d, want %d", got, want)
	}
}
