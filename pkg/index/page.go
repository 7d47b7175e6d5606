package index

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/newslett/newslett/pkg/article"
)

// page finds the latest hits that come after a given one, from those that are offered in falling order of id.
type page struct {
	columns *columns
	limit   int
	after   Hit
	best    []Hit
	// floor is a date that no hit still to come can make the page with, unless it is later.
	floor int64
}

func newPage(c *columns, limit int, after Hit) page {
	return page{c, limit, after, make([]Hit, 0, limit), math.MinInt64}
}

// latestFirst orders hits by date, and those of one date by id.
func latestFirst(a, b Hit) int {
	if a.Date != b.Date {
		return cmp.Compare(b.Date, a.Date)
	}
	return cmp.Compare(b.ID, a.ID)
}

// isComplete reports whether no article in a word of the bitsets, or before it, can make the page.
func (p *page) isComplete(word int) bool {
	return p.floor > math.MinInt64 && word < len(p.columns.latest) && p.columns.latest[word] <= p.floor
}

// offer takes the hits of a window that starts at a word.
func (p *page) offer(found bitset, first int) {
	for i := len(found) - 1; i >= 0; i-- {
		if found[i] != 0 && p.isComplete(first+i) {
			return
		}
		for word := found[i]; word != 0; {
			bit := bits.Len64(word) - 1
			word &^= 1 << bit
			if id := article.ID((first+i)*64 + bit); p.columns.dates[id] > p.floor {
				p.consider(Hit{ID: p.columns.restores.ID(id), Date: p.columns.dates[id]})
			}
		}
	}
}

func (p *page) consider(hit Hit) {
	if latestFirst(p.after, hit) >= 0 {
		return
	}
	if p.best = append(p.best, hit); len(p.best)%p.limit == 0 {
		p.floor = p.hits()[p.limit-1].Date
	}
}

// wordsNeeded guesses how many more words it takes to fill the page, from what so many have given.
func (p *page) wordsNeeded(searched int) int {
	if len(p.best) >= p.limit { // dates do not follow ids
		return 4 * searched
	}
	return 16 + searched*(p.limit-len(p.best))*3/(2*len(p.best)+2)
}

func (p *page) hits() []Hit {
	slices.SortFunc(p.best, latestFirst)
	p.best = p.best[:min(len(p.best), p.limit)]
	return p.best
}
