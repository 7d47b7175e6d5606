package text

import "slices"

// Numbering gives words numbers from 1, in the order in which they first come.
// A map would do, but waits for memory one word at a time.
type Numbering struct {
	last  uint32
	slots []numbered // a power of two, at most half full
}

type numbered struct {
	key    uint64
	number uint32 // zero in a free slot
}

// Append appends the number of each word.
func (n *Numbering) Append(numbers []uint32, words []*Word) []uint32 {
	var keys [run]uint64
	for chunk := range slices.Chunk(words, run) {
		for i, w := range chunk {
			keys[i] = w.Key
		}
		numbers = n.appendKeys(numbers, keys[:len(chunk)])
	}
	return numbers
}

// AppendWritten is Append for callers that have no use for the words' forms.
func (n *Numbering) AppendWritten(numbers []uint32, language Language, written []string) []uint32 {
	var keys [run]uint64
	for chunk := range slices.Chunk(written, run) {
		for i, word := range chunk {
			keys[i] = keyOf(language, word)
		}
		numbers = n.appendKeys(numbers, keys[:len(chunk)])
	}
	return numbers
}

func (n *Numbering) appendKeys(numbers []uint32, keys []uint64) []uint32 {
	n.reserve(len(keys))
	var found [run]numbered
	for i, key := range keys {
		found[i] = n.slots[key&uint64(len(n.slots)-1)]
	}
	for i, key := range keys {
		if found[i].key != key {
			slot := n.slot(key)
			if slot.number == 0 {
				n.last++
				*slot = numbered{key, n.last}
			}
			found[i] = *slot
		}
		numbers = append(numbers, found[i].number)
	}
	return numbers
}

// slot returns the key's, or else the free one where it belongs.
func (n *Numbering) slot(key uint64) *numbered {
	for at := key; ; at++ {
		if slot := &n.slots[at&uint64(len(n.slots)-1)]; slot.key == key || slot.number == 0 {
			return slot
		}
	}
}

func (n *Numbering) reserve(words int) {
	if 2*(int(n.last)+words) <= len(n.slots) {
		return
	}
	old := n.slots
	n.slots = make([]numbered, max(2*len(old), 4*run))
	for _, slot := range old {
		if slot.number != 0 {
			*n.slot(slot.key) = slot
		}
	}
}
