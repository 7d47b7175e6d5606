package faults

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// flow records one kind of thing as it goes in. Each has a key, such as
// chat0n17, which is one word and names its writer.
type flow struct {
	name    string
	readers []*reader

	mu      sync.Mutex
	writers []string
	sent    map[string]time.Time
	acked   []entry
}

// entry is a thing with the id that Newslett gave it, or 0 if it named none.
type entry struct {
	key string
	id  int64
	// message is the id of the alert's message that held it.
	message string
}

func writerOf(key string) string { return key[:strings.LastIndex(key, "n")] }

func newFlow(name string) *flow { return &flow{name: name, sent: map[string]time.Time{}} }

func (f *flow) newWriter() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.writers = append(f.writers, fmt.Sprint(f.name, len(f.writers)))
	return f.writers[len(f.writers)-1]
}

// send returns a new key. None is sent twice, whatever becomes of it.
func (f *flow) send(writer string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := fmt.Sprintf("%sn%d", writer, len(f.sent))
	f.sent[key] = time.Now()
	return key
}

func (f *flow) acknowledge(key string, id int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.acked = append(f.acked, entry{key: key, id: id})
}

func (f *flow) acknowledged() []entry {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.acked)
}

// seen reports whether any reader has had a thing.
func (f *flow) seen(key string) bool {
	return slices.ContainsFunc(f.readers, func(r *reader) bool { return r.has(key) })
}

// A promise says what a reader must get of a flow.
type promise int

const (
	onceInOrder promise = iota
	atLeastOnce         // and any repeat in the same message
	sampled             // it looks only to see that work goes on
)

// reader records what comes out of a flow in one place. The flow's lock guards it.
type reader struct {
	flow    *flow
	name    string
	promise promise

	got    []entry
	keys   map[string]bool
	newest map[string]time.Time // by writer, when the latest thing that it has was sent
}

// newReader must be called before the traffic starts.
func (f *flow) newReader(name string, p promise) *reader {
	r := &reader{flow: f, name: f.name + " by " + name, promise: p, keys: map[string]bool{}, newest: map[string]time.Time{}}
	f.readers = append(f.readers, r)
	return r
}

func (r *reader) receive(e entry) {
	r.flow.mu.Lock()
	defer r.flow.mu.Unlock()
	r.got, r.keys[e.key] = append(r.got, e), true
	if sent, ok := r.flow.sent[e.key]; ok && sent.After(r.newest[writerOf(e.key)]) {
		r.newest[writerOf(e.key)] = sent
	}
}

func (r *reader) has(key string) bool {
	r.flow.mu.Lock()
	defer r.flow.mu.Unlock()
	return r.keys[key]
}

func (r *reader) received() []entry {
	r.flow.mu.Lock()
	defer r.flow.mu.Unlock()
	return slices.Clone(r.got)
}

// past reports whether the reader has had something that was sent after a time, from every writer.
func (r *reader) past(t time.Time) bool {
	r.flow.mu.Lock()
	defer r.flow.mu.Unlock()
	return !slices.ContainsFunc(r.flow.writers, func(w string) bool { return !r.newest[w].After(t) })
}
