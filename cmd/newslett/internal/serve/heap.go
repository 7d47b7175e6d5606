package serve

import (
	"os"
	"runtime"
	"runtime/debug"
	measures "runtime/metrics"
	"time"
)

// Go lets the heap grow by its own size between collections. For a small heap
// under load that means collecting many times a second, and for a large one, doubling it.
const (
	busyHeadroom = 64 << 20
	maxHeadroom  = 192 << 20
	// busyInterval is the time between two collections that counts as load.
	busyInterval = time.Second
)

// paceCollector sets the headroom again after each collection, unless GOGC does.
func paceCollector(last time.Time) {
	if os.Getenv("GOGC") != "" {
		return
	}
	runtime.AddCleanup(new([32]byte), func(last time.Time) {
		sample := []measures.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
		measures.Read(sample)
		live := max(sample[0].Value.Uint64()+sample[1].Value.Uint64(), 4<<20)
		headroom := min(live, max(maxHeadroom, live/4))
		if time.Since(last) < busyInterval {
			headroom = max(headroom, busyHeadroom)
		}
		debug.SetGCPercent(int(100 * headroom / live))
		paceCollector(time.Now())
	}, last)
}
