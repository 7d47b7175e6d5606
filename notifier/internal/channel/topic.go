package channel

import (
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"
)

// window is how many bytes of recent messages a topic keeps while a subscriber
// lags, so that a short stall needs no trip to the store. All topics together
// keep no more than allWindows.
const window, allWindows = 8 << 20, 64 << 20

// maxRest bounds the pause between two sweeps of a busy channel.
const maxRest = 20 * time.Millisecond

// topic is a channel that has subscribers on this replica.
//
// One goroutine sweeps over them and writes to each without waiting, which is
// several times cheaper than waking a goroutine for each. Whatever arrives
// during a sweep goes out in the next, in one write. A subscriber whose socket
// is full leaves the sweep, and comes back when it has caught up.
type topic struct {
	channel  ID
	allBytes *atomic.Int64

	mu          sync.Mutex
	head        int64
	recent      []*run // consecutive, and ending at head
	recentBytes int
	open        bool // the last of recent has not been swept, and can grow
	subscribers int
	live        []*Subscription
	sweeping    bool
	unswept     bool
}

func (t *topic) headNow() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.head
}

// extend takes in the messages that come next after an id, unless some before
// them are missing: the change stream will then bring them all.
func (t *topic) extend(after int64, r *run) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if after > t.head || r.last() <= t.head {
		return
	}
	if r.first > t.head+1 { // those between have expired
		t.account(-t.recentBytes)
		t.recent, t.open, t.head = nil, false, r.first-1
	}
	if fresh := (run{contents: r.contents[t.head+1-r.first:]}); len(fresh.contents) > 0 {
		if !t.open || t.recent[len(t.recent)-1].size() > runBytes {
			t.recent, t.open = append(t.recent, &run{first: t.head + 1}), true
		}
		last := t.recent[len(t.recent)-1]
		last.contents, t.head = append(last.contents, fresh.contents...), r.last()
		t.account(fresh.size())
	}
	t.startSweep()
}

func (t *topic) account(bytes int) {
	t.recentBytes += bytes
	t.allBytes.Add(int64(bytes))
}

// join puts a subscriber in the sweep, if all that it lacks is in memory.
func (t *topic) join(s *Subscription) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.cursor < t.floor() {
		return false
	}
	if t.live = append(t.live, s); s.cursor < t.head {
		t.startSweep()
	}
	return true
}

// floor is the id after which recent starts.
func (t *topic) floor() int64 {
	if len(t.recent) == 0 {
		return t.head
	}
	return t.recent[0].first - 1
}

// leave reports whether that was the last subscriber.
func (t *topic) leave() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A sweep drops those that have ended and what was kept for them, but a quiet channel has none.
	if t.subscribers--; len(t.live) > 2*t.subscribers || len(t.recent) > 0 {
		t.startSweep()
	}
	return t.subscribers == 0
}

func (t *topic) startSweep() {
	if t.unswept = true; !t.sweeping {
		t.sweeping = true
		go t.sweep() // it waits for no client, and ends when nothing is unswept
	}
}

func (t *topic) sweep() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.unswept {
		subscribers, runs, floor := t.live, t.recent, t.floor()
		t.live, t.unswept, t.open = nil, false, false
		t.mu.Unlock()
		started := time.Now()
		subscribers = slices.DeleteFunc(subscribers, func(s *Subscription) bool { return !s.offer(runs, floor) })
		t.mu.Lock()
		if took := time.Since(started); t.unswept && took > time.Millisecond {
			// Sweeps back to back would starve the commits, and each carry little.
			t.mu.Unlock()
			time.Sleep(min(2*took, maxRest))
			t.mu.Lock()
		}
		t.live = append(subscribers, t.live...)
		if !t.unswept || t.recentBytes > window {
			t.forget(len(runs))
		}
	}
	t.sweeping = false
}

// forget drops old runs, from among those swept.
func (t *topic) forget(swept int) {
	keep := window
	if len(t.live) >= t.subscribers || t.allBytes.Load() > allWindows {
		keep = 0
	}
	for ; swept > 0 && len(t.recent) > 0 && t.recentBytes > keep; swept-- {
		t.account(-t.recent[0].size())
		t.recent, t.open = t.recent[1:], t.open && len(t.recent) > 1
	}
}

// runsAfter returns the runs that have a message after an id.
func runsAfter(runs []*run, id int64) []*run {
	return runs[sort.Search(len(runs), func(i int) bool { return runs[i].last() > id }):]
}
