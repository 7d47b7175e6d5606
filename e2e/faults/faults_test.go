package faults

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/lease"
	"github.com/newslett/newslett/pkg/storetest"
)

// resumeLimit is the promise. Only a run with -length is held to it, since the
// short one shares its machine with other tests.
const resumeLimit = 15 * time.Second

// A frozen primary keeps its connections open, and MongoDB's other members wait
// on them before and after the election. No promise covers that, so it has a limit of its own.
const frozenPrimary, frozenPrimaryLimit = "pause the primary", 45 * time.Second

func TestFaultsLoseNothingAndRepeatNothing(t *testing.T) {
	c := newCluster(t, tempo{writeEvery: 400 * time.Millisecond, pollEvery: time.Second, checkpointEvery: 3 * time.Second})
	r := &run{traffic: newTraffic(c), dice: rand.New(rand.NewPCG(*seed, 0)), slowest: map[string]time.Duration{}}
	r.fault = "starting"
	r.resumed(time.Now(), everybody)
	calmPolls, faults := r.calm(5*time.Second), 0
	for began := time.Now(); faults == 0 || time.Since(began) < *length; {
		for _, f := range r.round() {
			if r.fault = f.name; r.stuck {
				break
			}
			f.strike()
			r.awaitReady()
			calmPolls, faults = calmPolls+r.calm(r.between(0, 2*time.Second)), faults+1
		}
		if r.stuck || faults == 0 {
			break
		}
	}
	r.check()
	kills := map[string]int{}
	for service, pair := range r.replicas {
		kills[service] = pair[0].kills + pair[1].kills
	}
	t.Logf("seed %d: %d faults; kills %v; %d polls in calm spells; slowest to resume %v", *seed, faults, kills, calmPolls, r.slowest)
}

// run is traffic under faults.
type run struct {
	*traffic
	dice    *rand.Rand
	fault   string
	slowest map[string]time.Duration
	stuck   bool
}

type fault struct {
	name   string
	strike func()
}

// round has each fault once, in any order.
func (r *run) round() []fault {
	faults := []fault{
		{"kill the elders", func() { r.kill(r.elders(harness.Services...)...) }},
		{"pause the elders", func() { r.pause(r.elders(harness.Services...)...) }},
		{"kill at random", r.killAtRandom},
		{"kill the primary", func() { r.kill(r.store.primary().node); r.store.primary() }},
		{"cut off the store", func() { r.cut(r.store.members[0].wire, r.store.members[1].wire, r.store.members[2].wire) }},
		{"cut off the clients", func() { r.cut(r.front) }},
		{"roll the oplog over", r.outlastOplog},
	}
	if *length > 0 {
		faults = append(faults, fault{frozenPrimary, func() { r.pause(r.store.primary().node); r.store.primary() }})
		for _, service := range harness.Services {
			faults = append(faults, fault{"kill a " + service, func() { r.kill(r.elder(service)) }}, fault{"pause a " + service, func() { r.pause(r.elder(service)) }})
		}
	}
	wanted := regexp.MustCompile(*only)
	r.dice.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return slices.DeleteFunc(faults, func(f fault) bool { return !wanted.MatchString(f.name) })
}

func (r *run) elders(services ...string) (nodes []*node) {
	for _, service := range services {
		nodes = append(nodes, r.elder(service))
	}
	return nodes
}

func (r *run) between(least, most time.Duration) time.Duration {
	return least + time.Duration(r.dice.Int64N(int64(most-least)))
}

// kill leaves them dead until the others have taken over.
func (r *run) kill(nodes ...*node) {
	for _, n := range nodes {
		n.kill()
	}
	r.resumed(time.Now(), everybody)
	for _, n := range nodes {
		n.start()
	}
}

// killAtRandom kills every replica once, and starts it again at once.
func (r *run) killAtRandom() {
	for _, i := range r.dice.Perm(2 * len(harness.Services)) {
		sleep(r.t, r.between(0, time.Second))
		n := r.replicas[harness.Services[i/2]][i%2]
		n.kill()
		n.start()
	}
	r.resumed(time.Now(), everybody)
}

// pause outlasts their leases, so they wake in the middle of work that has
// passed to others. Polls and alerts must go on meanwhile. A client that is
// connected to one of them can only wait for it, or time out.
func (r *run) pause(nodes ...*node) {
	for _, n := range nodes {
		n.pause()
	}
	began := time.Now()
	r.resumed(began, func(reader *reader) bool { return reader.promise == atLeastOnce })
	sleep(r.t, lease.Term+time.Second-time.Since(began))
	for _, n := range nodes {
		n.wake()
	}
	r.fault += ", once awake"
	r.resumed(time.Now(), everybody)
}

func (r *run) cut(wires ...*toxiproxy.Proxy) {
	for _, wire := range wires {
		wire.Stop()
	}
	began := time.Now()
	sleep(r.t, r.between(0, 3*time.Second))
	for _, wire := range wires {
		storetest.Must(r.t, wire.Start())
	}
	r.resumed(began, everybody)
}

// outlastOplog keeps consumers away, while the other replicas write, until their change streams cannot resume.
func (r *run) outlastOplog() {
	away := append(r.elders("notifier", "community"), r.replicas["content-inquiry"]...)
	for _, n := range away {
		n.pause()
	}
	r.store.rollOplog()
	for _, n := range away {
		n.wake()
	}
	r.resumed(time.Now(), everybody)
}

func everybody(*reader) bool { return true }

// resumed waits until the readers have had something new from every writer.
func (r *run) resumed(since time.Time, counts func(*reader) bool) {
	fresh := time.Now()
	var last []string
	r.stuck = !within(patience, func() bool {
		var behind []string
		for _, f := range r.flows() {
			for _, reader := range f.readers {
				if counts(reader) && !reader.past(fresh) {
					behind = append(behind, reader.name)
				}
			}
		}
		if behind != nil {
			last = behind
		}
		return behind == nil
	}) || r.stuck
	took := time.Since(since).Round(100 * time.Millisecond)
	r.slowest[r.fault] = max(r.slowest[r.fault], took)
	say, limit := r.t.Logf, resumeLimit
	if r.fault == frozenPrimary {
		limit = frozenPrimaryLimit
	}
	if r.stuck || *length > 0 && took > limit {
		say = r.t.Errorf
	}
	say("%s %s: waited %v for work to resume, last for %q", since.Format(time.TimeOnly), r.fault, took, last)
}
