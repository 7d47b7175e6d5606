package faults

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/newslett/newslett/pkg/client"
)

// check stops the writers, and compares what was acknowledged with what each
// replica says is stored, and that with what was delivered.
func (tr *traffic) check() {
	tr.stopWriting()
	tr.settle()
	for _, f := range tr.flows() {
		tr.t.Logf("%s: %d sent, %d acknowledged", f.name, len(f.sent), len(f.acked))
	}
	for _, f := range []*flow{tr.ferries, tr.trams, tr.imports} {
		tr.compare(f, "content-inquiry", "", func(ctx context.Context, c *client.Client) []entry { return searchAll(ctx, c, f.name) })
	}
	for f, id := range tr.alerts {
		tr.report("the inbox of "+f.name, storeFaults(f, tr.inbox(id)))
	}
	last := tr.jobs.send("last0")
	tr.jobs.acknowledge(last, must(tr.operator.Publish(tr.t.Context(), channel, "run", last)).ID)
	tr.compare(tr.jobs, "notifier", "", func(ctx context.Context, c *client.Client) []entry { return replay(ctx, c, last) })
	tr.compare(tr.chat, "community", tr.members[0].Token, tr.history)
	tr.checkDevices()
}

// settle waits for what is on its way. What never comes is reported as lost.
func (tr *traffic) settle() {
	within(patience/2, func() bool {
		for _, f := range tr.flows() {
			for _, r := range f.readers {
				if r.promise != sampled && slices.ContainsFunc(f.acknowledged(), func(e entry) bool { return !r.has(e.key) }) {
					return false
				}
			}
		}
		return true
	})
}

func (tr *traffic) compare(f *flow, service, token string, read func(context.Context, *client.Client) []entry) {
	ctx, cancel := context.WithTimeout(tr.t.Context(), patience)
	defer cancel()
	var stored []entry
	for _, n := range tr.replicas[service] {
		stored = read(ctx, clientOf(n.address, token))
		tr.report(f.name+" at "+n.name, storeFaults(f, stored))
	}
	if len(stored) == 0 {
		tr.t.Fatalf("no %s was stored", f.name)
	}
	for _, r := range f.readers {
		within(patience/4, func() bool { return r.has(stored[len(stored)-1].key) }) // it need not have been acknowledged
		got := r.received()
		if r.promise == onceInOrder {
			tr.report(r.name, streamFaults(stored, got))
		} else {
			tr.report(r.name, alertFaults(stored, got))
		}
		tr.t.Logf("%s: %d stored, %d delivered", r.name, len(stored), len(got))
	}
}

func (tr *traffic) report(where string, faults []string) {
	if len(faults) > 0 {
		tr.t.Errorf("%s has %d faults, such as %q", where, len(faults), faults[:min(5, len(faults))])
	}
}

// storeFaults allows what was sent, but not acknowledged, to be stored or not.
func storeFaults(f *flow, stored []entry) (faults []string) {
	ids := map[string]int64{}
	for _, e := range stored {
		if _, sent := f.sent[e.key]; !sent {
			faults = append(faults, e.key+" was never sent")
		} else if ids[e.key] != 0 {
			faults = append(faults, e.key+" is stored twice")
		}
		ids[e.key] = e.id
	}
	latest := map[string]int64{}
	for _, e := range f.acknowledged() {
		switch id := ids[e.key]; {
		case id == 0:
			faults = append(faults, e.key+" is lost")
		case e.id != 0 && e.id != id:
			faults = append(faults, e.key+" has changed its id")
		case id < latest[writerOf(e.key)]:
			faults = append(faults, e.key+" is out of order")
		default:
			latest[writerOf(e.key)] = id
		}
	}
	return faults
}

// streamFaults names the first place where a subscriber parts from the store.
func streamFaults(stored, got []entry) []string {
	for i, want := range stored {
		if i == len(got) {
			return []string{want.key + " never came"}
		} else if got[i] != want {
			return []string{fmt.Sprintf("%s (%d) came in place of %s (%d)", got[i].key, got[i].id, want.key, want.id)}
		}
	}
	// A write that got no answer may have been stored since.
	if len(got) > len(stored) && got[len(stored)].id <= stored[len(stored)-1].id {
		return []string{got[len(stored)].key + " came again"}
	}
	return nil
}

func alertFaults(stored, got []entry) (faults []string) {
	messages := map[string]string{}
	for _, e := range got {
		if first, again := messages[e.key]; again && first != e.message {
			faults = append(faults, e.key+" came again under another id")
		}
		messages[e.key] = e.message
	}
	for _, e := range stored {
		if _, came := messages[e.key]; !came {
			faults = append(faults, e.key+" never came")
		}
		delete(messages, e.key)
	}
	for key := range messages {
		faults = append(faults, key+" is no match")
	}
	return faults
}

// checkDevices asks each replica, which answers from its own memory.
func (tr *traffic) checkDevices() {
	for _, n := range tr.replicas["notifier"] {
		var faults []string
		within(10*time.Second, func() bool { // it sees the other's writes a moment later
			faults = nil
			waiting := must(clientOf(n.address, "").Devices(tr.t.Context(), 0, 100_000)).IDs
			for _, e := range tr.devices.acknowledged() {
				_, waits := slices.BinarySearch(waiting, e.key)
				if acknowledged, tried := tr.cleared.Load(e.key); !tried && !waits {
					faults = append(faults, e.key+" is lost")
				} else if acknowledged == true && waits {
					faults = append(faults, e.key+" is back")
				}
			}
			return faults == nil
		})
		tr.report("device at "+n.name, faults)
	}
}

func TestTheCheckerNamesEachKindOfFault(t *testing.T) {
	f := newFlow("x")
	a, b, unsure := entry{key: f.send("x"), id: 1}, entry{key: f.send("x"), id: 2}, entry{key: f.send("x"), id: 3}
	f.acknowledge(a.key, 0)
	f.acknowledge(b.key, 2)
	in := func(e entry, message string) entry { return entry{key: e.key, message: message} }
	both := []entry{a, b}
	for _, tc := range []struct {
		got  []string
		want string
	}{
		{storeFaults(f, both), "[]"},
		{storeFaults(f, []entry{a, b, unsure}), "[]"},
		{storeFaults(f, []entry{b}), "[xn0 is lost]"},
		{storeFaults(f, []entry{a, a, b}), "[xn0 is stored twice]"},
		{storeFaults(f, []entry{a, {key: b.key, id: 3}}), "[xn1 has changed its id]"},
		{storeFaults(f, []entry{b, {key: a.key, id: 3}}), "[xn1 is out of order]"},
		{storeFaults(f, []entry{a, b, {key: "yn0", id: 3}}), "[yn0 was never sent]"},
		{streamFaults(both, both), "[]"},
		{streamFaults(both, []entry{a}), "[xn1 never came]"},
		{streamFaults(both, []entry{b, a}), "[xn1 (2) came in place of xn0 (1)]"},
		{streamFaults(both, []entry{a, b, b}), "[xn1 came again]"},
		{alertFaults(both, []entry{in(b, "1"), in(a, "2"), in(b, "1")}), "[]"},
		{alertFaults(both, []entry{in(a, "1"), in(b, "1"), in(b, "2")}), "[xn1 came again under another id]"},
		{alertFaults(both, []entry{in(a, "1"), in(unsure, "1")}), "[xn1 never came xn2 is no match]"},
	} {
		if got := fmt.Sprint(tc.got); got != tc.want {
			t.Errorf("got %s, want %s", got, tc.want)
		}
	}
}
