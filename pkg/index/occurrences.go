package index

import (
	"math/bits"
	"slices"

	"github.com/newslett/newslett/pkg/article"
)

// occurrences is a term's postings joined across all segments and the tail, so
// that a search costs the same however many there are. It only ever grows at
// the end, so a copy of the struct is a snapshot.
type occurrences struct {
	// set has the first ids, in whole words, once there are so many that it is smaller than a list.
	set bitset
	// before counts the ids before each word of set, which leads from an id to its spot. inSet counts all.
	before []uint32
	inSet  int
	// posting has the ids that come after those, and the spots of all.
	posting
	// through is the last article that was looked at.
	through article.ID
}

// join adds postings that follow one another, and are complete up to an article.
func (o *occurrences) join(parts []posting, through article.ID) {
	if through <= o.through {
		return
	}
	for i := range parts {
		parts[i] = parts[i].after(o.through)
	}
	o.grow(parts...)
	for _, part := range parts {
		o.ids = append(o.ids, part.ids...)
		for _, at := range part.each {
			o.copy(&part.spots, at)
		}
	}
	o.through = through
	if words := int(through / 64); o.inSet+len(o.ids) > words && words > len(o.set) {
		o.fillSet(words)
	}
}

func (o *occurrences) fillSet(words int) {
	had := len(o.set)
	o.set, o.before = append(o.set, make(bitset, words-had)...), slices.Grow(o.before, words-had)
	moved, _ := slices.BinarySearch(o.ids, article.ID(words*64))
	for _, id := range o.ids[:moved] {
		o.set.add(id)
	}
	for _, word := range o.set[had:] {
		o.before, o.inSet = append(o.before, uint32(o.inSet)), o.inSet+bits.OnesCount64(word)
	}
	o.ids = slices.Clone(o.ids[moved:])
}

func (o *occurrences) bytes() int {
	const overhead = 320 // the key and the bookkeeping
	return overhead + 8*(cap(o.set)+cap(o.each)) + 4*(cap(o.before)+cap(o.ids)+cap(o.spilled))
}

// slice is the part of some occurrences that lies in a window. Its set starts where the window does.
type slice struct {
	set    bitset
	before []uint32
	ids    []article.ID
	// skipped counts the ids before those in ids.
	skipped int
	*spots
}

func (o *occurrences) in(w window) slice {
	first, end := min(w.first, len(o.set)), min(w.end, len(o.set))
	ids := o.ids[:countBelow(o.ids, w.end)]
	skipped := countBelow(ids, w.first)
	return slice{o.set[first:end], o.before[first:end], ids[skipped:], o.inSet + skipped, &o.spots}
}

// countBelow counts the ids that come before a word of a bitset. Windows lie
// mostly toward the end, so it starts there and not in the middle.
func countBelow(ids []article.ID, word int) int {
	if word == 0 {
		return 0
	}
	from := len(ids)
	for step := 1; from > 0 && int(ids[from-1]/64) >= word; step *= 4 {
		ids, from = ids[:from], max(0, from-step)
	}
	found, _ := slices.BinarySearch(ids[from:], article.ID(word*64))
	return from + found
}

// spotOf returns that of an article in the window, which starts at base.
func (s *slice) spotOf(id, base article.ID) (spot, bool) {
	if i := int(id-base) / 64; i < len(s.set) {
		bit := uint64(1) << (id % 64)
		if s.set[i]&bit == 0 {
			return 0, false
		}
		return s.each[int(s.before[i])+bits.OnesCount64(s.set[i]&(bit-1))], true
	}
	if i, found := slices.BinarySearch(s.ids, id); found {
		return s.each[s.skipped+i], true
	}
	return 0, false
}

// gather returns the spot of each of some articles that all have one, given as
// rising distances from base and also as a set. No read depends on another, so
// the processor waits for many at once.
func (s *slice) gather(to []spot, candidates []article.ID, among bitset, base article.ID) []spot {
	to = slices.Grow(to[:0], len(candidates)+1)[:len(candidates)+1]
	n := 0
	for ; n < len(candidates) && int(candidates[n]/64) < len(s.set); n++ {
		i, bit := candidates[n]/64, candidates[n]%64
		to[n] = spot(s.before[i]) + spot(bits.OnesCount64(s.set[i]&(1<<bit-1)))
	}
	for i, id := range s.ids {
		to[n] = spot(s.skipped + i)
		n += int(among[(id-base)/64] >> (id % 64) & 1)
	}
	for i, place := range to[:n] {
		to[i] = s.each[place]
	}
	return to[:n]
}
