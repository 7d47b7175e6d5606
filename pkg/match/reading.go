package match

import (
	"slices"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/text"
)

// reading is the terms that the current article holds. It is the query.Subject
// for the few queries whose filings cannot settle the matter.
type reading struct {
	present  []uint8 // 0 or 1, by term
	held     []termID
	document *article.Document
	words    *vocabulary
	count    int // of the articles read

	// Where the terms occur, which is worked out only when a query asks.
	occurrences []occurrence
	positions   []uint32 // of the occurrences, which are sorted by term
	asking      []termID // the terms of that query

	// articles counts, by term, those read so far that held it.
	articles []uint32
}

// occurrence has a term in its high half and a position in its low, to sort by both.
type occurrence uint64

func (r *reading) grow(terms int) {
	r.present = append(r.present, make([]uint8, terms-len(r.present))...)
	r.articles = append(r.articles, make([]uint32, terms-len(r.articles))...)
	r.held = slices.Grow(r.held, terms-len(r.held))
	r.present[always] = 1
}

func (r *reading) read(d *article.Document, v *vocabulary) {
	for _, id := range r.held {
		r.present[id] = 0
	}
	r.held, r.occurrences, r.positions = r.held[:0], r.occurrences[:0], r.positions[:0]
	r.document, r.words = d, v
	r.count++
	for f := range article.Fields {
		r.readWords(f, d.Words[f])
	}
	r.readWords(article.Text, d.Words[article.Title])
	for _, id := range r.held {
		r.articles[id]++
	}
}

func (r *reading) readWords(f article.Field, words []*text.Word) {
	var room [run]*meaning
	var last meaning // a copy, since the next run may move the slots
	for words := range slices.Chunk(words, run) {
		meanings, before := r.words.meanings(room[:0], f, words), &last
		for _, m := range meanings {
			if before.opens&m.closes != 0 {
				r.holdPairs(r.words.termsOf(before), r.words.termsOf(m))
			}
			before = m
		}
		last = *before
		for _, m := range r.fresh(meanings) {
			r.hold(r.words.termsOf(m)...)
		}
	}
}

// fresh keeps the meanings that have terms, and that the article has not had yet.
// Like hold it has no branch, which would be a coin toss.
func (r *reading) fresh(meanings []*meaning) []*meaning {
	n, count := 0, uint64(r.count)
	for _, m := range meanings {
		meanings[n] = m
		n += int(min(count-m.read, uint64(m.to-m.from), 1))
		m.read = count
	}
	return meanings[:n]
}

func (r *reading) holdPairs(firsts, seconds []termID) {
	for _, first := range firsts {
		for _, second := range seconds {
			if p := (pair{first, second}); r.words.mayPair(p) && r.words.pairs[p] != never {
				r.hold(r.words.pairs[p])
			}
		}
	}
}

func (r *reading) hold(ids ...termID) {
	held, n := r.held[:cap(r.held)], len(r.held)
	for _, id := range ids {
		held[n] = id
		n += int(r.present[id] ^ 1)
		r.present[id] = 1
	}
	r.held = held[:n]
}

func (r *reading) Date() int64 { return r.document.Date }

func (r *reading) Positions(term int) []uint32 {
	id := r.asking[term]
	if r.present[id] == 0 {
		return nil
	}
	if len(r.positions) == 0 {
		r.locate()
	}
	from, _ := slices.BinarySearch(r.occurrences, occurrence(id)<<32)
	to, _ := slices.BinarySearch(r.occurrences, occurrence(id+1)<<32)
	return r.positions[from:to]
}

func (r *reading) locate() {
	d := r.document
	for f := range article.Fields {
		r.locateWords(f, 0, d.Words[f])
	}
	r.locateWords(article.Text, d.TitlePosition(), d.Words[article.Title])
	slices.Sort(r.occurrences)
	for _, o := range r.occurrences {
		r.positions = append(r.positions, uint32(o))
	}
}

func (r *reading) locateWords(f article.Field, position uint32, words []*text.Word) {
	var room [run]*meaning
	for words := range slices.Chunk(words, run) {
		for _, m := range r.words.meanings(room[:0], f, words) {
			for _, id := range r.words.termsOf(m) {
				r.occurrences = append(r.occurrences, occurrence(id)<<32|occurrence(position))
			}
			position++
		}
	}
}
