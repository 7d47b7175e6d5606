package server

import (
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyConnectionsThatAwaitARequestAreClosed(t *testing.T) {
	const never = time.Hour
	for _, tc := range []struct {
		states []http.ConnState
		after  time.Duration
	}{
		{[]http.ConnState{http.StateNew}, 30 * time.Second},
		{[]http.ConnState{http.StateNew, http.StateActive}, never},
		{[]http.ConnState{http.StateNew, http.StateActive, http.StateIdle}, 5 * time.Minute},
		{[]http.ConnState{http.StateNew, http.StateActive, http.StateHijacked}, never},
	} {
		synctest.Test(t, func(t *testing.T) {
			var silences Silences
			go silences.Run(t.Context())
			ours, theirs := net.Pipe()
			for _, state := range tc.states {
				silences.Note(ours, state)
			}
			start := time.Now()
			defer time.AfterFunc(never, func() { theirs.Close() }).Stop()
			_, _ = io.Copy(io.Discard, theirs)
			if open := time.Since(start); open < tc.after || open > tc.after+2*time.Second {
				t.Errorf("after %v it stayed open for %v, not %v", tc.states, open, tc.after)
			}
		})
	}
}
