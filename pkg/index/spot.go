package index

import "math/bits"

// spot says where a word stands in one article. Most words occur a few times
// at most, so a spot has four 16-bit lanes of rising positions, with the last
// repeated to fill them. A phrase is then checked with one read for each word.
// If they do not fit, it has the top bit, and a count and an offset into spilled.
type spot uint64

const (
	everyLane = 0x0001_0001_0001_0001
	spills    = 1 << 63
	maxInLane = 1<<15 - 1
)

// spots has one for each article of a posting.
type spots struct {
	each    []spot
	spilled []uint32
}

// start adds an article, with its first position.
func (s *spots) start(position uint32) {
	if position <= maxInLane {
		s.each = append(s.each, spot(position)*everyLane)
	} else {
		s.each, s.spilled = append(s.each, spills|1<<32|spot(len(s.spilled))), append(s.spilled, position)
	}
}

// extend adds a later position to the last article.
func (s *spots) extend(position uint32) {
	last := &s.each[len(s.each)-1]
	if *last&spills == 0 {
		if used := last.lanes(); used < 4 && position <= maxInLane {
			*last = *last&(1<<(16*used)-1) | spot(position)*everyLane<<(16*used)
			return
		}
		offset := len(s.spilled)
		s.spilled = s.appendPositions(s.spilled, *last)
		*last = spills | spot(len(s.spilled)-offset)<<32 | spot(offset)
	}
	*last, s.spilled = *last+1<<32, append(s.spilled, position)
}

// lanes counts the different positions of a spot that does not spill.
func (at spot) lanes() int { return 1 + (bits.Len64(uint64(at^at>>48*everyLane))+15)/16 }

// copy adds an article with a spot from elsewhere.
func (s *spots) copy(from *spots, at spot) {
	if at&spills != 0 {
		offset := len(s.spilled)
		s.spilled = from.appendPositions(s.spilled, at)
		at = at&^(1<<32-1) | spot(offset)
	}
	s.each = append(s.each, at)
}

func (s *spots) appendPositions(to []uint32, at spot) []uint32 {
	var room [4]uint32
	return append(to, s.positions(&room, at)...)
}

// positions returns those of a spot, using room if it must.
func (s *spots) positions(room *[4]uint32, at spot) []uint32 {
	if at&spills != 0 {
		return s.spilled[uint32(at):][:at&^spills>>32]
	}
	*room = [4]uint32{uint32(uint16(at)), uint32(uint16(at >> 16)), uint32(uint16(at >> 32)), uint32(at >> 48)}
	return room[:at.lanes()]
}

// touches is 1 if a position of one spot is just before one of the next, and else 0. Neither may spill.
func (at spot) touches(next spot) uint64 {
	after := uint64(at + everyLane)
	zeroLanes := func(turn int) uint64 {
		difference := after ^ bits.RotateLeft64(uint64(next), 16*turn)
		return (difference - everyLane) &^ difference
	}
	return min((zeroLanes(0)|zeroLanes(1)|zeroLanes(2)|zeroLanes(3))&(everyLane<<15), 1)
}

// touch is touches for any rising positions.
func touch(first, next []uint32) bool {
	for len(first) > 0 && len(next) > 0 {
		switch after := first[0] + 1; {
		case after < next[0]:
			first = first[1:]
		case after > next[0]:
			next = next[1:]
		default:
			return true
		}
	}
	return false
}
