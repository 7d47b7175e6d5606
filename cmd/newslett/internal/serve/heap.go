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
	allowance    = 352 << 20
	// busyInterval is the time between two collections that counts as load.
	busyInterval = time.Second
	// calmAfter is how long after the last sign of load the headroom goes back to the system.
	calmAfter = 4 * time.Second
)

// paceCollector sets the headroom again after each collection, unless GOGC or GOMEMLIMIT does.
// It aims to keep the process within the index's budget and a fixed allowance, while what is live fits.
func paceCollector(indexBytes int64) {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	calm := time.AfterFunc(calmAfter, func() {
		runtime.GC() // it takes two collections to empty the pools
		debug.FreeOSMemory()
	})
	var forced uint64
	var collected func(before time.Time)
	collected = func(before time.Time) {
		sample := []measures.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/cycles/forced:gc-cycles"}}
		measures.Read(sample)
		since := time.Since(before)
		if count := sample[2].Value.Uint64(); count > forced { // by calm, and so no sign of load
			forced, since = count, calmAfter
		}
		live := max(sample[0].Value.Uint64()+sample[1].Value.Uint64(), 4<<20)
		headroom := min(live, max(maxHeadroom, live/4))
		if since < busyInterval {
			headroom = max(headroom, min(busyHeadroom/4+live, busyHeadroom)) // a peak leaves a small heap scattered
			calm.Reset(calmAfter)
		} else if since >= calmAfter && live < busyHeadroom { // an idle server has time to stay small
			headroom = live / 10
		}
		debug.SetGCPercent(int(100 * headroom / live))
		limit := max(indexBytes+allowance, int64(live+live/8+busyHeadroom))
		if headroom > live { // a percentage this high must not meet a heap that has jumped, as it does to hash passwords
			limit = 3 * busyHeadroom
		}
		debug.SetMemoryLimit(limit)
		runtime.AddCleanup(new([32]byte), collected, time.Now())
	}
	collected(time.Time{})
}
