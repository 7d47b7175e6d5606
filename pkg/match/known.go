package match

import (
	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/text"
)

// known remembers what the vocabulary says of the words that articles have had.
// It is a table of its own, because a map cannot be asked for many words at
// once, and waiting for memory one word at a time is most of the cost of matching.
type known struct {
	slots []meaning // a power of two, at most half full
	used  int
	terms []termID
}

// meaning is what one word in one field is to the standing queries.
type meaning struct {
	key uint64 // zero in a free slot
	// A pair can stand across two words only if the first's opens and the second's closes share a bit.
	opens, closes uint32
	// from and to are its part of terms.
	from, to uint32
	// read is the last article that had it.
	read uint64
}

const maxSlots = 1 << 19

// keyOf puts the field above the bits in which a word's key has its language.
func keyOf(f article.Field, word *text.Word) uint64 { return word.Key + uint64(f)<<16 | 1 }

func (k *known) home(key uint64) int { return int(key>>1) & (len(k.slots) - 1) }

// slot returns the key's, or else the free one where it belongs.
func (k *known) slot(key uint64) *meaning {
	at := k.home(key)
	for k.slots[at].key != key && k.slots[at].key != 0 {
		at = (at + 1) & (len(k.slots) - 1)
	}
	return &k.slots[at]
}

// reserve makes room for more words, so that no slot moves while they are added.
func (k *known) reserve(words int) {
	if 2*(k.used+words) <= len(k.slots) {
		return
	}
	if len(k.slots) >= maxSlots {
		*k = known{}
	}
	old, size := k.slots, max(len(k.slots), 256)
	for size < 2*(k.used+words) {
		size *= 2
	}
	k.slots = make([]meaning, size)
	for _, m := range old {
		if m.key != 0 {
			*k.slot(m.key) = m
		}
	}
}

// meanings appends those of at most run words. They hold until the next call.
func (v *vocabulary) meanings(to []*meaning, f article.Field, words []*text.Word) []*meaning {
	k := &v.known
	k.reserve(len(words))
	var keys, found [run]uint64
	for i, word := range words {
		keys[i] = keyOf(f, word)
	}
	for i, key := range keys[:len(words)] {
		found[i] = k.slots[k.home(key)].key
	}
	for i, key := range keys[:len(words)] {
		m := &k.slots[k.home(key)]
		if found[i] != key {
			if m = k.slot(key); m.key == 0 {
				v.learn(m, key, v.lookUp(f, words[i]))
			}
		}
		to = append(to, m)
	}
	return to
}

const run = 64

func (v *vocabulary) learn(m *meaning, key uint64, ids []termID) {
	k := &v.known
	*m = meaning{key: key, from: uint32(len(k.terms)), to: uint32(len(k.terms) + len(ids))}
	k.terms, k.used = append(k.terms, ids...), k.used+1
	for _, id := range ids {
		m.opens, m.closes = m.opens|v.terms[id].opens, m.closes|v.terms[id].closes
	}
}

func (v *vocabulary) termsOf(m *meaning) []termID { return v.known.terms[m.from:m.to] }
