package index

import (
	"encoding/binary"
	"slices"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/wire"
)

// posting lists the articles that hold a word, and where. It only ever grows at
// the end, so a copy of the struct is a snapshot.
type posting struct {
	ids  []article.ID // rising
	ends []uint32     // where each article's part of gaps ends
	gaps []byte       // positions as varints, each from the one before
}

func (p *posting) gapsOf(i int) []byte {
	if i == 0 {
		return p.gaps[:p.ends[0]]
	}
	return p.gaps[p.ends[i-1]:p.ends[i]]
}

// positions appends the positions in the i-th article.
func (p *posting) positions(to []uint32, i int) []uint32 {
	var at uint32
	for gaps := p.gapsOf(i); len(gaps) > 0; {
		gap, size := binary.Uvarint(gaps)
		if size <= 0 {
			break
		}
		at += uint32(gap)
		to, gaps = append(to, at), gaps[size:]
	}
	return to
}

func (p *posting) add(id article.ID, gaps []byte) {
	p.ids, p.gaps = append(p.ids, id), append(p.gaps, gaps...)
	p.ends = append(p.ends, uint32(len(p.gaps)))
}

// withRoomFor returns an empty posting that can take all the parts.
func withRoomFor(parts ...posting) posting {
	ids, gaps := 0, 0
	for _, part := range parts {
		ids, gaps = ids+len(part.ids), gaps+len(part.gaps)
	}
	return posting{make([]article.ID, 0, ids), make([]uint32, 0, ids), make([]byte, 0, gaps)}
}

// concat joins postings whose ids follow one another.
func concat(parts []posting) posting {
	all := withRoomFor(parts...)
	for _, part := range parts {
		for i, id := range part.ids {
			all.add(id, part.gapsOf(i))
		}
	}
	return all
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
	all := withRoomFor(a, b)
	var positions []uint32
	var gaps []byte
	for i, j := 0, 0; i < len(a.ids) || j < len(b.ids); {
		switch {
		case j == len(b.ids) || i < len(a.ids) && a.ids[i] < b.ids[j]:
			all.add(a.ids[i], a.gapsOf(i))
			i++
		case i == len(a.ids) || b.ids[j] < a.ids[i]:
			all.add(b.ids[j], b.gapsOf(j))
			j++
		default:
			positions = b.positions(a.positions(positions[:0], i), j)
			slices.Sort(positions)
			gaps = gaps[:0]
			var previous uint32
			for _, at := range slices.Compact(positions) {
				gaps, previous = binary.AppendUvarint(gaps, uint64(at-previous)), at
			}
			all.add(a.ids[i], gaps)
			i, j = i+1, j+1
		}
	}
	return all
}

// encode appends, for each article, its distance from the one before and its gaps.
func (p *posting) encode(b []byte) []byte {
	var previous article.ID
	for i, id := range p.ids {
		b, previous = wire.AppendBytes(binary.AppendUvarint(b, uint64(id-previous)), p.gapsOf(i)), id
	}
	return b
}

func decodePosting(b []byte) (posting, error) {
	most := len(b) / 3
	p := posting{make([]article.ID, 0, most), make([]uint32, 0, most), make([]byte, 0, len(b))}
	var id article.ID
	r := wire.NewReader(b)
	for r.More() {
		id += article.ID(r.Uint())
		p.add(id, r.Bytes())
	}
	return p, r.Err()
}
