package index

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/newslett/newslett/pkg/article"
)

// bitset is a set of article ids. Ids are dense, so a plain bit for each is
// both small (125 KB for a million) and quicker to combine than a compressed set.
type bitset []uint64

var spareBitsets = sync.Pool{New: func() any { return new(bitset) }}

// borrowBitset returns an empty set of so many words.
func borrowBitset(words int) *bitset {
	b := spareBitsets.Get().(*bitset)
	if cap(*b) < words {
		*b = make(bitset, words, words+words/8)
	}
	*b = (*b)[:words]
	clear(*b)
	return b
}

func (b *bitset) release() { spareBitsets.Put(b) }

func (b bitset) add(id article.ID) { b[id/64] |= 1 << (id % 64) }

func (b bitset) remove(id article.ID) { b[id/64] &^= 1 << (id % 64) }

func (b bitset) has(id article.ID) bool { return b[id/64]&(1<<(id%64)) != 0 }

// addRange adds the ids from first to last.
func (b bitset) addRange(first, last article.ID) {
	for id := first; id <= last; {
		if id%64 == 0 && last-id >= 63 {
			b[id/64] = ^uint64(0)
			id += 64
		} else {
			b.add(id)
			id++
		}
	}
}

// trim removes the ids up to after and past through, from the words that those two are in.
func (b bitset) trim(after, through article.ID) {
	b[after/64] &= ^uint64(1) << (after % 64)
	b[through/64] &= ^uint64(0) >> (63 - through%64)
}

// addAmong adds those of the ids that are in the other set. Both sets start at base.
func (b bitset) addAmong(ids []article.ID, base article.ID, among bitset) {
	among = among[:len(b)]
	for _, id := range ids {
		i := (id - base) / 64
		b[i] |= among[i] & (1 << (id % 64))
	}
}

// addBoth adds the members of one set that are also in another.
func (b bitset) addBoth(these, among bitset) {
	b, among = b[:len(these)], among[:len(these)]
	for i, word := range these {
		b[i] |= word & among[i]
	}
}

// addExcept adds the members of one set that are not in another.
func (b bitset) addExcept(these, notThese bitset) {
	these, notThese = these[:len(b)], notThese[:len(b)]
	for i := range b {
		b[i] |= these[i] &^ notThese[i]
	}
}

func (b bitset) count() int {
	n := 0
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// appendMembers is all without a branch for each word, most of which have one member or none.
func (b bitset) appendMembers(to []article.ID) []article.ID {
	n := len(to)
	to = slices.Grow(to, b.count()+2)
	to = to[:cap(to)]
	for i, word := range b {
		base, end := article.ID(i*64), n+bits.OnesCount64(word)
		for next := n; ; next += 2 {
			to[next], word = base+article.ID(bits.TrailingZeros64(word)), word&(word-1)
			to[next+1], word = base+article.ID(bits.TrailingZeros64(word)), word&(word-1)
			if word == 0 {
				break
			}
		}
		n = end
	}
	return to[:n]
}

// all yields the members in rising order.
func (b bitset) all(yield func(article.ID) bool) {
	for i, word := range b {
		for ; word != 0; word &= word - 1 {
			if !yield(article.ID(i*64 + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}
