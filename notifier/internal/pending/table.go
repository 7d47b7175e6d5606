package pending

import (
	"encoding/json"
	"hash/maphash"
)

// table holds what each device has pending, in about 45 bytes a device. It has
// no pointer for each device, so the collector need not walk it.
type table struct {
	seeds   [2]maphash.Seed
	devices map[key]uint32 // an index into answers
	// answers are shared: most devices have the same few services.
	answers []answer
	indexes map[string]uint32
	free    []uint32
}

// key stands for a device's name: a 128-bit hash under secret seeds.
type key [4]uint32

type answer struct {
	Pending
	devices int
}

// Pending is what a device has waiting. It is shared and must not be changed.
type Pending struct {
	Services []string
	// JSON is Services, encoded.
	JSON []byte
}

func newPending(services []string) Pending {
	encoded, _ := json.Marshal(append([]string{}, services...)) // strings cannot fail
	return Pending{services, encoded}
}

func newTable() *table {
	return &table{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, devices: map[key]uint32{}, indexes: map[string]uint32{}}
}

func (t *table) key(device string) key {
	a, b := maphash.String(t.seeds[0], device), maphash.String(t.seeds[1], device)
	return key{uint32(a), uint32(a >> 32), uint32(b), uint32(b >> 32)}
}

func (t *table) get(device string) (Pending, bool) {
	if i, ok := t.devices[t.key(device)]; ok {
		return t.answers[i].Pending, true
	}
	return Pending{}, false
}

func (t *table) set(d *device) {
	k := t.key(d.Name)
	if i, ok := t.devices[k]; ok {
		delete(t.devices, k)
		if t.answers[i].devices--; t.answers[i].devices == 0 {
			delete(t.indexes, string(t.answers[i].JSON))
			t.answers[i], t.free = answer{}, append(t.free, i)
		}
	}
	if d.isClear() {
		return
	}
	pending := newPending(d.Services)
	i, ok := t.indexes[string(pending.JSON)]
	if !ok {
		if last := len(t.free) - 1; last >= 0 {
			i, t.free = t.free[last], t.free[:last]
		} else {
			i, t.answers = uint32(len(t.answers)), append(t.answers, answer{})
		}
		t.answers[i].Pending, t.indexes[string(pending.JSON)] = pending, i
	}
	t.answers[i].devices++
	t.devices[k] = i
}
