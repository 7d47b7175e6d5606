package dates

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	want := time.Date(2026, 1, 13, 13, 30, 0, 0, time.UTC)
	for _, written := range []string{
		"Tue, 13 Jan 2026 13:30:00 GMT", "Tue, 13 Jan 2026 08:30:00 EST", "Tue, 13 Jan 2026 14:30 CET", "13 Jan 2026 22:30:00 JST",
		"Di, 13 Jan 2026 14:30:00 +0100", "Tue, 13 Jan 2026 21:30:00 GMT+8", "Tue, 13 Jan 2026 19:00:00 GMT+05:30",
		"Tuesday, January 13, 2026 5:30 AM PST", "Tue Jan 13 08:30:00 EST 2026", "Tue,  13 Jan 26 13:30:00 UT",
		"2026-01-13T14:30:00+01:00", "2026-01-13 13:30:00", "2026-01-13T13:30Z", "1768311000", "1768311000000",
		"13/01/2026 13:30", "13.1.2026 13:30", "01/13/2026 13:30",
	} {
		if got, err := Parse(written); err != nil || !got.Equal(want) {
			t.Errorf("Parse(%q) = %v, %v", written, got, err)
		}
	}
	for _, written := range []string{"01/02/2026", "last Tuesday", "0001-01-01T00:00:00Z", "46035"} {
		if got, err := Parse(written); err == nil {
			t.Errorf("Parse(%q) = %v", written, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("Tue, 13 Jan 2026 21:30:00 GMT+8")
	f.Fuzz(func(t *testing.T, written string) {
		if got, err := Parse(written); err == nil {
			if _, err := got.MarshalJSON(); err != nil {
				t.Errorf("%q gives a date that the API cannot send: %v", written, err)
			}
		}
	})
}
