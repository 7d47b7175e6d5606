package index

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/newslett/newslett/pkg/article"
)

// Hits is the result of a search.
type Hits struct {
	columns columns
	ids     *bitset
}

// Hit is one matching article.
type Hit struct {
	ID     article.ID
	Source article.SourceID
	Date   int64
}

// Top is later than every hit, and so starts the first page.
var Top = Hit{Date: math.MaxInt64}

// latestFirst orders hits by date, and those of one date by id.
func latestFirst(a, b Hit) int {
	if a.Date != b.Date {
		return cmp.Compare(b.Date, a.Date)
	}
	return cmp.Compare(b.ID, a.ID)
}

// Release lets the next search reuse the memory. It is optional.
func (h *Hits) Release() { h.ids.release() }

// Head returns the last article that was searched.
func (h *Hits) Head() article.ID { return h.columns.head() }

// Count returns the exact number of hits.
func (h *Hits) Count() int { return h.ids.count() }

// All yields the hits in order of id.
func (h *Hits) All(yield func(Hit) bool) {
	for id := range h.ids.all {
		if !yield(h.hit(id)) {
			return
		}
	}
}

func (h *Hits) hit(id article.ID) Hit {
	return Hit{h.columns.restores.ID(id), h.columns.sources[id], h.columns.dates[id]}
}

// Latest returns, latest first, up to limit hits that come after the given one.
func (h *Hits) Latest(limit int, after Hit) []Hit {
	best := make([]Hit, 0, 2*limit)
	floor := int64(math.MinInt64) // no hit still to come can make the page unless it is later
	cut := func() {
		slices.SortFunc(best, latestFirst)
		if len(best) >= limit {
			best, floor = best[:limit], best[limit-1].Date
		}
	}
	ids, latest := *h.ids, h.columns.latest
	for i := len(ids) - 1; i >= 0; i-- {
		if ids[i] != 0 && i < len(latest) && latest[i] <= floor {
			break
		}
		for word := ids[i]; word != 0; {
			bit := bits.Len64(word) - 1
			word &^= 1 << bit
			id := article.ID(i*64 + bit)
			if date := h.columns.dates[id]; date > floor && latestFirst(after, h.hit(id)) < 0 {
				if best = append(best, h.hit(id)); len(best) == cap(best) {
					cut()
				}
			}
		}
	}
	cut()
	return best
}
