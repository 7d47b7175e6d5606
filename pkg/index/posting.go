package index

import (
	"encoding/binary"
	"slices"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/wire"
)

// posting lists the articles that hold a word, and where, unless it has no
// spots at all. It only ever grows at the end, so a copy of the struct is a snapshot.
type posting struct {
	ids []article.ID // rising
	spots
}

// note adds a position, in the last article or a later one.
func (p *posting) note(id article.ID, position uint32) {
	if n := len(p.ids); n > 0 && p.ids[n-1] == id {
		p.extend(position)
	} else {
		p.ids = append(p.ids, id)
		p.start(position)
	}
}

// take adds the i-th article of another posting.
func (p *posting) take(from *posting, i int) {
	if p.ids = append(p.ids, from.ids[i]); from.each != nil {
		p.copy(&from.spots, from.each[i])
	}
}

// after returns the part that follows an id.
func (p posting) after(id article.ID) posting {
	skipped, _ := slices.BinarySearch(p.ids, id+1)
	if p.ids = p.ids[skipped:]; p.each != nil {
		p.each = p.each[skipped:]
	}
	return p
}

// grow makes room for the parts.
func (p *posting) grow(parts ...posting) {
	var ids, each, spilled int
	for _, part := range parts {
		ids, each, spilled = ids+len(part.ids), each+len(part.each), spilled+len(part.spilled)
	}
	p.ids, p.each, p.spilled = slices.Grow(p.ids, ids), slices.Grow(p.each, each), slices.Grow(p.spilled, spilled)
}

// union merges postings whose ids may interleave or coincide.
func union(parts []posting) posting {
	switch len(parts) {
	case 0:
		return posting{}
	case 1:
		return parts[0]
	}
	a, b := union(parts[:len(parts)/2]), union(parts[len(parts)/2:])
	var all posting
	var positions []uint32
	all.grow(a, b)
	for i, j := 0, 0; i < len(a.ids) || j < len(b.ids); {
		switch {
		case j == len(b.ids) || i < len(a.ids) && a.ids[i] < b.ids[j]:
			all.take(&a, i)
			i++
		case i == len(a.ids) || b.ids[j] < a.ids[i]:
			all.take(&b, j)
			j++
		case a.each == nil || a.each[i] == b.each[j] && a.each[i]&spills == 0:
			j++
		default:
			positions = b.appendPositions(a.appendPositions(positions[:0], a.each[i]), b.each[j])
			slices.Sort(positions)
			for _, at := range slices.Compact(positions) {
				all.note(a.ids[i], at)
			}
			i, j = i+1, j+1
		}
	}
	return all
}

// occurrence has an article in its high half and a position in its low, to sort by both.
type occurrence uint64

// appendPosting encodes rising occurrences: for each article, its distance from the one
// before, and then the size in bytes and the varints of its positions, each from the one before.
func appendPosting(b []byte, all []occurrence) []byte {
	var previous occurrence
	gaps := make([]byte, 0, 64)
	for len(all) > 0 {
		id := all[0] >> 32
		gaps = gaps[:0]
		for before := id << 32; len(all) > 0 && all[0]>>32 == id; before, all = all[0], all[1:] {
			gaps = binary.AppendUvarint(gaps, uint64(all[0]-before))
		}
		b, previous = wire.AppendBytes(binary.AppendUvarint(b, uint64(id-previous)), gaps), id
	}
	return b
}

func decodePosting(b []byte, positioned bool) (p posting, err error) {
	most := len(b) / 3
	if p.ids = make([]article.ID, 0, most); positioned {
		p.each = make([]spot, 0, most)
	}
	var id article.ID
	r := wire.NewReader(b)
	for r.More() {
		id += article.ID(r.Uint())
		gaps := r.Bytes()
		if !positioned {
			p.ids = append(p.ids, id)
			continue
		}
		for at := uint32(0); len(gaps) > 0; {
			gap, size := binary.Uvarint(gaps)
			if size <= 0 {
				break
			}
			at, gaps = at+uint32(gap), gaps[size:]
			p.note(id, at)
		}
	}
	return p, r.Err()
}
