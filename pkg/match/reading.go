package match

import (
	"slices"

	"github.com/newslett/newslett/pkg/article"
)

// reading is the terms that the current article holds. It is the query.Subject
// for the few queries whose filings cannot settle the matter.
type reading struct {
	present []uint8 // 0 or 1, by term
	held    []termID
	date    int64

	// Where the terms occur: in the article's order, until a query asks.
	occurrences []occurrence
	positions   []uint32 // of the occurrences, once they are sorted by term
	asking      []termID // the terms of that query

	// articles counts, by term, those read so far that held it.
	articles []uint32
}

// occurrence has a term in its high half and a position in its low, to sort by both.
type occurrence uint64

func (r *reading) grow(terms int) {
	r.present = append(r.present, make([]uint8, terms-len(r.present))...)
	r.articles = append(r.articles, make([]uint32, terms-len(r.articles))...)
	r.present[always] = 1
}

func (r *reading) read(d *article.Document, v *vocabulary) {
	for _, id := range r.held {
		r.present[id] = 0
	}
	r.held, r.occurrences, r.positions, r.date = r.held[:0], r.occurrences[:0], r.positions[:0], d.Date
	for f := range article.Fields {
		var before []termID
		var next uint32
		for at, word := range d.Positions(f) {
			if at != next {
				before = nil
			}
			ids := v.termsOf(f, word)
			for _, id := range ids {
				r.hold(id)
				r.occurrences = append(r.occurrences, occurrence(id)<<32|occurrence(at))
				for _, first := range before {
					if p := (pair{first, id}); v.mayPair(p) && v.pairs[p] != never {
						r.hold(v.pairs[p])
					}
				}
			}
			before, next = ids, at+1
		}
	}
}

func (r *reading) hold(id termID) {
	if r.present[id] == 0 {
		r.present[id], r.held = 1, append(r.held, id)
		r.articles[id]++
	}
}

func (r *reading) Date() int64 { return r.date }

func (r *reading) Positions(term int) []uint32 {
	id := r.asking[term]
	if r.present[id] == 0 {
		return nil
	}
	if len(r.positions) == 0 {
		slices.Sort(r.occurrences)
		for _, o := range r.occurrences {
			r.positions = append(r.positions, uint32(o))
		}
	}
	from, _ := slices.BinarySearch(r.occurrences, occurrence(id)<<32)
	to, _ := slices.BinarySearch(r.occurrences, occurrence(id+1)<<32)
	return r.positions[from:to]
}
